import functools
import os
import pty
import subprocess
import sys
import termios

import numpy as np
import pytest

pytest.importorskip("rclpy")

from rclpy.node import Node
from support.twist_rig import START, Rig

from robot_kinematics.ros.simulated_arm import SimulatedArm
from robot_kinematics.ros.twist_controller import TwistControllerNode

COMMAND = [sys.executable, "-m", "robot_kinematics.ros.keyboard_jogger"]


def test_keys_move_the_tool_and_a_joint_and_the_terminal_is_restored(graph):
    rig = Rig(graph)
    keyboard, terminal = pty.openpty()
    os.set_blocking(keyboard, False)
    before, screen = termios.tcgetattr(terminal), bytearray()
    arguments = ["--ros-args", "-r", f"__ns:={graph.namespace}"]
    process = subprocess.Popen(COMMAND + arguments, stdin=terminal, stdout=terminal)
    graph.processes.append(process)

    def shows(text):
        with open(keyboard, "rb", buffering=0, closefd=False) as output:
            screen.extend(output.read() or b"")
        return text in screen

    def hold(keys, until):
        repeat = graph.node.create_timer(0.03, lambda: os.write(keyboard, keys))
        graph.wait(until)
        repeat.cancel()
        rig.wait_until_quiet()

    graph.wait(lambda: shows(b"at rest"))
    os.write(keyboard, b"\x1b[A\x1b[D\t")  # The arrow keys end in the letters A and D.
    graph.wait(lambda: shows(b"tool axes"))
    rig.wait_until_quiet()
    assert not rig.sent
    hold(b"f", lambda: np.linalg.norm(rig.shift()) > 0.01)
    assert rig.shift() / np.linalg.norm(rig.shift()) == pytest.approx(-START[:3, 2], abs=1e-3)
    q = rig.arm.plant.q
    os.write(keyboard, b"3")
    hold(b".", lambda: rig.arm.plant.q[2] > q[2] + 0.02)
    assert np.delete(rig.arm.plant.q - q, 2) == pytest.approx(0, abs=1e-9)
    os.write(keyboard, b"q")
    graph.wait(lambda: process.poll() is not None)
    assert process.returncode == 0 and termios.tcgetattr(terminal) == before


def test_without_a_terminal_it_says_so():
    result = subprocess.run(COMMAND, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 2 and "needs a terminal" in result.stderr


def test_the_stock_keyboard_node_moves_the_tool_at_the_capped_speed(graph):
    pytest.importorskip("teleop_twist_keyboard")
    rig = Rig(graph)
    keyboard, terminal = pty.openpty()
    remaps = ["-r", f"__ns:={graph.namespace}", "-r", "cmd_vel:=twist_controller/cmd_vel"]
    command = [sys.executable, "-m", "teleop_twist_keyboard", "--ros-args", *remaps]
    graph.processes.append(subprocess.Popen(command, stdin=terminal, stdout=subprocess.DEVNULL))
    repeat = graph.node.create_timer(0.03, lambda: os.write(keyboard, b","))
    rig.wait_for("TOOL_SPEED_LIMIT")
    rig.travel(0.03)
    repeat.cancel()
    rig.wait_until_quiet()
    x, y, z = rig.shift()
    assert x < -0.03 and np.hypot(y, z) < 0.002


@pytest.mark.parametrize(
    ("names", "shown"), [(["jog"], b"at rest"), (["left", "right"], b"controller:= one of")]
)
def test_it_finds_a_renamed_controller_but_does_not_choose_among_two(graph, names, shown):
    graph.executor.add_node(Node("twist_controller", namespace=graph.namespace))  # a driver's
    graph.add(SimulatedArm, model="ur5e", rate=100.0)
    for name in names:
        renamed = functools.partial(
            TwistControllerNode, cli_args=["--ros-args", "-r", f"__node:={name}"]
        )
        graph.add(renamed, check_collisions=False)
    keyboard, terminal = pty.openpty()
    os.set_blocking(keyboard, False)
    arguments, screen = ["--ros-args", "-r", f"__ns:={graph.namespace}"], bytearray()
    environment = {**os.environ, "COLUMNS": "200"}
    graph.processes.append(
        subprocess.Popen(COMMAND + arguments, stdin=terminal, stdout=terminal, env=environment)
    )
    with open(keyboard, "rb", buffering=0, closefd=False) as output:
        graph.wait(lambda: screen.extend(output.read() or b"") or shown in screen)
    assert (b"Commanding" in screen) == (len(names) == 1)
