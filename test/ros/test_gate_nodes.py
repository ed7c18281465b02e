"""The gate in a running twist_controller, beside drivers, controllers and rivals that misbehave."""

from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rclpy")

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from support.jogging import UR_READY, Y, Z
from support.twist_rig import ARM, TOPICS, Rig
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.pose_publisher import PosePublisher
from robot_kinematics.ros.simulated_arm import SimulatedArm
from robot_kinematics.ros.twist_controller import TwistControllerNode

ONE_CYCLE = 0.01 * ARM.max_velocity.min()  # the most that the limits allow
ON_A_LIFT = """<robot name="lifted"><link name="floor"/><link name="base"/>
  <link name="tip"><collision><geometry><sphere radius="0.05"/></geometry></collision></link>
  <joint name="lift" type="prismatic"><parent link="floor"/><child link="base"/><axis xyz="0 0 1"/>
    <limit lower="-0.5" upper="0.5" velocity="1" effort="1"/></joint>
  <joint name="reach" type="prismatic"><parent link="base"/><child link="tip"/><axis xyz="0 0 1"/>
    <origin xyz="0 0 0.6"/><limit lower="-0.5" upper="0.5" velocity="1" effort="1"/></joint>
</robot>"""


def largest_step(rig):
    """Between the positions that the simulated controller applies from now on."""
    plant, steps = rig.arm.plant, [0.0]
    apply = plant.command_position

    def record(q):
        steps.append(np.abs(q - plant.q).max())
        apply(q)

    plant.command_position = record
    return lambda: max(steps)


def jog_anew(rig):
    rig.release()
    rig.wait_for("IDLE")
    before = rig.arm.plant.q
    rig.push(-0.1 * Y)
    rig.graph.wait(lambda: np.abs(rig.arm.plant.q - before).max() > 0.02)


def test_a_key_held_while_the_driver_restarts_with_zeros_moves_nothing(graph):
    rig = Rig(graph)
    rig.push(0.1 * Y)
    rig.travel(0.01)
    graph.remove(rig.arm)
    rig.wait_for("WAITING")
    rig.wait_until_quiet()
    rig.sent.clear()
    start = UR_READY.tolist()
    rig.arm = graph.add(SimulatedArm, initial_positions=start, zero_readings=5, **rig.driver)
    step = largest_step(rig)
    graph.wait(lambda: "give it anew" in rig.statuses[-1].message)
    assert not rig.sent
    jog_anew(rig)
    assert step() < ONE_CYCLE


def test_a_leftover_publisher_of_zeros_is_named(graph):
    rig = Rig(graph)
    step, leftover = largest_step(rig), graph.drive(ARM.joint_names, np.zeros(6), rate=10)
    assert "joint_states has simulated_arm, test" in rig.wait_for("CONFLICT").message
    rig.push(0.1 * Y)
    rig.wait_until_quiet()
    assert not rig.sent
    leftover.cancel()
    jog_anew(rig)
    assert step() < ONE_CYCLE


def test_it_waits_while_the_driver_repeats_one_stamp(graph):
    rig = Rig(graph)
    step = largest_step(rig)
    graph.set_parameters("simulated_arm", frozen=True)
    rig.arm.plant.place(UR_READY + 0.8)
    rig.push(0.1 * Y)
    graph.wait(lambda: "the same stamp" in rig.statuses[-1].message)
    rig.wait_until_quiet()
    assert not rig.sent
    graph.set_parameters("simulated_arm", frozen=False)
    jog_anew(rig)
    assert step() < ONE_CYCLE


def test_it_waits_for_a_lift_and_hears_it_on_a_topic_of_its_own(graph):
    settings = {"base": "base", "tip": "tip", "extra_joint_states_topics": ["lift_states"]}
    graph.add(TwistControllerNode, robot_description=ON_A_LIFT, obstacles="floor: 0", **settings)
    statuses = graph.collect(DiagnosticStatus, "twist_controller/status", LATCHED)
    graph.drive(["reach"], [0.1])
    graph.wait(lambda: statuses and "lift, on which the arm stands" in statuses[-1].message)
    graph.drive(["lift"], [-0.4], topic="lift_states")
    graph.wait(lambda: statuses[-1].values[0].value == "IDLE")


def test_a_sagging_arm_sinks_once_through_taps_and_new_settings(graph):
    driver = {"sag": 0.035, "resolution": 2 * np.pi / 4096, "rate": 30.0, "delay": 0.1}
    rig, last = Rig(graph, driver=driver, rate=100.0), UR_READY
    for tap in range(4):
        rig.sent.clear()
        rig.push(0.05 * Z)
        graph.wait(lambda: len(rig.sent) > 30)
        rig.release()
        rig.wait_until_quiet()
        assert rig.sent[0].data == pytest.approx(last, abs=0.002)
        last = rig.sent[-1].data
        assert graph.set_parameters("twist_controller", max_angular_speed=0.5 + tap).successful


def test_a_driver_that_reports_zero_speed_still_gives_a_twist(graph):
    arm = graph.add(SimulatedArm, model="ur5e", zero_velocities=True, rate=50.0)
    graph.add(PosePublisher)
    twists = graph.collect(TwistStamped, "pose_publisher/twist")
    arm.plant.command_velocity([0.2, 0, 0, 0, 0, 0])
    graph.wait(lambda: len(twists) > 20)
    assert np.median([m.twist.angular.z for m in twists]) == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize("output", ["position", "trajectory"])
