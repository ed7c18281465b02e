"""Streams, leader arms, chunks, the clutch and the posture, through twist_controller's topics."""

import time
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import JointState, MultiDOFJointState
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger
from support.arms import shared_arm, shared_path
from support.jogging import PANDA_READY, UR_READY, Y
from support.lockstep import (
    IDEAL,
    ROUGH,
    Lockstep,
    joint_chunk,
    joints,
    pose,
    pose_chunk,
    transform,
    twist,
)

import robot_kinematics as rk
from robot_kinematics.ready_pose import ready_pose
from robot_kinematics.ros.core.messages import read_pose, read_twist

ARM = rk.load("ur5e")
NAMES, START = ARM.joint_names, rk.forward_kinematics(ARM, UR_READY)
PRESSED, RELEASED = Bool(data=True), Bool(data=False)
on_each_plant = pytest.mark.parametrize("driver", [IDEAL, ROUGH], ids=["ideal", "rough"])


def ur5e(graph, driver=ROUGH, **settings):
    return Lockstep(graph, {"model": "ur5e"}, UR_READY, driver, **settings)


def shifted(x=0.0, y=0.0, z=0.0, T=START):
    return rk.transform((x, y, z)) @ T


def wave(time):
    """From rest, at up to 0.15 m/s or rad/s."""
    return 0.05 * (1 - np.cos(3 * time))


def lag_of(values, period, driver, size=1.0):
    """By how much `values` trail the wave beyond the plant's own lag, and their error besides."""
    times = period * np.arange(1, len(values) + 1)
    later, lags = times > 0.7, np.arange(-0.05, 0.2, 0.0005)
    errors = [np.abs(values - size * wave(times - lag))[later].max() for lag in lags]
    # A command is for the end of its period, and the plant takes it in that same tick.
    return lags[np.argmin(errors)] + period - driver.get("lag", 0.0), min(errors)


@on_each_plant
@pytest.mark.parametrize("topic", ["target_pose", "moving_target", "target_joints"])
def test_a_smooth_stream_at_50_hz_is_at_most_10_ms_behind(graph, driver, topic):
    def moving(t):
        velocity = twist(0.15 * np.sin(3 * t) * Y).twist
        return MultiDOFJointState(transforms=[transform(shifted(y=wave(t)))], twist=[velocity])

    streams = {
        "target_pose": lambda t: pose(shifted(y=wave(t))),
        "moving_target": moving,
        "target_joints": lambda t: joints(NAMES[::-1], UR_READY[::-1] + wave(t)),
    }
    rig = ur5e(graph, driver)
    states = rig.run(3.0, **{topic: streams[topic]})
    moved = (rig.tip(states) - START)[:, 1, 3] if "joints" not in topic else states[:, 0]
    lag, error = lag_of(moved, rig.period, driver)
    assert abs(lag) <= 0.01 and error < 0.001


@on_each_plant
@pytest.mark.parametrize("rate", [10, 30, 90])
def test_a_stream_that_stops_brakes_within_three_intervals(graph, driver, rate):
    rig = ur5e(graph, driver)
    sent = rig.collect(JointState, "tracking/joint_command")
    rig.until(lambda: sent)
    rig.run(1.0, rate, target_pose=lambda t: pose(shifted(y=0.4 + 0.01 * t)))  # far ahead
    rig.run(3 / rate + 0.01)  # and one more sample
    before, speed = (np.abs(message.velocity).max() for message in sent[-2:])
    assert speed < before - 0.5 * 4 * 0.01  # by at least half the acceleration limit
    rig.run(speed / 4 + 0.05)
    assert not any(sent[-1].velocity) and 0.2 < rig.tip()[1, 3] - START[1, 3] < 0.35


def test_a_single_pose_lasts_pose_timeout(graph):
    rig = ur5e(graph, pose_timeout=1.5)
    rig.send("target_pose", pose(shifted(y=0.25)))
    rig.run(2.0)
    assert rig.tip() == pytest.approx(shifted(y=0.25), abs=0.001)


def test_a_hiccup_in_a_stream_does_not_clear_a_fault(graph):
    rig = ur5e(graph)
    far = lambda t: pose(shifted(y=0.3))  # noqa: E731
    rig.run(0.3, 90, target_pose=far)
    assert graph.set_parameters("simulated_arm", halted=True).successful
    rig.run(1.5, 90, target_pose=far)
    assert graph.set_parameters("simulated_arm", halted=False).successful
    before = rig.run(1.0, 90, target_pose=far)[-1]
    rig.run(0.1)
    assert rig.run(0.5, 90, target_pose=far)[-1] == pytest.approx(before, abs=1e-4)
    rig.run(0.5)
    assert np.abs(rig.run(0.5, 90, target_pose=far)[-1] - before).max() > 0.05


