"""Blended corners, S-curves, effort limits, and stopping along a trajectory."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import cKDTree
from support.arms import many, random_states
from support.planning import Referee, benchmark_model, problems, timed_millimetres, urdf_of
from support.quintics import assert_within_limits, followed

import robot_kinematics as rk
from robot_kinematics.planning.request import tilts_between
from robot_kinematics.trajectories.playback import Playback

UR = rk.load("ur5e")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
FREE = {"max_tool_speed": np.inf, "max_tool_turn_rate": np.inf}


def planned(arm, q, **fields):
    return dataclasses.replace(rk.plan(arm, q[0], q[0]), q=np.array(q), **fields)


def motion(timed):
    return followed(timed.t, timed.q, timed.qd, timed.qdd)


def random_limits(random, jerk):
    velocity, acceleration, jerks = 10 ** random.uniform((-0.3, 0, 1), (0.5, 1.4, 3.7), (6, 3)).T
    jerks = jerks if jerk else np.inf
    return UR.with_limits(max_velocity=velocity, max_acceleration=acceleration, max_jerk=jerks)


@pytest.mark.parametrize("jerk", [False, True])
def test_blends_keep_every_limit(jerk):
    random = np.random.default_rng(0)
    for _ in range(many(60)):
        arm, count = random_limits(random, jerk), random.integers(2, 7)
        steps = random.normal(size=(count, 6)) * 10 ** random.uniform(-3, 0, (count, 1))
        q = (Q + steps.cumsum(0)).clip(arm.lower, arm.upper)
        speed, turn_rate = 10 ** random.uniform((-0.7, 0), (1, 1.3))
        timed = rk.time_path(
            arm, planned(arm, q), max_tool_speed=speed, max_tool_turn_rate=turn_rate
        )
        assert_within_limits(arm, timed.t, timed.q, timed.qd, timed.qdd, speed, turn_rate)
        assert_allclose(timed.q[[0, -1]], q[[0, -1]], atol=1e-12)
        assert np.diff(timed.t).max() <= 0.02


@pytest.mark.parametrize("jerk", [np.inf, 40.0])
def test_a_free_corner_is_taken_without_stopping(jerk):
    arm, q = UR.with_limits(max_jerk=jerk), [Q, Q + [1, 0, 0, 0, 0, 0], Q + [1.5, 0, -1, 0, 0, 0]]
    blended, stopping = (rk.time_path(arm, path, **FREE) for path in (planned(arm, q), q))
    middle = np.linspace(0.3, 0.7) * blended.duration
    assert np.linalg.norm(blended.at(middle)[1], axis=1).min() > 0.5
    assert blended.duration < 0.9 * stopping.duration


@pytest.mark.parametrize("jerk", [np.inf, 40.0])
@pytest.mark.parametrize("gap", [0.0, 1e-3])
def test_a_blend_keeps_the_margin_to_a_post_inside_its_corner(jerk, gap):
    pytest.importorskip("coal")
    arm = rk.load("planar2").with_limits(max_jerk=jerk)
    q = np.array([[-1.2, 0.3], [-0.5, 2.0], [1.2, 0.3]])  # The elbow bends to pass the post.
    bare, centre = rk.load_collision_model(None, arm), rk.forward_kinematics(arm, [0.45, 0])[:3, 3]
    fits, too_large = 0.0, arm.length
    for _ in range(20):
        radius = (fits + too_large) / 2
        tried = bare.with_changes(
            add={"post": {"shape": "sphere", "radius": radius, "xyz": centre}}
        )
        if tried.is_clear(q[:-1], q[1:], 0.01 + gap).all():
            cell, fits = tried, radius
        else:
            too_large = radius
    assert cell.in_collision(rk.time_path(arm, planned(arm, q), **FREE).q, 0.01).any()
    timed = rk.time_path(arm, planned(arm, q, collisions=cell, collision_margin=0.01), **FREE)
    assert not cell.in_collision(motion(timed)[0], 0.01).any()


def test_a_blend_keeps_the_tool_upright():
    q = [Q, Q + [0, 0.5, -0.5, 0, 0, 0], Q + [0, 0.5, -0.5, 0, 0, 0] + [1, 0, 0.4, -0.4, 0, 0]]
    timed = rk.time_path(UR, planned(UR, q, upright=0.01), **FREE)
    assert tilts_between(UR, Q, motion(timed)[0]).max() < 0.01
    assert np.abs(timed.q - q[1]).max(1).min() > 0.01


@pytest.mark.parametrize("name", ["panda", "ur5"])
def test_pinocchio_finds_no_contact_on_timed_plans(name):
    model = benchmark_model(name)
    referee = Referee(urdf_of(name), model)
    for number, problem in enumerate(problems(name)[3::100]):
        arm = model.arm.with_limits(max_jerk=(np.inf, 100)[number % 2])
        cell = model.with_obstacles(problem.obstacles)
        timed = rk.time_path(
            arm, rk.plan(arm, problem.start, problem.goal, collisions=cell), **FREE
        )
        assert not referee.among(problem.obstacles).contacts(timed_millimetres(arm, timed))


def test_one_joint_takes_ruckigs_time():
    ruckig, random = pytest.importorskip("ruckig"), np.random.default_rng(0)
    for distance, *limits in 10 ** random.uniform((-2, -0.5, 0, 1), (0.6, 0.5, 1.4, 4), (100, 4)):
        given, theirs = ruckig.InputParameter(1), ruckig.Trajectory(1)
        named = dict(zip(("max_velocity", "max_acceleration", "max_jerk"), limits))
        for name, value in {**named, "current_position": 0, "target_position": distance}.items():
            setattr(given, name, [value])
        ruckig.Ruckig(1).calculate(given, theirs)
        arm = UR.with_limits(**named)
        timed = rk.time_path(arm, [Q, Q + [distance, 0, 0, 0, 0, 0]], **FREE)
        assert -1e-9 < timed.duration - theirs.duration < 6e-4  # Phases last whole 0.1 ms.
        assert_within_limits(arm, timed.t, timed.q, timed.qd, timed.qdd, np.inf, np.inf)


@pytest.mark.parametrize("jerk", [np.inf, 500.0])
def test_efforts_are_kept_on_request(jerk):
    arm = UR.with_limits(max_acceleration=100, max_jerk=jerk).with_payload(4.0)
    limit = np.array([60, 130, 80, 20, 20, 20])
    for seed in range(many(12)):
        q = random_states(arm, 2 + seed % 3, seed) / 2
        free, kept = (
            rk.time_path(arm, planned(arm, q), max_effort=x, **FREE) for x in (False, limit)
        )
        assert (
            np.abs(rk.inverse_dynamics(arm, *motion(kept)[:3], rotor_inertia=True)) <= limit
        ).all()
        # Slowing the whole motion by k divides all but the weight by k², which is the plain way.
        weight = rk.gravity_torques(arm, free.q)
        extra = rk.inverse_dynamics(arm, free.q, free.qd, free.qdd, rotor_inertia=True) - weight
        slowed = max(np.max(np.abs(extra) / (limit - np.sign(extra) * weight)), 1) ** 0.5
        assert kept.duration < 1.1 * slowed * free.duration


def test_what_cannot_be_timed_is_refused():
    with pytest.raises(rk.KinematicsError, match=r"shoulder_lift_joint needs .* just to hold"):
        rk.time_path(UR, [Q, Q + 0.1], max_effort=5)
    with pytest.raises(rk.KinematicsError, match="planning has failed"):
        rk.time_path(UR, rk.plan(UR, Q, rk.transform((5, 0, 0))))


@pytest.mark.parametrize("jerk", [False, True])
@pytest.mark.parametrize("period", [0.002, 0.01])
def test_a_stop_from_anywhere_stays_on_the_path_and_within_the_limits(jerk, period):
    random = np.random.default_rng(1)
    for _ in range(many(25)):
        arm = random_limits(random, jerk)
        path = planned(arm, Q + random.normal(0, 0.4, (4, 6)).cumsum(0).clip(-1.4, 1.4))
        timed = rk.time_path(
            arm, path, max_tool_speed=random.choice([0.3, 9]), max_tool_turn_rate=9
        )
        playback, when = (
            Playback(timed, period, arm.max_acceleration, arm.max_jerk),
            random.random(),
        )
        q = [timed.q[0]] * 3
        while playback.time < when * timed.duration:
            q.append(playback.step(True))
        count = len(q)
        while not playback.stopped:
            q.append(playback.step(False))
        q = np.array(q + q[-1:] * 3)
        for order, limit in enumerate((arm.max_velocity, arm.max_acceleration, arm.max_jerk), 1):
            assert (np.abs(np.diff(q, order, axis=0)) <= 1.001 * limit * period**order).all()
        curve = timed.at(np.linspace(0, timed.duration, 20_000))[0]
        assert cKDTree(curve).query(q[count:])[0].max() < 2e-3
        # No joint needs longer than v / a + 2 a / j by itself. Keeping to a curve may double that.
        speed = np.abs(np.diff(q[count - 1 :], axis=0)).max(0) / period
        alone = (speed / arm.max_acceleration).max() + 2 * (
            arm.max_acceleration / arm.max_jerk
        ).max()
        assert (len(q) - count - 3) * period < 2.5 * alone + 4 * period
