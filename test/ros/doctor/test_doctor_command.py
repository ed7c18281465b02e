"""The doctor as a command, and the config that it writes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import robot_kinematics as rk

pytest.importorskip("rclpy")

from support.checkup import JOINTS, TOPIC, UR, Lab
from trajectory_msgs.msg import JointTrajectory

from robot_kinematics.ros.doctor.examination import config_text
from robot_kinematics.ros.twist_controller import TwistControllerNode

ROOT = Path(rk.__file__).parents[1]


def test_the_config_moves_nothing_until_a_group_is_uncommented(graph):
    names = ["y", "1e3", 'a "b"\n  command_topic: c', *JOINTS[::-1]]
    tool = {"frames.pen.xyz": [0.0, 0.0, 1e-05], "tip": "pen"}
    lab = Lab(graph, controller={"joints": names}, command_topic="", **tool)
    trajectory = lab.node("trajectory_controller")
    trajectory.create_subscription(JointTrajectory, "~/joint_trajectory", lambda _: None, 1)
    text = config_text(lab.report(), {})
    written = yaml.safe_load(text)["/**"]["ros__parameters"]
    assert "command_topic" not in written
    assert {name: written[name] for name in tool} == tool
    first_group = re.sub(r"# (?=output|command_)", "", text, count=3)
    chosen = yaml.safe_load(first_group)["/**"]["ros__parameters"]
    assert chosen["command_topic"] == f"{graph.namespace}/{TOPIC}"
    assert (chosen["output"], chosen["command_joints"]) == ("position", names)
    assert '# output: "trajectory"' in text


def start(*words, **variables):
    command = [sys.executable, "-m", "robot_kinematics.cli.main", "doctor", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=ROOT, env={**os.environ, **variables}, **pipes)


def test_the_command_reports_and_writes_a_config_that_ros_reads(graph, tmp_path):
    Lab(graph, command_topic="")
    config = tmp_path / "arm.yaml"
    process = start("--namespace", graph.namespace, "--json", "--write-config", config)
    graph.wait(lambda: process.poll() is not None)
    answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["healthy"]) == (1, False)
    assert answer["findings"][0]["code"] == "no_command_topic"
    assert answer["controllers"][0]["joints"] == JOINTS
    config.write_text(re.sub(r"# (?=output|command_)", "", config.read_text()))
    node = TwistControllerNode(
        namespace="/other", cli_args=["--ros-args", "--params-file", str(config)]
    )
    graph.executor.add_node(node)
    assert node.settings["command_joints"] == UR.joint_names


def test_no_graph(ros):
    script = (
        "from robot_kinematics.ros.environment import isolate; isolate();"
        "from robot_kinematics.cli.main import main; exit(main(['doctor', '--seconds', '0.5']))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "PROBLEM [no_graph]" in result.stdout


@pytest.mark.parametrize("words", [("--seconds", "nan"), ("--namespace", "left arm")])
def test_bad_options(ros, words):
    process = start(*words)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 2
