"""The view beside running nodes, in a real browser."""

import contextlib
import signal
import socket
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.browser import Tab, chromium, view_process
from support.jogging import UR_READY

import robot_kinematics as rk

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robot_kinematics.ros.core.qos import LATCHED, LATEST
from robot_kinematics.ros.view.watching import usable

UR = rk.load("ur5e")
POST = "boxes: {post: {size: [0.1, 0.1, 0.6], xyz: [0, 0.7, 0.3]}}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


class Cell:
    """A simulated arm and its controller, as processes."""

    def __init__(self, graph, **parameters):
        self.graph, self.controller = graph, f"{graph.namespace}/twist_controller"
        graph.spawn("simulated_arm", model="ur5e", initial_positions=list(map(float, UR_READY)))
        topic = "simulated_arm/position_commands"
        graph.spawn("twist_controller", command_topic=topic, state_timeout=2.0, **parameters)
        self._states = graph.collect(JointState, "joint_states", LATEST)
        self._statuses = graph.collect(DiagnosticStatus, "twist_controller/status", LATCHED)
        graph.wait(lambda: self.status() == "IDLE")

    def status(self):
        return self.graph.next(self._statuses).values[0].value

    def q(self):
        self.graph.next(self._states)
        state = self.graph.next(self._states)
        return np.array([state.position[state.name.index(name)] for name in UR.joint_names])

    def tip(self):
        return rk.forward_kinematics(UR, self.q())[:3, 3]

    def open(self, browser, address):
        tab = Tab(browser, address, query="?fixedDpr=0.2")
        tab.says("IDLE: at rest")
        tab.says("least clearance")
        return tab

    def hold(self, tab, press, until):
        """A loaded machine ends a press, so press again whenever the arm is at rest."""
        tab.wait(lambda: until() or (self.status() == "IDLE" and press()), "motion")

    def start(self, tab, press):
        before = self.tip()
        self.hold(tab, press, lambda: abs(self.tip() - before).max() > 5e-4)

    def stops_short_of(self, T):
        """With the arm's speed, the way takes a minute."""
        self.graph.wait(lambda: self.status() in ("IDLE", "PAUSED"), "the stop", 20)
        assert np.linalg.norm(self.tip() - T[:3, 3]) > 0.05


@contextlib.contextmanager
def relay(address):
    """The same page by way of another port, and an event whose clearing holds up all traffic."""
    flowing, parts = threading.Event(), urlsplit(address)
    flowing.set()

    def pump(source, sink):
        with contextlib.suppress(OSError), source:
            while (data := source.recv(1 << 16)) and flowing.wait():
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", parts.port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=pump, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}{parts.path}", flowing
        flowing.set()


def test_it_only_watches_and_an_old_picture_looks_old(graph, browser):
    cell = Cell(graph)
    with view_process("--node", cell.controller, "--port", 0) as view:
        readers = graph.node.count_subscribers
        graph.wait(lambda: readers(f"{cell.controller}/status") == 2)
        assert not readers(f"{cell.controller}/display/target")  # not without a page
        tab = cell.open(browser, view.address)
        assert not tab.page.locator("[data-hold]").count()
        assert not graph.node.count_publishers(f"{cell.controller}/target_pose")

        bare = tab.triangles()
        assert graph.set_parameters("twist_controller", obstacles=POST).successful
        tab.wait(lambda: tab.triangles() == bare + 12, "post")
        wrench, pushes = (
            WrenchStamped(),
            graph.publisher(WrenchStamped, "twist_controller/display/wrench"),
        )
        wrench.wrench.force.z = 30.0
        tab.wait(lambda: pushes.publish(wrench) or tab.triangles() > bare + 12, "arrow")
        tab.wait(lambda: tab.triangles() == bare + 12, "end of the arrow")

        path = JointTrajectory(joint_names=UR.joint_names)
        path.points = [JointTrajectoryPoint(positions=[x] * 6) for x in (0.0, 0.5)]
        graph.publisher(JointTrajectory, "twist_controller/planned_path", LATCHED).publish(path)
        tab.wait(lambda: tab.triangles() > bare + 12, "path")

        tab.wait(lambda: not tab.greyed(), "fresh picture")
        graph.processes[0].send_signal(signal.SIGINT)
        tab.says("Waiting for positions of")
        assert tab.greyed() and not tab.errors

        graph.processes[1].send_signal(signal.SIGINT)
        graph.processes[1].wait()
        graph.spawn("twist_controller", model="panda")
        tab.says("panda: panda_link0")
        tab.page.close()
        graph.wait(lambda: not readers(f"{cell.controller}/display/target"))


