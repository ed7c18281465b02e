"""The launch files under the real `ros2 launch`."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import robot_kinematics as rk

pytest.importorskip("ros2launch")

from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState

from robot_kinematics.ros.core.locations import share_directory
from robot_kinematics.ros.core.messages import read_pose
from robot_kinematics.ros.launching import ARM_NODES


@pytest.fixture
def launch(graph, tmp_path):
    """Starts a launch file in the test's namespace, on this source, whether or not it is built."""
    index = tmp_path / "share" / "ament_index" / "resource_index" / "packages"
    index.mkdir(parents=True)
    record = f'printf "%s\\n" "$ROS_DOMAIN_ID" "$@" > "{tmp_path}/$(basename "$0").tmp"\n'
    record += f'mv "{tmp_path}/$(basename "$0").tmp" "{tmp_path}/$(basename "$0").started"'
    programs = {
        ("robot_kinematics", name): f'exec "{sys.executable}" -m robot_kinematics.ros.{name} "$@"'
        for name in (*ARM_NODES, "simulated_arm")
    }
    programs.update({(name, name): "" for name in ("rviz2", "robot_state_publisher")})
    for (package, name), command in programs.items():
        (index / package).touch()
        program = tmp_path / "lib" / package / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!/bin/sh\n{record}\n{command}\n")
        program.chmod(0o755)
    environment = {**os.environ, "ROS_LOG_DIR": str(tmp_path / "log"), "PYTHONUNBUFFERED": "1"}
    for name, first in (
        ("AMENT_PREFIX_PATH", tmp_path),
        ("PYTHONPATH", Path(rk.__file__).parents[1]),
    ):
        environment[name] = os.pathsep.join(filter(None, [str(first), os.environ.get(name)]))
    processes = []
    graph.patience = 600  # With a cold cache, every node compiles at once.

    def start(name, **arguments):
        path = share_directory() / "launch" / f"{name}.launch.py"
        pairs = [f"{k}:={v}" for k, v in {"namespace": graph.namespace, **arguments}.items()]
        with (tmp_path / "output").open("w") as log:
            processes.append(
                subprocess.Popen(
                    [sys.executable, shutil.which("ros2"), "launch", "-n", str(path), *pairs],
                    env=environment,
                    stdout=log,
                    stderr=log,
                )
            )
        return processes[-1]

    yield start
    for process in processes:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(60)
        finally:
            process.kill()


def parameters(graph, node, *names):
    request = GetParameters.Request(names=names)
    # The service answers with nothing until the node has declared them.
    return graph.wait(lambda: graph.call(GetParameters, f"{node}/get_parameters", request).values)


def test_arm_launch_follows_a_driver_and_its_arguments_outrank_the_config(graph, launch, tmp_path):
    config = tmp_path / "my arm.yaml"
    config.write_text(
        "/**: {ros__parameters: {base: base_link}}\n"
        f"{graph.namespace}/pose_publisher: {{ros__parameters: {{tip: wrist_1_link}}}}\n"
    )
    arm, q = rk.load("ur5e", tip="wrist_3_link"), np.linspace(-1, 1, 6)
    graph.describe(rk.to_urdf(arm))
    graph.drive(arm.joint_names, q)
    process = launch("arm", config=config, tip="wrist_3_link", use_sim_time="False")

    pose = graph.next(graph.collect(PoseStamped, "pose_publisher/pose")).pose
    np.testing.assert_allclose(read_pose(pose), rk.forward_kinematics(arm, q), atol=1e-12)
    for node in ARM_NODES:
        assert parameters(graph, node, "base")[0].string_value == "base_link"
    graph.wait(lambda: (tmp_path / "output").read_text().count("-> wrist_3_link") == len(ARM_NODES))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert not re.search("Traceback|SIGKILL", (tmp_path / "output").read_text())
    assert (tmp_path / "output").read_text().count("finished cleanly") == len(ARM_NODES)


def test_renamed_nodes_keep_their_sections_and_the_arguments(graph, launch, tmp_path):
    config = tmp_path / "arm.yaml"
    config.write_text(
        "".join(f"/**/{n}: {{ros__parameters: {{base: {n}, tip: b}}}}\n" for n in ARM_NODES)
    )
    launch("arm", config=config, tip="c", **{f"{node}_name": f"my_{node}" for node in ARM_NODES})
    for node in ARM_NODES:
        values = parameters(graph, f"my_{node}", "base", "tip")
        assert [value.string_value for value in values] == [node, "c"]


def test_the_kinova_preset_leaves_the_drivers_name_alone(graph, launch):
    launch("arm", config="kinova_gen3")
    assert parameters(graph, "jog", "tip")[0].string_value == "end_effector_link"
    assert ("twist_controller", graph.namespace) not in graph.node.get_node_names_and_namespaces()


def test_arm_launch_passes_sim_time_on(graph, launch):
    launch("arm", model="scara", use_sim_time="true")
    assert all(parameters(graph, node, "use_sim_time")[0].bool_value for node in ARM_NODES)


def test_demo_launch_runs_a_simulated_arm_and_asks_for_rviz(graph, launch, tmp_path):
    launch("demo", model="panda", rviz="true", domain_id=os.environ["ROS_DOMAIN_ID"])
    arm = rk.load("panda")
    assert graph.next(graph.collect(PoseStamped, "pose_publisher/pose")).header.frame_id == arm.base
    assert set(arm.joint_names) <= set(graph.next(graph.collect(JointState, "joint_states")).name)
    graph.wait((tmp_path / "rviz2.started").exists)
    _, _, config, _, frame, *_ = (tmp_path / "rviz2.started").read_text().splitlines()
    assert (Path(config).name, frame) == ("arm.rviz", arm.base)


def test_demo_launch_leaves_the_users_domain(graph, launch, tmp_path):
    launch("demo")
    # launch can hang on a Ctrl-C that comes while it is still starting processes.
    graph.wait(lambda: (tmp_path / "output").read_text().count("base_link ->") == 5)
    domain = (tmp_path / "simulated_arm.started").read_text().split()[0]
    assert domain != os.environ["ROS_DOMAIN_ID"]
    assert f"ROS_DOMAIN_ID={domain}" in (tmp_path / "output").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": "missing/arm.yaml"}, "no config file"),
        ({"config": "nothing"}, r"choose one of: .*default\.yaml"),
        ({"ik_server_name": "my ik"}, "letters, digits"),
        ({"use_sim_time": "maybe"}, "true, false"),
    ],
)
def test_a_bad_argument_starts_nothing(launch, tmp_path, arguments, message):
    assert launch("arm", **arguments).wait(60) != 0
    assert re.search(message, (tmp_path / "output").read_text())
    assert not list(tmp_path.glob("*.started"))
