"""How soon the browser view shows a Panda's meshes, and what it costs twist_controller."""

import time
from importlib.metadata import distribution

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from support.browser import Tab, chromium, view_process
from support.graph import Graph

from robot_kinematics.ros.environment import isolate

from .nodes import cpu_seconds
from .timing import print_table

PANDA_TRIANGLES = 130_000
TURNS, SECONDS = 3, 4.0


def first_picture(browser):
    share = distribution("example-robot-data").locate_file("cmeel.prefix/share")
    urdf = share / "example-robot-data/robots/panda_description/urdf/panda.urdf"
    start = time.perf_counter()
    with view_process(urdf, "--package-dir", share, "--port", 0) as view:
        printed = time.perf_counter()
        tab = Tab(browser, view.address, query="")
        tab.wait(lambda: tab.triangles() > PANDA_TRIANGLES, "meshes")
        shown = time.perf_counter()
        tab.page.close()
    return printed - start, shown - printed


def controller_load(browser):
    """% of a core while it jogs: alone, beside a view with no page, and with one."""
    graph = Graph("/view")
    graph.spawn("simulated_arm", model="ur5e")
    controller = graph.spawn("twist_controller", command_topic="simulated_arm/position_commands")
    twists, twist = graph.publisher(Twist, "twist_controller/cmd_vel"), Twist()
    twist.linear.z = 0.001

    def load():
        used, start = cpu_seconds(controller), time.perf_counter()
        while time.perf_counter() - start < SECONDS:
            twists.publish(twist)
            time.sleep(0.05)
        return 100 * (cpu_seconds(controller) - used) / (time.perf_counter() - start)

    rows = []
    load()
    for _ in range(TURNS):
        alone = load()
        with view_process("--port", 0) as view:
            tab = Tab(browser, view.address, query="?fixedDpr=0.2")
            tab.says("IDLE")
            watched = load()
            tab.page.close()
            rows.append((alone, load(), watched))
    graph.close()
    return np.median(rows, axis=0)


def main():
    isolate()
    rclpy.init()
    with chromium() as browser:
        times = np.min([first_picture(browser) for _ in range(TURNS)], axis=0)
        print_table("A Panda, s", ["to the address", "then to the meshes"], [times])
        header = ["alone", "with the view", "with a page"]
        print_table("twist_controller, % of a core", header, [controller_load(browser)])


if __name__ == "__main__":
    main()
