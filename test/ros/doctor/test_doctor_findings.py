"""Each fault that the doctor names, made on a real graph that is otherwise sound."""

import itertools
import math
import re
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")

from rclpy.qos import QoSProfile
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from support.checkup import JOINTS, TOPIC, UR, URDF, Lab, Q

from robot_kinematics._kernels.jit import compiler
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.pose_publisher import PosePublisher


def test_a_sound_graph_has_no_problem_and_is_sent_no_command(graph):
    lab = Lab(graph, state_timeout=2.0)
    graph.wait(lambda: not lab.ours.waiting_for())
    report = lab.report()
    assert [f for f in report.findings if f.code != "slow_joint_states"] == []
    assert report.arm.joint_names == UR.joint_names
    assert not lab.commands


LONG = re.sub(r'xyz="(-?0\.\d+) ', lambda m: f'xyz="{1000 * float(m[1])} ', URDF)
FAULTS = [
    ("no_description", "robot_state_publisher", {"urdf": None}),
    ("qos", "state_publisher.*transient_local", {"description_qos": QoSProfile(depth=1)}),
    ("bad_description", "URDF", {"urdf": "<robot"}),
    ("bad_description", "hand.*tool0", {"tip": "hand"}),
    ("model_units", "millimetres", {"urdf": LONG}),
    ("no_joint_states", "start the driver", {"driver": False}),
    ("no_joint_states", "arm/joint_states", {"driver": {"topic": "arm/joint_states"}}),
    ("silent_joint_states", "driver", {"driver": {"sends": itertools.repeat(False)}}),
    ("bad_joint_states", "nan", {"driver": {"q": [math.nan] * 6}}),
    ("bad_joint_states", "6 names but 5", {"driver": {"q": Q[:5]}}),
    ("missing_joints", "for wrist_3_joint;", {"driver": {"names": JOINTS[:5], "q": Q[:5]}}),
    ("missing_joints", "has ur_shoulder", {"driver": {"names": [f"ur_{n}" for n in JOINTS]}}),
    ("slow_joint_states", "brakes after 0.05", {"driver": {"rate": 10}, "state_timeout": 0.05}),
    ("no_clock", "use_sim_time", {"use_sim_time": True}),
    ("no_command_topic", TOPIC, {"command_topic": ""}),
    ("nobody_listens", TOPIC, {"command_topic": "typo/commands"}),
    ("nobody_listens", "load a position", {"controller": False}),
    ("qos", "forward_controller.*volatile", {"controller": {"qos": LATCHED}}),
    ("wrong_output", "output: velocity", {"controller": {"interface": "velocity"}}),
    ("wrong_output", "for effort", {"controller": {"interface": "effort"}}),
    ("controller_joints", "shoulder_pan_joint", {"controller": {"joints": JOINTS[1:]}}),
    ("unknown_controller", "whether.*is active", {"controller": {"update_rate": 100}}),
    ("joint_order", "has shoulder_pan_joint", {"command_joints": JOINTS[::-1]}),
]
WARNINGS = [
    ("outside_limits", "degrees", {"driver": {"q": np.degrees(Q).tolist()}}),
    ("slow_joint_states", "late", {"driver": {"rate": 30}, "state_timeout": 2.0}),
    ("clock_skew", "30 s behind", {"driver": {"behind": 30}}),
]


@pytest.mark.parametrize(("code", "text", "options"), FAULTS, ids=[row[0] for row in FAULTS])
def test_a_fault(graph, code, text, options):
    Lab(graph, **options).check(code, text)


@pytest.mark.parametrize(("code", "text", "options"), WARNINGS, ids=[row[0] for row in WARNINGS])
def test_a_warning(graph, code, text, options):
    Lab(graph, **options).check(code, text, blocks=False)


def test_two_descriptions(graph):
    lab = Lab(graph)
    lab.describe("other_publisher", URDF + "\n")
    lab.check("two_descriptions", "other_publisher")


