import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import cKDTree
from support.arms import each_shared, many, random_arm, random_states, shared_arm, sweep
from support.quintics import assert_within_limits, followed

import robot_kinematics as rk

UR = rk.load("ur5e")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
HOME = rk.forward_kinematics(UR, Q)
FREE = {"max_tool_speed": np.inf, "max_tool_turn_rate": np.inf}


def moved(xyz):
    return rk.transform(xyz) @ HOME


def assert_keeps_limits(arm, trajectory, acceleration, tool_speed=0.25):
    t, q, qd = trajectory.t, trajectory.q, trajectory.qd
    step = np.diff(t)[:, None]
    assert not qd[[0, -1]].any() and (q >= arm.lower).all() and (q <= arm.upper).all()
    assert (np.abs(np.diff(q, axis=0) / step) <= arm.max_velocity * (1 + 1e-9)).all()
    assert (np.abs(np.diff(q, 2, axis=0) / step[1:] ** 2) <= acceleration * (1 + 1e-6)).all()
    assert (np.abs(trajectory.qdd) <= acceleration * (1 + 1e-9)).all()
    mean = (qd[1:] + qd[:-1]) / 2
    assert (np.abs(np.diff(q, axis=0) / step - mean) <= acceleration * step / 4 + 1e-9).all()
    tip = rk.forward_kinematics(arm, q)[:, :3, 3]
    assert (np.linalg.norm(np.diff(tip, axis=0) / step, axis=1) <= tool_speed * 1.001).all()


def test_a_square_is_timed_within_limits_and_keeps_its_corners():
    corners = [moved(xyz) for xyz in ((-0.2, 0, 0), (-0.2, -0.2, 0), (0, -0.2, 0), (0, 0, 0))]
    trajectory = rk.time_path(UR, rk.solve_path(UR, corners, start=Q), max_acceleration=5)
    assert_keeps_limits(UR, trajectory, 5)
    assert 0.8 / 0.25 < trajectory.duration < 1.3 * 0.8 / 0.25
    tip = rk.forward_kinematics(UR, trajectory.q)[:, :3, 3] - HOME[:3, 3]
    assert np.minimum(np.abs(tip[:, :2]), np.abs(tip[:, :2] + 0.2)).min(1).max() < 2e-5


def test_one_joint_takes_the_time_of_a_trapezoid():
    arm = UR.with_limits(max_velocity=2, max_acceleration=4)
    trajectory = rk.time_path(arm, [Q, Q, Q + [3, 0, 0, 0, 0, 0]], speed_scale=0.5, **FREE)
    ramps = 2 * 0.02  # The acceleration takes a period to rise from 0, and another to return.
    assert trajectory.duration == pytest.approx(3 / 1 + 1 / 4 + ramps, rel=1e-3)
    assert rk.time_path(arm, [Q, Q]).duration == 0


@pytest.mark.parametrize("name", ["ur5e", "panda", "scara"])
def test_any_states_are_timed_within_limits(name):
    arm = rk.load(name).with_limits(max_acceleration=3)
    walk = random_states(arm, 1) + np.random.default_rng(0).normal(0, 0.01, (300, arm.dof)).cumsum(
        0
    )
    many = random_states(arm, 100)
    waves = 0.6 * np.sin(np.linspace(0, 9, 400))[:, None] * np.ptp(many, axis=0)
    for states in (random_states(arm, 4), walk, many.mean(0) + waves):
        states = states.clip(arm.lower, arm.upper)
        trajectory = rk.time_path(arm, states, max_tool_speed=1, max_tool_turn_rate=9, period=0.004)
        assert_keeps_limits(arm, trajectory, 3, tool_speed=1)
        assert_allclose(trajectory.q[[0, -1]], states[[0, -1]])


def random_paths(arm, random):
    """Lines between far states, along limits, in a scribble, in waves, and of the tool."""
    states = random_states(arm, 50, random.integers(1000))
    yield states[:3]
    yield (states[:3] + random.normal(size=(3, arm.dof))).clip(arm.lower, arm.upper)
    for size in (1e-5, 1e-2):
        yield (states[3] + random.normal(0, size, (20, arm.dof)).cumsum(0)).clip(
            arm.lower, arm.upper
        )
    phases = np.linspace(0, 3, 300)[:, None] * random.uniform(0.5, 2, arm.dof)
    yield (states[4] + 0.4 * np.sin(phases)).clip(arm.lower, arm.upper)
    poses = rk.forward_kinematics(arm, states[5] + 0.1 * (states[6:9] - states[5]))
    path = rk.solve_path(arm, poses, start=states[5], position_only=arm.dof < 6)
    yield path if path.success else path.samples


