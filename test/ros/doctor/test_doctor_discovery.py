"""The doctor finds what is renamed or late, and passes nothing that it could not see."""

import functools

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from support.checkup import TOPIC, Lab

from robot_kinematics.ros.doctor.examination import diagnose
from robot_kinematics.ros.pose_publisher import PosePublisher
from robot_kinematics.ros.twist_controller import TwistControllerNode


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


def test_a_remapped_output_is_followed(graph):
    lab = Lab(graph, controller={"interface": "velocity"})
    graph.remove(lab.ours)
    arguments = ["--ros-args", "-r", f"~/position_commands:={TOPIC}"]
    graph.add(functools.partial(TwistControllerNode, cli_args=arguments), check_collisions=False)
    lab.check("wrong_output", "output: velocity")


def test_two_of_our_nodes_on_one_controller_are_a_problem_and_no_listeners(graph):
    lab = Lab(graph, state_timeout=2.0)
    other = renamed(
        graph, TwistControllerNode, "other", command_topic=TOPIC, check_collisions=False
    )
    graph.wait(lambda: not (lab.ours.waiting_for() or other.waiting_for()))
    lab.check("status", "other, also commands")
    graph.remove(lab.controller)
    lab.check("nobody_listens", TOPIC)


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
