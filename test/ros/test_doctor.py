"""Each fault that the doctor names, made on a real graph that is otherwise sound."""

import functools
import itertools
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import robot_kinematics as rk

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from robot_kinematics._kernels.jit import compiler
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.doctor.examination import config_text, diagnose
from robot_kinematics.ros.pose_publisher import PosePublisher
from robot_kinematics.ros.twist_controller import TwistControllerNode

ROOT = Path(rk.__file__).parents[1]
UR = rk.load("ur5e")
URDF = rk.to_urdf(UR)
JOINTS = list(UR.joint_names)
Q = [0.3, -1.1, 1.4, -1.8, -1.5, 0.5]
TOPIC = "forward_controller/commands"


class Lab:
    """A description, a driver, a controller and our node. Each option replaces one sound part."""

    def __init__(
        self, graph, urdf=URDF, description_qos=LATCHED, driver=None, controller=None, **parameters
    ):
        self.graph, self.commands = graph, []
        if urdf:
            self.describe("state_publisher", urdf, description_qos)
        if driver is not False:
            self.driver = self.drive("driver", **(driver or {}))
        if controller is not False:
            self.control(**(controller or {}))
        defaults = {"command_topic": TOPIC, "check_collisions": False}
        self.ours = graph.add(TwistControllerNode, **{**defaults, **parameters})

    def node(self, name):
        node = Node(name, namespace=self.graph.namespace)
        self.graph.executor.add_node(node)
        return node

    def describe(self, name, urdf, qos=LATCHED):
        self.node(name).create_publisher(String, "robot_description", qos).publish(
            String(data=urdf)
        )

    def drive(self, name, names=JOINTS, q=Q, rate=100, topic="joint_states", behind=0, sends=None):
        node, sends = self.node(name), sends or itertools.repeat(True)
        publisher = node.create_publisher(JointState, topic, 10)

        def publish():
            message = JointState(name=names, position=q)
            message.header.stamp = node.get_clock().now().to_msg()
            message.header.stamp.sec -= behind
            if next(sends):
                publisher.publish(message)

        return node.create_timer(1 / rate, publish)

    def control(self, joints=JOINTS, interface="position", kind=Float64MultiArray, qos=10, **more):
        node = self.controller = self.node("forward_controller")
        for name, value in more.items():
            node.declare_parameter(name, value)
        node.declare_parameter("joints", joints)
        node.declare_parameter("interface_name", interface)
        node.create_subscription(kind, TOPIC, lambda m: self.commands.append(m), qos)

    def simulate(self, step):
        node, ticks = self.node("simulator"), itertools.count(1)
        publisher = node.create_publisher(Clock, "/clock", 10)

        def tick():
            message = Clock()
            message.clock.sec, message.clock.nanosec = divmod(10**9 + step * next(ticks), 10**9)
            publisher.publish(message)

        node.create_timer(0.01, tick)
        return self

    def report(self, seconds=0.3, **given):
        return diagnose(self.graph, seconds, given)

    def check(self, code, text, blocks=True, seconds=0.3):
        """That the doctor names this fault, and no other that blocks."""
        findings = self.report(seconds).findings
        named = [f for f in findings if f.code == code]
        assert [f.blocks for f in named] == [blocks], findings
        assert re.search(text, f"{named[0].fault}; {named[0].fix}")
        assert not [f for f in findings if f.blocks and f.code not in (code, "status")]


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


def test_gaps(graph):
    bursts = itertools.cycle([True] * 10 + [False] * 25)
    Lab(graph, driver={"sends": bursts}).check("gaps", "paused", blocks=False, seconds=0.8)


def test_clock_stopped(graph):
    Lab(graph, use_sim_time=True).simulate(0).check("clock_stopped", "unpause")


def test_wall_clock(graph):
    Lab(graph).simulate(10**7).check("wall_clock", "use_sim_time:=true", blocks=False)


