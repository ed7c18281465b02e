"""Admittance, with MuJoCo as the world and a sensor with noise, bias and 10 ms of delay."""

import numpy as np
import pytest
from support.contact_world import DOWN, TIP, UR, World, hole, table

import robot_kinematics as rk
from robot_kinematics import ForceStatus

PRESS = (0, 0, 10)


def compliant(period=0.002, **settings):
    return rk.AdmittanceController(UR, period, sensor_frame="ft_sensor", **settings)


def faults(steps):
    return {step.status for step in steps if isinstance(step.status, ForceStatus)}


def peak(world):
    return np.linalg.norm(world.forces, axis=1).max()


def ideal(controller, wrench, seconds, q=DOWN, **more):
    """The steps on an arm that does just as it is told, under `wrench(t)` at the tip."""
    steps = []
    for t in np.arange(0, seconds, controller.period):
        at_tip = wrench(t) if callable(wrench) else wrench
        steps.append(controller.step(steps[-1].q if steps else q, at_tip, **more))
    return steps


@pytest.mark.parametrize(("tilt", "damping"), [(5, None), (-5, None), (10, 500)])
def test_it_holds_10_newtons_within_1_while_wiping_a_tilted_table(tilt, damping):
    """A circle at 5 cm/s, begun at full speed straight along the slope. The table is 10 N/mm."""
    world, wiper = World(table(tilt=np.radians(tilt))), compliant(force=PRESS, damping=damping)
    world.run(1.5, wiper.step)
    start, path = world.now, []

    def wipe(q, wrench):
        path.append(world.tip)
        angle = world.now - start
        return wiper.step(q, wrench, 0.05 * np.array([np.cos(angle), np.sin(angle), 0, 0, 0, 0]))

    assert not faults(world.run(2 * np.pi, wipe))
    assert np.sqrt(np.mean((world.forces[:, 2] - 10) ** 2)) < 1.0
    np.testing.assert_allclose(np.ptp(path, axis=0)[:2], 0.1, atol=2e-3)


@pytest.mark.parametrize("angle", [0.0, 2.0])
def test_a_peg_enters_a_hole_with_half_a_millimetre_of_play_from_2_mm_off(angle):
    offset, depths = 0.002 * np.array([np.cos(angle), np.sin(angle)]), {}
    for axes in (["x", "y", "z"], ["z"]):
        world, pusher = World(hole(offset), peg=True), compliant(force=PRESS, axes=axes)
        assert not faults(world.run(3.2, pusher.step))
        assert peak(world) < 20
        depths[len(axes)] = TIP[2] - 0.005 - world.tip[2]
    assert depths[3] > 0.02
    assert depths[1] < 0.002  # An arm that does not yield sideways stays on the chamfer.


def test_a_hand_guides_it_and_it_stops_when_let_go():
    world, guided = World(), compliant()
    world.push = np.array([6.0, -8.0, 0.0])
    steps = world.run(1.0, guided.step)
    np.testing.assert_allclose(
        rk.frame_twist(UR, world.q, steps[-1].qd), [0.06, -0.08, 0, 0, 0, 0], atol=5e-3
    )
    world.push, released = np.zeros(3), world.tip
    steps += world.run(1.5, guided.step)
    assert np.linalg.norm(world.tip - released) < 0.03
    assert not faults(steps) and not steps[-1].qd.any()


def test_a_guided_tool_does_not_bounce_off_a_table():
    world = World(table(gap=0.02))
    world.push = np.array([0, 0, -10.0])
    assert not faults(world.run(2.5, compliant().step))
    np.testing.assert_allclose(world.forces[-250:, 2], 10, atol=2.5)


def test_the_command_answers_a_wrench_in_the_same_cycle():
    guided = compliant()
    assert not ideal(guided, np.zeros(6), 0.1)[-1].qd.any()
    step = guided.step(DOWN, [0, 0, -10, 0, 0, 0])
    assert rk.frame_twist(UR, DOWN, step.qd)[2] > 0


@pytest.mark.parametrize("period", [0.001, 0.01, 0.04])
def test_each_axis_has_its_own_mass_damping_and_stiffness(period):
    """Against the step response of a mass on a spring, in the base's axes."""
    stiffness = [200, 400, 800, 10, 10, 10]
    spring = rk.AdmittanceController(
        UR, period, frame=UR.base, mass=20, damping=200, stiffness=stiffness, axes=["x", "y"]
    )
    R = rk.forward_kinematics(UR, DOWN)[:3, :3]
    steps = ideal(spring, np.r_[np.array([6, 6, 6]) @ R, 0, 0, 0], 6.0)
    shifts = rk.forward_kinematics(UR, [step.q for step in steps])[:, :3, 3] - TIP
    np.testing.assert_allclose(shifts[-1], [0.03, 0.015, 0], atol=2e-4)
    slow, fast = np.roots([20, 200, 200])[::-1]
    expected = 0.03 * (1 + (fast * np.exp(slow) - slow * np.exp(fast)) / (slow - fast))
    assert shifts[round(1 / period), 0] == pytest.approx(expected, rel=0.05)
    rest = ideal(spring, np.zeros(6), 12.0, steps[-1].q)[-1]
    assert not rest.qd.any() and np.abs(rest.q - DOWN).max() < 1e-3