@pytest.mark.parametrize("moves_first", [False, True])
def test_a_controller_that_is_activated_in_mid_jog_gets_no_jump(graph, output, moves_first):
    rig = Rig(graph, output, driver={"active": output if moves_first else "none"})
    step = largest_step(rig)
    rig.push(0.25 * Y)
    if moves_first:
        rig.travel(0.05)
        rig.arm.controllers.switch("none")
    count = len(rig.sent)
    graph.wait(
        lambda: len(rig.sent) > count + 10 or (not rig.node.session.gate.sending and rig.sent)
    )
    rig.arm.controllers.switch(output)
    jog_anew(rig)
    assert step() < ONE_CYCLE


def test_what_the_controller_manager_reports_is_obeyed(graph):
    rig = Rig(graph)

    def report(label):
        entry = SimpleNamespace(name="simulated_arm", state=SimpleNamespace(label=label))
        rig.node._output.receivers[0]._on_activity(SimpleNamespace(controllers=[entry]))

    report("inactive")
    assert rig.wait_for("INACTIVE").values[1].value == "simulated_arm"
    rig.push(0.1 * Y)
    rig.wait_until_quiet()
    report("active")
    rig.wait_until_quiet()
    assert not rig.sent
    jog_anew(rig)


def test_a_trajectory_goal_wins_over_a_jog(graph):
    rig = Rig(graph, "trajectory")
    topic = "simulated_arm/follow_joint_trajectory/_action/status"
    goals, goal = graph.collect(GoalStatusArray, topic, LATCHED), UR_READY + 0.5
    point = JointTrajectoryPoint(positions=goal.tolist(), time_from_start=Duration(sec=2))
    message = JointTrajectory(joint_names=ARM.joint_names, points=[point])
    graph.publisher(JointTrajectory, "simulated_arm/trajectory_goal").publish(message)
    rig.wait_for("GOAL_RUNNING")
    rig.push(0.1 * Y)
    graph.wait(lambda: goals and goals[-1].status_list[0].status == GoalStatus.STATUS_SUCCEEDED)
    rig.wait_until_quiet()
    assert not rig.sent and rig.arm.plant.q == pytest.approx(goal)
    jog_anew(rig)


def test_a_goal_that_a_last_jog_command_replaces_is_cancelled(graph):
    action, cancelled = "simulated_arm/follow_joint_trajectory/_action", []
    graph.node.create_service(
        CancelGoal, f"{action}/cancel_goal", lambda asked, answer: cancelled.append(asked) or answer
    )
    goals = graph.node.create_publisher(GoalStatusArray, f"{action}/status", LATCHED)
    rig, goal = Rig(graph, "trajectory"), GoalStatus(status=GoalStatus.STATUS_EXECUTING)
    goal.goal_info.goal_id.uuid[0] = 7
    rig.push(0.1 * Y)
    rig.travel(0.01)
    goals.publish(GoalStatusArray(status_list=[goal]))
    assert graph.wait(lambda: cancelled)[0].goal_info.goal_id == goal.goal_info.goal_id


def test_two_of_our_nodes_both_refuse_until_one_is_paused(graph):
    rig = Rig(graph)
    topic = f"{graph.namespace}/{TOPICS['position']}"
    graph.add(
        TwistControllerNode,
        "/other",
        model="ur5e",
        command_topic=topic,
        joint_states_topic=f"{graph.namespace}/joint_states",
    )
    theirs = graph.collect(DiagnosticStatus, "other/twist_controller/status", LATCHED)
    assert rig.wait_for("CONFLICT").values[1].value.endswith("/other/twist_controller")
    graph.wait(lambda: theirs and theirs[-1].values[0].value == "CONFLICT")
    rig.push(0.1 * Y)
    rig.wait_until_quiet()
    assert not rig.sent
    graph.call(Trigger, "other/twist_controller/pause", Trigger.Request())
    jog_anew(rig)


def test_another_program_is_a_rival_only_while_it_sends(graph):
    rig = Rig(graph)
    rival = graph.publisher(Float64MultiArray, TOPICS["position"])
    graph.wait(lambda: rig.node._output.receivers[0].rivals.listener)
    jog_anew(rig)
    hold = Float64MultiArray(data=rig.arm.plant.q.tolist())
    timer = graph.node.create_timer(0.02, lambda: rival.publish(hold))
    assert "something else" in rig.wait_for("CONFLICT").message
    graph.wait(lambda: len(rig.sent) > 20 and all(m.data == hold.data for m in rig.sent[-20:]))
    timer.cancel()
    jog_anew(rig)


def test_streamed_trajectories_never_step_back_on_a_servo_that_lags(graph):
    rig = Rig(graph, "trajectory", driver={"lag": 0.03, "rate": 400.0})
    plant, commands = rig.arm.plant, []
    apply = plant.command_position
    plant.command_position = lambda q: (commands.append(q[0]), apply(q))
    rig.push(0.2 * Y)
    rig.travel(0.08)
    assert np.diff(commands).min() >= 0


@pytest.mark.parametrize(("output", "rate"), [("position", 125), ("trajectory", 100)])
def test_positions_are_sent_at_the_controllers_rate(graph, output, rate):
    rig = Rig(graph, output, driver={"rate": 125.0})
    jog_anew(rig)
    assert rig.node.session.controller.period == 1 / rate


def test_a_loop_that_cannot_keep_its_rate_says_so(graph):
    rig = Rig(graph, rate=500.0)
    rig.node._timer.timer_period_ns = 40_000_000
    rig.push(0.1 * Y)
    assert "500 commands a second" in rig.wait_for("LATE").message