def test_no_twist_controller_points_to_another_namespace(graph):
    lab = Lab(graph)
    graph.remove(lab.ours)
    graph.add(TwistControllerNode, "/left")
    lab.check("no_twist_controller", "/left/twist_controller")


def renamed(graph, node_class, name, **parameters):
    arguments = ["--ros-args", "-r", f"__node:={name}"]
    return graph.add(functools.partial(node_class, cli_args=arguments), **parameters)


def test_renamed_nodes_are_found_beside_a_drivers_twist_controller(graph):
    lab = Lab(graph)
    graph.remove(lab.ours)
    theirs = lab.node("twist_controller")
    theirs.create_subscription(Twist, "~/commands", lambda _: None, 1)
    lab.check("no_twist_controller", "not running")

    sound = {"command_topic": TOPIC, "check_collisions": False, "state_timeout": 2.0}
    ours = renamed(graph, TwistControllerNode, "jog", **sound)
    renamed(graph, PosePublisher, "tool_pose")
    graph.wait(lambda: not ours.waiting_for())
    report = lab.report()
    assert list(report.seen.parameters) == ["jog", "tool_pose"]
    assert [f for f in report.findings if f.code != "slow_joint_states"] == []

    renamed(graph, TwistControllerNode, "spare", check_collisions=False)
    lab.check("other_controllers", "spare.*--controller", blocks=False)
    assert diagnose(graph, 0.3, {}, "spare").findings[0].code == "no_command_topic"


def test_a_drivers_node_with_our_name_is_told_apart(graph):
    lab = Lab(graph)
    lab.node("twist_controller")
    lab.check("duplicate_node", "twist_controller_name:=")


def test_a_controller_that_is_discovered_late_is_examined(graph):
    lab = Lab(graph, controller=False)

    def appear():  # once the doctor has looked, and listens
        if graph.node.count_subscribers("/clock"):
            timer.cancel()
            lab.control(interface="velocity")

    timer = graph.node.create_timer(0.01, appear)
    lab.check("wrong_output", "output: velocity")


def test_a_graph_that_keeps_changing_does_not_pass(graph):
    lab = Lab(graph, state_timeout=2.0)
    rival = lab.node("restless")
    graph.node.create_timer(0.1, lambda: rival.create_publisher(JointState, "joint_states", 1))
    lab.check("unsettled", "incomplete")


def test_a_controller_that_does_not_answer_does_not_pass(graph):
    lab = Lab(graph)
    for service in list(lab.controller.services):
        lab.controller.destroy_service(service)
    graph.patience = 3.0
    lab.check("unknown_controller", "no answer")


def test_a_listener_is_not_taken_for_a_controller(graph):
    lab = Lab(graph, controller=False)
    lab.node("_ros2cli_1").create_subscription(Float64MultiArray, TOPIC, lambda _: None, 1)
    lab.check("nobody_listens", TOPIC)
    lab.node("recorder").create_subscription(Float64MultiArray, TOPIC, lambda _: None, 1)
    assert "unknown_listener" in [finding.code for finding in lab.report().findings]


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


def test_inactive_controller(graph):
    messages = pytest.importorskip("controller_manager_msgs.msg")
    services = pytest.importorskip("controller_manager_msgs.srv")
    lab = Lab(graph, controller={"update_rate": 100})
    state = messages.ControllerState(name="forward_controller", state="inactive")
    service = lab.node("controller_manager").create_service(
        services.ListControllers,
        "~/list_controllers",
        lambda *_: services.ListControllers.Response(controller=[state]),
    )
    send = service.send_response
    service.send_response = lambda *_: setattr(service, "send_response", send)  # One is lost.
    lab.check("inactive_controller", "--activate forward_controller")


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
    files = [str(Path(__file__).parents[1] / "data" / "calibration_tool_v1.yaml")]
    lab = Lab(graph, urdf=None, model="ur5e", calibration=files, tip="tcp")
    lab.check("model_file", "--calibration", blocks=False)
    assert lab.report(calibration=files).arm.tip == "tcp"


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