def assert_random_paths_keep_random_limits(arm, seed):
    random = np.random.default_rng(seed)
    for jerk in (np.inf, 10 ** random.uniform(1, 3.5, arm.dof)):
        for path in random_paths(arm, random):
            velocity, acceleration = 10 ** random.uniform((-0.7, -0.3), (0.5, 1.5), (arm.dof, 2)).T
            limited = arm.with_limits(
                max_velocity=velocity, max_acceleration=acceleration, max_jerk=jerk
            )
            speed, turn_rate, period = 10 ** random.uniform((-1, -0.5, -2.2), (0.5, 1, -0.5))
            timed = rk.time_path(
                limited, path, max_tool_speed=speed, max_tool_turn_rate=turn_rate, period=period
            )
            assert_within_limits(limited, timed.t, timed.q, timed.qd, timed.qdd, speed, turn_rate)
            assert np.diff(timed.t).max(initial=0) <= period
            assert_allclose(timed.q[[0, -1]], getattr(path, "samples", path)[[0, -1]], atol=1e-7)


@each_shared()
@sweep
def test_limits_hold_on_the_controllers_quintics_on_vendors_arms(name):
    assert_random_paths_keep_random_limits(shared_arm(name), sum(name.encode()))


@pytest.mark.parametrize("dof", [1, 3, 6, 9])
def test_limits_hold_on_the_controllers_quintics_on_random_chains(dof):
    assert_random_paths_keep_random_limits(random_arm(dof, dof), dof)


def test_a_slow_tool_keeps_its_cap_while_the_joints_turn_it_fast():
    random = np.random.default_rng(0)
    arm = UR.with_limits(max_velocity=3, max_acceleration=20)
    for q in random_states(UR, many(300)):
        steps = [rk.transform(random.normal(0, 0.003, 3), random.normal(0, 0.3, 3)) for _ in "ab"]
        if path := rk.solve_path(arm, rk.forward_kinematics(arm, q) @ steps, start=q):
            timed = rk.time_path(arm, path, max_tool_speed=0.004, max_tool_turn_rate=4)
            assert_within_limits(arm, timed.t, timed.q, timed.qd, timed.qdd, 0.004, 4)


def test_a_controller_that_drops_the_accelerations_follows_the_same_curve():
    timed = rk.time_path(UR, [Q, Q + 0.3, Q - 0.1])
    t = np.linspace(0, timed.duration, 999)
    assert_allclose(rk.Trajectory.through(timed.t, timed.q, timed.qd).at(t), timed.at(t), atol=1e-8)


@pytest.mark.parametrize("jerk", [np.inf, 20.0])
@pytest.mark.parametrize("period", [0.02, 1.0])
def test_a_fast_circle_is_not_cut(jerk, period):
    arm = rk.load("planar2").with_limits(max_velocity=5, max_acceleration=50, max_jerk=jerk)
    angles = np.linspace(0, 6, 600)
    circle = 0.3 * np.column_stack([np.cos(angles), np.sin(angles)])
    timed = rk.time_path(arm, circle, period=period, **FREE)
    q = followed(timed.t, timed.q, timed.qd, timed.qdd)[0]
    assert np.abs(np.linalg.norm(q, axis=1) - 0.3).max() < 1e-4 * np.sqrt(2)
    assert cKDTree(q).query(circle)[0].max() < 0.01  # and it goes all the way round


@pytest.mark.parametrize(
    ("distance", "jerk", "best"),
    [
        (3, 100, 3 + 1 / 4 + 4 / 100),
        (3, 10, 3 + 2 / 10**0.5),
        (0.05, 10, (32 * 0.05 / 10) ** (1 / 3)),
    ],
)
def test_a_line_with_a_jerk_limit_is_the_best_s_curve(distance, jerk, best):
    arm = UR.with_limits(max_velocity=1, max_acceleration=4, max_jerk=jerk)
    timed = rk.time_path(arm, [Q, Q + [distance, 0, 0, 0, 0, 0]], **FREE)
    assert best - 1e-9 < timed.duration < best + 6e-4  # Its phases last whole 0.1 ms.


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rk.time_path(UR, Q), "list of one or more"),
        (lambda: rk.time_path(UR, [Q, Q + 7]), "its limits are"),
        (lambda: rk.time_path(UR, [Q, Q + 1], speed_scale=2), "at most 1"),
        (lambda: rk.time_path(UR, [Q, Q + 1], max_acceleration=0), "above 0"),
        (lambda: rk.time_path(UR, [Q, Q + 1], period=1e-9), "longer period"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(rk.KinematicsError, match=words):
        call()