@on_each_plant
def test_a_leader_arm_that_starts_far_away_is_approached_within_the_limits(graph, driver):
    rig, leader = ur5e(graph, driver), UR_READY + [1.2, -0.3, -0.4, 0.5, 0.6, -2.0]
    noise = np.random.default_rng(0).normal
    states = rig.run(5.0, target_joints=lambda t: joints(NAMES, leader + noise(0, 1e-4, 6)))
    assert states[-1] == pytest.approx(leader, abs=1e-3)
    assert (np.abs(states - UR_READY) < np.abs(leader - UR_READY) + 0.003).all()
    assert np.abs(np.diff(states, 2, axis=0)).max() <= 4.01 * rig.period**2
    speeds = np.linalg.norm(np.diff(rig.tip(states)[:, :3, 3], axis=0), axis=1) / rig.period
    assert speeds.max() < 0.25 * 1.02


def test_a_leader_cannot_take_the_arm_into_the_floor(graph):
    rig = ur5e(graph, obstacles="{floor: -0.01}")
    down = joints(["shoulder_lift_joint"], [0.3])
    states = rig.run(4.0, target_joints=down)
    assert "floor" in rig.wait_for("COLLISION", lambda: rig.send("target_joints", down)).message
    assert not rig.node.collisions.model.in_collision(states, 0.019).any()
    assert np.delete(states[-1] - UR_READY, 1) == pytest.approx(0, abs=1e-3)


def test_a_leaders_gripper_is_left_out_and_its_angles_may_wrap(graph):
    arm = shared_arm("gen3_7dof")
    model = {"model": str(shared_path("gen3_7dof")), "base": arm.base, "tip": arm.tip}
    start = np.r_[ready_pose(arm)[:6], 3.0]
    rig = Lockstep(graph, model, start, {"wrap": True, **ROUGH}, check_collisions=False)
    names = [arm.joint_names[-1], next(iter(set(arm.description.joints) - set(arm.joint_names)))]
    wrapped = lambda angle: [(angle + np.pi) % (2 * np.pi) - np.pi, 0.5]  # noqa: E731
    states = rig.run(1.0, target_joints=lambda t: joints(names, wrapped(3.0 + 0.3 * t)))
    assert states[-1, 6] == pytest.approx(3.3, abs=0.02) and np.diff(states[:, 6]).min() > -1e-3
    rig.send("joint_chunk", joint_chunk(names, [1.0, 2.0], [wrapped(3.2), wrapped(3.0)]))
    states = rig.run(2.5)
    assert states[-1] == pytest.approx(start, abs=1e-3) and states[:, 6].max() < 3.35


@on_each_plant
@pytest.mark.parametrize("kind", ["pose", "joint"])
def test_late_chunks_that_disagree_are_followed_on_time_and_smoothly(graph, driver, kind):
    rig, times = ur5e(graph, driver), np.arange(16) / 20
    error = np.random.default_rng(0).uniform

    def chunk(t):
        """Predicted 100 ms ago, and up to 1 mm or 1 mrad off."""
        values = wave(np.maximum(t - 0.1 + times, 0)) + error(-0.001, 0.001)
        stamp = rig.now + rig.period - 0.1
        if kind == "pose":
            return pose_chunk(times, [shifted(y=y) for y in values], stamp)
        return joint_chunk(NAMES[:1], times, values[:, None], stamp)

    states = rig.run(3.0, 5, **{f"{kind}_chunk": chunk})
    moved = (rig.tip(states) - START)[:, 1, 3] if kind == "pose" else states[:, 0]
    lag, error = lag_of(moved, rig.period, driver)
    assert abs(lag) <= 0.01 and error < 0.002
    assert np.abs(np.diff(moved[40:], 2)).max() < 2.0 * rig.period**2


def test_a_chunk_of_one_late_point_is_approached_evenly_and_an_empty_one_stops(graph):
    rig = ur5e(graph)
    rig.send("pose_chunk", pose_chunk([4.0], [shifted(y=0.1)]))
    rig.run(2.0)
    assert 0.04 < rig.tip()[1, 3] - START[1, 3] < 0.07
    rig.send("pose_chunk", pose_chunk([], []))
    rig.run(0.3)
    assert np.ptp(rig.run(0.5), axis=0).max() < 1e-4