def test_plan_and_move_then_jog(graph, browser):
    cell = Cell(graph, obstacles=POST)
    with view_process("--node", cell.controller, "--command", "--port", 0) as view:
        tab = cell.open(browser, view.address)
        cell.hold(tab, lambda: tab.press("move"), lambda: "There is no plan" in tab.notes())
        tab.page.mouse.up()
        target = tab.drag_handle(UR, UR_READY, 0.08)
        tab.says("Branch 1")
        tab.click("Plan")
        tab.says("Planned")
        assert_allclose(cell.q(), UR_READY, atol=1e-9)
        assert graph.set_parameters("twist_controller", collision_margin=0.03).successful
        tab.says("out of date")
        tab.click("Plan")
        tab.says("Planned")

        def done():  # A press just after the arrival finds no plan left.
            near = abs(cell.tip() - target[:3, 3]).max() < 0.01
            return near and any(words in tab.notes() for words in ("Arrived", "There is no plan"))

        cell.hold(tab, lambda: tab.press("move"), done)
        tab.page.mouse.up()
        assert_allclose(cell.tip(), target[:3, 3], atol=0.01)

        graph.wait(lambda: cell.status() == "IDLE")
        target = tab.drag_handle(UR, cell.q(), -0.06)

        def space():
            tab.page.keyboard.up("Space")
            tab.page.keyboard.down("Space")

        cell.hold(tab, space, lambda: abs(cell.tip() - target[:3, 3]).max() < 0.01)
        tab.page.close()


def test_every_way_to_stop(graph, browser):
    cell = Cell(graph, max_linear_speed=0.003)
    with (
        view_process("--node", cell.controller, "--command", "--port", 0) as view,
        relay(view.address) as (address, flowing),
    ):
        tab = cell.open(browser, address)
        target = tab.drag_handle(UR, UR_READY, 0.18)
        tab.says("Branch 1")

        def jog():
            tab.press("jog")

        cell.start(tab, jog)
        tab.page.mouse.up()
        cell.stops_short_of(target)

        for lose, regain in (
            (flowing.clear, flowing.set),
            (lambda: view.send_signal(signal.SIGSTOP), lambda: view.send_signal(signal.SIGCONT)),
        ):
            cell.start(tab, jog)
            lose()
            try:
                cell.stops_short_of(target)
                tab.wait(tab.greyed, "stale picture")
                stopped = cell.q()
            finally:
                regain()
            tab.wait(lambda: not tab.greyed(), "fresh picture")
            assert [cell.status() for _ in range(4)] == ["IDLE"] * 4  # with the button still down
            assert_allclose(cell.q(), stopped, atol=1e-5)

        tab.page.mouse.up()
        tab.click("Stop")
        tab.says("PAUSED")
        tab.wait(lambda: jog() or "Not moving: the controller is paused" in tab.notes(), "refusal")
        tab.page.mouse.up()
        tab.click("Resume")
        cell.start(tab, jog)
        tab.page.close()
        cell.stops_short_of(target)


def test_a_controllers_parameters_cannot_run_code_here(tmp_path):
    (file := tmp_path / "arm.xacro").write_text("")
    good = {"model": str(file), "srdf": str(file), "xacro_args": ["ur_type:=ur5e"]}
    assert usable(good) == good
    text = "<robot xmlns:xacro='x' name='${1+1}'/>"
    for change in ({"xacro_args": ["a:=${1+1}"]}, {"model": text, "srdf": text}):
        kept = usable(good | change)
        assert kept["model"] == kept["srdf"] == ""


def test_the_demo_opens_the_view(browser):
    with view_process("--view", command="demo") as demo:
        tab = Tab(browser, demo.address)
        tab.says("IDLE: at rest")
        assert tab.page.locator("[data-hold]").count() == 2
        tab.page.close()
    assert demo.returncode == 0