def test_the_frame_is_the_point_that_a_force_does_not_turn():
    for frame, turns in (("ft_sensor", False), (None, True)):
        q = ideal(compliant(frame=frame), [10, 0, 0, 0, 0, 0], 0.5)[-1].q
        first, last = rk.forward_kinematics(UR, [DOWN, q])[:, :3, :3]
        assert (np.abs(first - last).max() > 1e-3) == turns


def test_it_goes_to_a_pose_in_rigid_and_sprung_axes():
    spring = compliant(0.01, axes=["x", "z"], stiffness=1000)
    target, q = rk.forward_kinematics(UR, DOWN + 0.05), DOWN
    for _ in range(600):
        q = spring.step_to_pose(q, np.zeros(6), target).q
    np.testing.assert_allclose(rk.forward_kinematics(UR, q), target, atol=1e-4)


@pytest.mark.parametrize("name", ["ur5e", "panda", "scara", "planar2"])
def test_no_wrench_takes_it_past_a_limit(name):
    arm = rk.load(name)
    guided, random = rk.AdmittanceController(arm, 0.01), np.random.default_rng(0)
    wrenches = random.normal(0, 1, (6, 6)) * (300, 300, 300, 10, 10, 10)
    q = np.clip(np.full(arm.dof, 0.6), arm.lower + 0.05, arm.upper - 0.05)
    steps = ideal(guided, lambda t: wrenches[int(t / 3)], 18, q)
    path, speeds = (np.array([step[k] for step in steps]) for k in (0, 1))
    assert np.ptp(path, axis=0).max() > 0.3
    assert ((path >= arm.lower) & (path <= arm.upper)).all()
    assert (np.abs(speeds) <= 1.001 * guided.controller.max_velocity).all()


@pytest.mark.parametrize(
    "push",
    [
        lambda t: min(t * 400, 40),
        lambda t: min(t * 100, 80),
        lambda t: 30 * np.sin(min(t * 10, np.pi / 2)) ** 2,
        lambda t: 6 + np.clip(200 * (t - 1), 0, 60),
        lambda t: 25 * np.sin(2 * np.pi * t),
        lambda t: 15 * np.sin(3 * np.pi * t),
        lambda t: 20 * np.sign(np.sin(np.pi * t)),
    ],
)
def test_a_lively_hand_is_no_fault(push):
    guided = rk.AdmittanceController(UR, 0.002)
    assert not faults(ideal(guided, lambda t: [push(t), 0, 0, 0, 0, 0], 5.0))


@pytest.mark.parametrize(
    ("reading", "status"),
    [(None, ForceStatus.NO_READING), ([np.nan] * 6, ForceStatus.NOT_FINITE)],
)
@pytest.mark.parametrize("force", [None, PRESS])
def test_no_reading_brakes_and_a_held_force_does_not_resume(reading, status, force):
    controller, push = compliant(force=force), [0, 0, 10, 0, 0, 0]
    moving = ideal(controller, push, 0.5)[-1]
    last = ideal(controller, reading, 0.3, moving.q)[-1]
    assert moving.qd.any() and not last.qd.any()
    assert last.status is status and status.value in last.message
    assert ideal(controller, push, 0.1, last.q)[-1].qd.any() == (force is None)


@pytest.mark.parametrize(
    ("falsify", "status", "most"),
    [
        (lambda reading: -reading, ForceStatus.WRONG_SIGN, 30),
        (lambda reading: reading[[1, 2, 0, 4, 5, 3]], ForceStatus.OVERLOAD, 70),
    ],
)
def test_a_miswired_sensor_does_not_press_on(falsify, status, most):
    world = World(table())
    world.rewire(falsify)
    steps = world.run(2.0, compliant(force=PRESS).step)
    assert faults(steps) == {status} and not steps[-1].qd.any()
    assert peak(world) < most


@pytest.mark.parametrize(
    ("settings", "stiffness", "push"),
    [({"force": PRESS, "damping": 400}, 4e4, 0.0), ({"damping": 100}, 1e4, -10.0)],
)
def test_a_contact_that_rings_is_braked_and_named(settings, stiffness, push):
    world = World(table(stiffness=stiffness))
    world.push = np.array([0, 0, push])
    steps = world.run(3.5, compliant(**settings).step)
    assert faults(steps) == {ForceStatus.RINGING} and not steps[-1].qd.any()


def test_a_held_force_seeks_a_surface_only_so_far():
    last = ideal(compliant(0.01, force=(0, 0, 100)), np.zeros(6), 8.0)[-1]
    assert last.status is ForceStatus.NO_CONTACT
    assert TIP[2] - rk.forward_kinematics(UR, last.q)[2, 3] == pytest.approx(0.1, abs=2e-3)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"damping": 0}, "damping"),
        ({"mass": [1, 2, 3]}, "six"),
        ({"stiffness": -1}, "negative"),
        ({"stiffness": np.nan}, "finite"),
        ({"axes": ["w"]}, "axis"),
        ({"axes": ["x"], "force": PRESS}, "add that to axes"),
        ({"force": 10}, "3 numbers"),
        ({"frame": "hand"}, "unknown frame"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(rk.KinematicsError, match=words):
        compliant(**settings)