@on_each_plant
def test_a_clutch_moves_nothing_at_first_and_then_repeats_the_hands_motion(graph, driver):
    frames = {"frames.vr.parent": ARM.base, "frames.vr.rpy": [np.pi / 2, 0.0, 0.0]}  # y is up
    rig = ur5e(graph, driver, motion_scale=0.5, **frames)
    grip = rk.transform((3, 1.5, -2), (1, 2, 0.5))

    def hand(up, turn=0.0):
        T = shifted(y=up, T=grip)
        T[:3, :3] = rk.transform(rpy=(0, turn, 0))[:3, :3] @ T[:3, :3]
        return pose(T, "vr")

    assert not np.ptp(rig.run(0.5, 90, relative_pose=hand), axis=0).any()
    still = rig.run(0.5, 90, clutch=PRESSED, relative_pose=hand(0.5))
    assert np.abs(still - UR_READY).max() < 5 * driver.get("noise", 1e-9)
    rise = lambda t: hand(0.5 + wave(min(t, np.pi / 3)), 2 * wave(min(t, np.pi / 3)))  # noqa: E731
    rig.run(1.6, 90, clutch=PRESSED, relative_pose=rise)
    expected = shifted(z=0.05)
    expected[:3, :3] = rk.transform(rpy=(0, 0, 0.2))[:3, :3] @ START[:3, :3]
    assert rig.tip() == pytest.approx(expected, abs=0.001)

    # The hand moves on while released, untracked, paused, and after the clutch's messages stop.
    rig.run(0.5, 90, clutch=RELEASED, relative_pose=hand)
    rig.run(0.3, 90, clutch=PRESSED, relative_pose=hand(2.0))
    rig.run(0.3, 90, clutch=PRESSED)
    rig.run(0.3, 90, clutch=PRESSED, relative_pose=hand(3.0))
    rig.call(Trigger, "pause")
    rig.run(0.3, 90, clutch=PRESSED, relative_pose=hand(4.0))
    rig.call(Trigger, "resume")
    rig.run(0.3, 90, clutch=PRESSED, relative_pose=hand(4.0))
    rig.run(0.6, 90, relative_pose=hand(4.0))
    rig.run(0.5, 90, relative_pose=hand)
    assert rig.tip() == pytest.approx(expected, abs=0.001)


def test_a_released_device_leaves_the_arm_to_other_inputs(graph):
    rig = ur5e(graph)
    rig.send("pose_chunk", pose_chunk([1.0], [shifted(y=0.05)]))
    rig.run(1.5, clutch=RELEASED, relative_pose=pose(np.eye(4)))
    assert rig.tip() == pytest.approx(shifted(y=0.05), abs=0.001)


def test_a_still_noisy_hand_does_not_shake_the_tool(graph):
    rig, noise = ur5e(graph, IDEAL), np.random.default_rng(0).normal
    hand = lambda t: pose(rk.transform(noise(0, 5e-4, 3), noise(0, 2e-3, 3)))  # noqa: E731
    tips = rig.tip(rig.run(3.0, 90, clutch=PRESSED, relative_pose=hand))
    assert tips[200:, :3, 3].std(axis=0).max() < 3e-4


@on_each_plant
def test_a_posture_brings_the_elbow_back_after_a_closed_path(graph, driver):
    rig = Lockstep(graph, {"model": "panda"}, PANDA_READY, driver, posture=PANDA_READY.tolist())
    start, names = rig.tip(), rig.node.arm.joint_names

    def circle(t):
        angle = np.pi * (1 - np.cos(np.pi * min(t / 5, 1)))
        return pose(shifted(0, 0.12 * np.sin(angle), 0.12 * (np.cos(angle) - 1), start))

    assert rig.run(7.0, target_pose=circle)[-1] == pytest.approx(PANDA_READY, abs=0.005)
    rig.send("posture", joints(names[:1], [0.5]))
    assert np.ptp(rig.run(0.5), axis=0).max() < 1e-4
    assert graph.set_parameters("twist_controller", max_linear_speed=0.2).successful
    assert rig.run(6.0, target_pose=circle)[-1, 0] > 0.3
    assert rig.tip() == pytest.approx(start, abs=0.001)


