"""The clutch, chunks, and the end of a stream."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import robot_kinematics as rk
from robot_kinematics.control.twist.inputs import StreamTimeout


def lasts(arrivals):
    timeout = StreamTimeout(0.5)
    return np.array([timeout.heard(now) for now in arrivals])


@pytest.mark.parametrize("rate", [10, 30, 90, 200])
def test_a_stream_ends_within_three_intervals_and_outlasts_its_jitter(rate):
    arrivals = (np.arange(200) + np.random.default_rng(0).uniform(-0.25, 0.25, 200)) / rate
    found = lasts(arrivals)
    assert found[0] == 0.5 and found[16:].max() < 3 / rate
    assert (found[:-1] > np.diff(arrivals)).all()
    assert lasts([*arrivals, arrivals[-1] + 0.3])[-1] < 3 / rate  # One hiccup changes nothing.
    assert lasts([*arrivals, arrivals[-1] + 1])[-1] == 0.5


def test_a_repeated_goal_is_no_stream_and_one_in_bursts_is_not_cut():
    assert (lasts([0, 0.001, 0.002, 0.003]) == 0.5).all()
    bursts = (0.04 * np.arange(20)[:, None] + [0, 0.001, 0.002, 0.003]).ravel()
    assert 0.04 < lasts(bursts)[12:].min() <= lasts(bursts)[12:].max() < 0.05


def test_a_clutch_repeats_scaled_changes_in_the_bases_axes():
    tip, hand = rk.transform((0.4, 0.1, 0.3), (3, 0.2, 1)), rk.transform((5, -2, 1), (1, 1, -2))
    clutch = rk.Clutch(0.5, axes=rk.transform(rpy=(np.pi / 2, 0, 0))[:3, :3])  # Its y is up.
    assert clutch.target(hand, tip) == pytest.approx(tip, abs=1e-12) and clutch.engaged
    hand[1, 3] += 0.2
    hand[:3, :3] = Rotation.from_rotvec([0, 0.3, 0]).as_matrix() @ hand[:3, :3]
    expected = tip.copy()
    expected[2, 3] += 0.1
    expected[:3, :3] = Rotation.from_rotvec([0, 0, 0.3]).as_matrix() @ tip[:3, :3]
    assert clutch.target(hand, np.eye(4)) == pytest.approx(expected, abs=1e-12)
    clutch.scale = 2.0
    assert clutch.target(hand, tip) == pytest.approx(expected, abs=1e-12)
    clutch.release()
    assert clutch.target(np.eye(4), tip) == pytest.approx(tip, abs=1e-12)


def swing(time):
    return rk.transform((0.2 * np.sin(3 * time), 0.1 * time, 0), (2.5 * time, 0.3, np.sin(time)))


@pytest.mark.parametrize("first", [-0.1, 0.0, 0.05])
def test_chunks_that_disagree_give_a_smooth_curve_with_its_true_velocity(first):
    chunks, rng, dt, samples = rk.Chunks(), np.random.default_rng(0), 0.001, []
    for k in range(3000):
        now = 1e4 + k * dt
        if k % 200 == 0:
            error, times = rk.transform(rng.uniform(-0.004, 0.004, 3)), first + np.arange(16) / 30
            chunks.add(now + times, [error @ swing(k * dt + t) for t in times], now, swing(0))
        samples.append(chunks.at(now))
    poses, twists = map(np.array, zip(*samples))
    assert np.abs(poses - [swing(k * dt) for k in range(3000)]).max() < 0.008
    turns = Rotation.from_matrix(poses[1:, :3, :3] @ poses[:-1, :3, :3].swapaxes(1, 2))
    measured = np.hstack([np.diff(poses[:, :3, 3], axis=0), turns.as_rotvec()]) / dt
    assert measured == pytest.approx((twists[1:] + twists[:-1]) / 2, abs=0.005)
    assert np.abs(np.diff(twists, axis=0)).max() < 15 * dt


def test_a_chunk_never_passes_its_points_and_rests_on_the_last():
    chunks = rk.Chunks()
    chunks.add([1.0, 1.1, 1.2, 2.0], [[0.0], [1.0], [1.0], [1.01]], 0.0, start=[-1.0])
    values = np.array([chunks.at(time)[0][0] for time in np.linspace(0, 3, 601)])
    assert values[[0, 100, -1]] == pytest.approx([-1, -0.75, 1.01], abs=0.2)
    assert (np.diff(values) >= -1e-12).all() and values.max() == pytest.approx(1.01)
    assert chunks.end == 2.0 and not chunks.at(2.5)[1].any()
    chunks.add([13.0], [[2.01]], 3.0)
    assert chunks.at(3.0)[0] == pytest.approx(1.01) and 1.4 < chunks.at(8.0)[0][0] < 1.7


@pytest.mark.parametrize(
    ("times", "values", "cause"),
    [
        ([1, 1], [[0], [1]], "must rise"),
        ([1, 2], [[0], [np.nan]], "finite"),
        ([1], [[0], [1]], "times"),
        ([1], [np.eye(4)], "same kind"),
        ([], [], "for each time"),
    ],
)
def test_a_bad_chunk_is_refused_and_changes_nothing(times, values, cause):
    chunks = rk.Chunks()
    chunks.add([0], [[0.5]], 0)
    with pytest.raises(rk.KinematicsError, match=cause):
        chunks.add(times, values, 0.5)
    assert chunks.at(2)[0] == 0.5


def test_joints_that_a_target_stops_naming_brake_and_do_not_come_back():
    controller, start = rk.TwistController(rk.load("ur5e")), np.array([0, -1.2, 1.6, -2, -1.5, 0])
    states, names = [start], controller.arm.joint_names
    for k in range(200):
        ahead = start + 0.3
        target = ahead if k < 30 else {names[5]: ahead[5]}
        states.append(controller.step_to_joints(states[-1], target).q)
    assert states[-1][5] == pytest.approx(0.3) and (np.diff(states, axis=0) > -1e-9).all()
    assert states[-1][:5] == pytest.approx(states[70][:5], abs=1e-12) and states[70][0] < 0.1
    with pytest.raises(rk.KinematicsError, match="finite"):
        controller.step_to_joints(states[-1], {names[0]: np.nan})
