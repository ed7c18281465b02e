"""How soon the browser view draws a Panda's meshes, and what it costs twist_controller."""

import contextlib
import itertools
import json
import subprocess
import tempfile
import time
from xml.etree import ElementTree

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from support.browser import Tab, chromium, view_process
from support.graph import Graph
from support.mesh_arms import paths, share

from robot_kinematics.ros.environment import isolate, use_interfaces

from .feature_nodes import Rig
from .features import PEG, cell_of
from .nodes import cpu_seconds
from .timing import print_table

PANDA_TRIANGLES = 130_000
TURNS, SECONDS = 5, 4.0
DRAWN = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def panda_file(folder, copies):
    """With each visual mesh that many times, a millimetre apart."""
    robot = ElementTree.parse(paths("panda")[0])
    for link in robot.findall("link"):
        for visual, k in itertools.product(link.findall("visual"), range(1, copies)):
            more = ElementTree.SubElement(link, "visual")
            more.extend([visual.find("geometry"), ElementTree.Element("origin", xyz=f"{k}e-3 0 0")])
    robot.write(path := f"{folder}/panda.urdf")
    return path


def first_picture(browser, urdf, copies):
    """From the command to its address and to a drawn frame; then the same for another tab."""

    def drawn():
        tab = Tab(browser, view.address, query="")
        tab.wait(lambda: tab.triangles() > copies * PANDA_TRIANGLES, "meshes")
        tab.page.evaluate(DRAWN)
        now = time.perf_counter()
        tab.page.close()
        return now

    start = time.perf_counter()
    with view_process(urdf, "--package-dir", share(), "--port", 0) as view:
        printed, first = time.perf_counter(), drawn()
        again = time.perf_counter()
        return printed - start, first - start, drawn() - again


def pictures(browser):
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            urdf = panda_file(folder, copies)
            yield (
                copies,
                *np.median([first_picture(browser, urdf, copies) for _ in range(TURNS)], 0),
            )


def crowded(browser, count):
    """Beside a controller: until a tab has drawn that many obstacles, and then one more."""
    from robot_kinematics_interfaces.srv import ChangeScene

    def add(boxes):
        rig.succeed(
            ChangeScene, "twist_controller/change_scene", changes=json.dumps({"add": boxes})
        )

    def drawn(triangles):
        tab.wait(lambda: tab.triangles() >= triangles, "obstacles")
        tab.page.evaluate(DRAWN)
        return time.perf_counter() - start

    with contextlib.closing(Rig()) as rig, view_process("--port", 0) as view:
        tab = Tab(browser, view.address, query="?fixedDpr=0.2")
        tab.says("least clearance")
        bare, boxes, times = tab.triangles(), cell_of(count).obstacles["boxes"], []
        pegs = [{f"peg{k}": PEG | {"rpy": [0, 0, k / 10]}} for k in range(TURNS)]
        for k, more in enumerate([boxes, *pegs]):
            start = time.perf_counter()
            add(more)
            times.append(drawn(bare + 12 * (count + k)))
        tab.page.close()
    return count, times[0], np.median(times[1:])


def controller_load(browser):
    """% of a core while it jogs. A browser with no GPU slows its neighbours whatever it shows, so
    a page that has nothing to do with the controller is measured too.
    """
    graph, quiet = Graph("/view"), subprocess.DEVNULL
    graph.spawn("simulated_arm", "", quiet, model="ur5e")
    topic = "simulated_arm/position_commands"
    controller = graph.spawn("twist_controller", "", quiet, command_topic=topic)
    twists, twist = graph.publisher(Twist, "twist_controller/cmd_vel"), Twist()
    twist.linear.z = 0.001

    def load():
        used, start = cpu_seconds(controller), time.perf_counter()
        while time.perf_counter() - start < SECONDS:
            twists.publish(twist)
            time.sleep(0.05)
        return 100 * (cpu_seconds(controller) - used) / (time.perf_counter() - start)

    def beside(*words):
        with view_process(*words, "--port", 0) as view:
            tab = Tab(browser, view.address, query="?fixedDpr=0.2")
            tab.says("least clearance")
            watched = load()
            tab.page.close()
            return watched

    try:
        load()
        return np.median([(load(), beside("ur5e"), beside()) for _ in range(TURNS)], axis=0)
    finally:
        graph.close()


def main():
    isolate()
    use_interfaces()
    rclpy.init()
    with chromium() as browser:
        header = ["copies of each mesh", "to the address", "to the picture", "a later tab"]
        print_table("A Panda, s", header, pictures(browser))
        rows = (crowded(browser, count) for count in (40, 400))
        print_table("Obstacles, s", ["count", "until all are drawn", "until one more is"], rows)
        header = ["alone", "beside an unrelated page", "with its page"]
        print_table("twist_controller, % of a core", header, [controller_load(browser)])


if __name__ == "__main__":
    main()