def test_the_target_the_command_and_the_error_share_a_stamp(graph):
    rig = ur5e(graph)
    kinds = {"target": PoseStamped, "command": PoseStamped, "measured": PoseStamped}
    kinds |= {"error": TwistStamped, "joint_target": JointState, "joint_command": JointState}
    heard = {key: rig.collect(kind, f"tracking/{key}") for key, kind in kinds.items()}
    rig.until(lambda: all(heard.values()))
    assert not read_twist(heard["error"][-1].twist).any()
    goal, count = shifted(y=0.3) @ rk.transform(rpy=(0, 0, 0.5)), len(heard["error"])
    rig.run(0.3, target_pose=pose(goal))
    assert len(heard["error"]) - count == pytest.approx(30, abs=1)
    last = {key: messages[-1] for key, messages in heard.items()}
    assert len({str(message.header.stamp) for message in last.values()}) == 1
    target, command, measured = (read_pose(last[key].pose) for key in list(kinds)[:3])
    assert target == pytest.approx(goal, abs=1e-9) and last["target"].header.frame_id == ARM.base
    assert command == pytest.approx(rk.forward_kinematics(ARM, last["joint_command"].position))
    assert START[1, 3] < measured[1, 3] < command[1, 3] - 0.005
    error = read_twist(last["error"].twist)
    assert measured[:3, 3] + error[:3] == pytest.approx(target[:3, 3])
    assert rk.rotation_from_vector(error[3:]) @ measured[:3, :3] == pytest.approx(target[:3, :3])
    rig.run(0.2, target_joints=joints(NAMES, UR_READY + 0.5))
    assert heard["joint_target"][-1].position == pytest.approx(UR_READY + 0.5)


def test_the_target_for_the_eye_is_seldom_sent_and_never_at_rest(graph):
    rig = ur5e(graph)
    shown, goal = rig.collect(PoseStamped, "display/target"), shifted(y=0.3)
    rig.run(0.5)
    assert not shown
    began = time.monotonic()
    rig.until(lambda: len(shown) >= 4, lambda: rig.send("target_pose", pose(goal)))
    assert time.monotonic() - began > 0.2
    assert read_pose(shown[-1].pose) == pytest.approx(goal, abs=1e-9)


def test_bad_messages_name_their_fault_and_move_nothing(graph):
    rig = ur5e(graph)
    bad = [
        ("target_joints", joints(["elbow"], [0.1]), "elbow_joint"),
        ("target_joints", joints(NAMES, [0.1]), "6 names and 1 positions"),
        ("target_joints", joints(NAMES[:1], [np.nan]), "finite"),
        ("moving_target", MultiDOFJointState(transforms=[transform(START)]), "0 twists"),
        ("pose_chunk", pose_chunk([1, 1], [START, START]), "must rise"),
        ("pose_chunk", pose_chunk([0.1], [START], 1.0), "ago; synchronise"),
        ("pose_chunk", pose_chunk([0.1], [START], 1e6), "ahead; synchronise"),
        ("joint_chunk", joint_chunk(NAMES, [1, 2], [UR_READY, [0]]), "for each joint"),
        ("joint_chunk", joint_chunk(NAMES, np.arange(501) / 99, [UR_READY] * 501), "at most 500"),
        ("joint_chunk", joint_chunk([], [1], [[]]), "joint_names"),
        ("posture", joints(["knee"], [0.1]), "knee"),
        ("relative_pose", pose(START, "nowhere"), "nowhere"),
    ]
    for topic, message, reason in bad:

        def send(topic=topic, message=message):
            rig.send("clutch", PRESSED)
            rig.send(topic, message)

        rig.until(lambda reason=reason: reason in rig.statuses[-1].message, send)
    assert "only one hand" in rig.call(SetBool, "lock_hands", data=True).message
    assert (rig.robot.plant.q == UR_READY).all()


def test_the_quick_preset_keeps_up_with_a_hand_that_the_default_caps_would_not(graph):
    preset = Path(__file__).parents[2] / "config" / "quick.yaml"
    settings = yaml.safe_load(preset.read_text())["/**"]["ros__parameters"]
    rig = ur5e(graph, **settings)
    assert settings.keys() <= rig.node.settings.keys()
    states = rig.run(3.0, 90, target_pose=lambda t: pose(shifted(y=-5 * wave(t))))
    lag, error = lag_of((rig.tip(states) - START)[:, 1, 3], rig.period, ROUGH, size=-5)
    assert abs(lag) <= 0.01 and error < 0.005