def test_rival_joint_states_but_not_parts(graph):
    lab = Lab(graph, driver={"names": JOINTS[:3], "q": Q[:3]})
    lab.drive("wrist_driver", JOINTS[3:], Q[3:])
    assert not [f for f in lab.report().findings if "joint" in f.code and f.blocks]
    lab.drive("joint_state_publisher", q=[0.0] * 6, rate=50)
    lab.check("rival_joint_states", "/joint_state_publisher")


def test_parts_on_other_topics_count(graph):
    driver = {"names": JOINTS[:3], "q": Q[:3]}
    lab = Lab(graph, driver=driver, extra_joint_states_topics=["wrist/states"], state_timeout=2.0)
    lab.check("missing_joints", "wrist_1_joint")
    lab.drive("wrist_driver", JOINTS[3:], Q[3:], topic="wrist/states")
    graph.wait(lambda: not lab.ours.waiting_for())
    assert not [finding for finding in lab.report().findings if finding.blocks]


def test_gaps(graph):
    bursts = itertools.cycle([True] * 10 + [False] * 25)
    Lab(graph, driver={"sends": bursts}).check("gaps", "paused", blocks=False, seconds=0.8)


def test_clock_stopped(graph):
    Lab(graph, use_sim_time=True).simulate(0).check("clock_stopped", "unpause")


def test_wall_clock(graph):
    Lab(graph).simulate(10**7).check("wall_clock", "use_sim_time:=true", blocks=False)


def test_a_shell_without_numba_is_a_problem_unless_the_controller_has_it(graph, monkeypatch):
    lab = Lab(graph, state_timeout=2.0)
    graph.wait(lambda: not lab.ours.waiting_for())
    monkeypatch.setattr(compiler, "COMPILED", False)
    monkeypatch.setattr(compiler, "WHY_UNCOMPILED", f"Numba is gone. {compiler._CURE}")
    lab.check("uncompiled", "Numba is gone; .*scripts/install", blocks=False)
    graph.remove(lab.ours)
    assert {f.code for f in lab.report().findings if f.blocks} == {
        "uncompiled",
        "no_twist_controller",
    }


def test_duplicate_node(graph):
    lab = Lab(graph)
    for _ in range(2):
        graph.add(PosePublisher)
    lab.check("duplicate_node", "pose_publisher")


def test_no_answer(graph):
    lab = Lab(graph)
    graph.executor.remove_node(lab.ours)
    graph.patience = 1.0
    lab.check("no_answer", "twist_controller")
    graph.executor.add_node(lab.ours)


def test_rival_commands(graph):
    lab = Lab(graph)
    lab.node("servo").create_publisher(Float64MultiArray, TOPIC, 1)
    lab.check("rival_commands", "/servo", blocks=False)


def test_wrong_type(graph):
    """One process cannot have two types on a topic, so the controller has its own."""
    lab = Lab(
        graph,
        controller=False,
        output="trajectory",
        command_topic="simulated_arm/position_commands",
    )
    graph.spawn("simulated_arm", model="ur5e")
    graph.wait(lambda: graph.node.count_subscribers("simulated_arm/position_commands"))
    named = [f for f in lab.report().findings if f.code == "wrong_type"]
    assert "Float64MultiArray" in named[0].fault


def test_status(graph):
    lab = Lab(graph, state_timeout=2.0)
    graph.wait(lambda: not lab.ours.waiting_for())
    graph.call(Trigger, "twist_controller/pause", Trigger.Request())
    lab.check("status", "paused")


def test_model_file_is_opened_only_when_the_user_names_it(graph, tmp_path):
    (path := tmp_path / "arm.urdf").write_text(URDF)
    lab = Lab(graph, urdf=None, model=str(path))
    lab.check("model_file", "--model", blocks=False)
    assert lab.report().arm is None
    assert lab.report(model=str(path)).arm.dof == 6


def test_a_calibrated_tip_is_no_fault(graph):
    files = [str(Path(__file__).parents[2] / "data" / "calibration_tool_v1.yaml")]
    lab = Lab(graph, urdf=None, model="ur5e", calibration=files, tip="tcp")
    lab.check("model_file", "--calibration", blocks=False)
    assert lab.report(calibration=files).arm.tip == "tcp"
