"""The contact wrench, and a sensor's faults, with MuJoCo as the world."""

import numpy as np
import pytest
from support.contact_world import BIAS, CENTRE, DOWN, MASS, UR, World, table

import robot_kinematics as rk
from robot_kinematics import ForceStatus


def held(world, q, seconds=0.2):
    """The mean raw reading in a pose."""
    world.place(q)
    return np.mean([world.advance() for _ in range(round(seconds / world.period))][20:], axis=0)


def jogged(world, twist, seconds):
    """Each fault of the sensor on the way, with its first time."""
    controller, found, start = rk.TwistController(UR, world.period), {}, world.now

    def law(q, wrench):
        found.setdefault(world.sensor.fault(world.now), world.now - start)
        return controller.step(q, twist)

    world.run(seconds, law)
    return {fault: time for fault, time in found.items() if fault}


def test_an_untouched_2_kg_tool_reads_under_half_a_newton_in_any_pose_and_does_not_drift(tmp_path):
    world, random = World(), np.random.default_rng(0)
    poses = rk.propose_poses(UR, DOWN, 6)
    fit = rk.identify_sensor(UR, poses, [held(world, q) for q in poses], "ft_sensor")
    assert fit.mass == pytest.approx(MASS, abs=0.005)
    np.testing.assert_allclose(fit.centre, CENTRE, atol=2e-4)
    np.testing.assert_allclose(fit.bias, BIAS, atol=0.05)
    fit.save(tmp_path / "sensor.yaml")
    world.sensor = rk.ForceSensor.from_file(UR, tmp_path / "sensor.yaml")
    world.run(0.5)
    for q in random.uniform(-3, 3, (12, 6)):
        held(world, q, 0.06)
        guided, forces = rk.AdmittanceController(UR, world.period, "ft_sensor"), []
        world.sensor.timeout = 1.0
        steps = world.run(0.3, lambda q, w: forces.append(w[:3]) or guided.step(q, w))  # noqa: B023
        assert np.sqrt(np.square(forces).sum(axis=1).mean()) < 0.25
        assert np.quantile(np.linalg.norm(forces, axis=1), 0.99) < 0.5
        assert not np.any([step.qd for step in steps])


def test_a_reading_in_any_frame_gives_the_same_contact():
    world = World()
    world.push, T = np.array([4.0, -3.0, 8.0]), rk.forward_kinematics(UR, DOWN, "ft_sensor")
    world.run(0.2)
    force = world.push @ T[:3, :3]
    expected = np.r_[force, np.cross((0, 0, 0.15), force)]
    raw = held(world, DOWN)
    for frame in ("ft_sensor", "tool0", "forearm_link", UR.base):
        T_base_frame = rk.forward_kinematics(UR, DOWN, frame)
        X = np.linalg.inv(T_base_frame) @ T
        f = X[:3, :3] @ raw[:3]
        given = np.r_[f, X[:3, :3] @ raw[3:] + np.cross(X[:3, 3], f)]
        world.sensor.take(DOWN, given, world.now, T_base_frame)
        np.testing.assert_allclose(world.sensor.read(world.now), expected, atol=0.08)


def frozen():
    first = []
    return lambda reading: first[0] if first else first.append(reading)


@pytest.mark.parametrize(
    ("falsify", "status"),
    [
        (lambda reading: None, ForceStatus.NO_READING),
        (lambda reading: reading * [1, 1, np.nan, 1, 1, 1], ForceStatus.NOT_FINITE),
        (lambda reading: reading + np.inf, ForceStatus.NOT_FINITE),
        (lambda reading: 0 * reading, ForceStatus.FROZEN),
        (frozen(), ForceStatus.FROZEN),
    ],
)
def test_a_dead_sensor_is_named_within_its_timeout(falsify, status):
    world = World()
    world.falsify = falsify
    found = jogged(world, np.zeros(6), 0.3)
    assert list(found) == [status] and found[status] < 0.11
    assert world.sensor.read(world.now) is None
    with pytest.raises(rk.KinematicsError, match="cannot tare"):
        world.sensor.tare(world.now)


@pytest.mark.parametrize("limits", [None, (40, 10)])
def test_a_saturated_sensor_is_named_whether_or_not_its_range_is_known(limits):
    world = World(table(gap=0.001))
    world.falsify = lambda reading: reading.clip(-40, 40)
    world.sensor = rk.ForceSensor(UR, "ft_sensor", MASS, CENTRE, BIAS, limits=limits)
    world.run(0.5)
    press = rk.AdmittanceController(UR, world.period, "ft_sensor", force=(0, 0, 100))
    steps = world.run(2.0, press.step)
    assert world.sensor.fault(world.now) is ForceStatus.SATURATED
    # It clips at 65 N, beside the weight and the bias, and 0.1 s more at 2 cm/s adds 20 N.
    assert not steps[-1].qd.any() and world.forces[:, 2].max() < 85


@pytest.mark.parametrize(
    ("falsify", "status"),
    [
        (lambda reading: -reading, ForceStatus.WRONG_SIGN),
        (
            lambda reading: reading[[1, 0, 2, 4, 3, 5]] * [1, -1, 1, 1, -1, 1],
            ForceStatus.WRONG_FRAME,
        ),
        (lambda reading: reading[[1, 2, 0, 4, 5, 3]], ForceStatus.WRONG_FRAME),
    ],
)
def test_a_wrong_sign_or_frame_shows_as_the_wrist_turns(falsify, status):
    world = World()
    world.rewire(falsify)
    found = jogged(world, [0, 0, 0, 0.4, 0, 0], 1.2)
    assert list(found) == [status] and found[status] < 1.0


@pytest.mark.parametrize("count", [1e-9, 0.25])
@pytest.mark.parametrize("repeats", [1, 5])
def test_a_coarse_or_slow_sensor_under_a_hand_is_no_fault(count, repeats):
    world, random, recent = World(), np.random.default_rng(1), []

    def falsify(reading):
        counts = count * np.repeat([1, 0.02], 3)
        recent.append(np.rint(reading / counts) * counts)
        return recent[(len(recent) - 1) // repeats * repeats]

    world.rewire(falsify)
    guided = rk.AdmittanceController(UR, world.period, "ft_sensor", frame="ft_sensor")
    for _ in range(8):
        world.push = random.normal(0, 6, 3)
        steps = world.run(0.7, guided.step)
        assert not any(isinstance(step.status, ForceStatus) for step in steps)


def test_an_unknown_tool_is_trusted_only_at_the_tilt_of_its_tare():
    world = World()
    world.sensor = rk.ForceSensor(UR, "ft_sensor")
    world.run(0.3)
    assert world.sensor.fault(world.now) is ForceStatus.NOT_TARED
    world.sensor.tare(world.now)
    assert not jogged(world, [0.05, 0, 0.05, 0, 0, 0.3], 0.5)
    assert list(jogged(world, [0, 0, 0, 0.2, 0, 0], 0.5)) == [ForceStatus.UNKNOWN_TOOL]


def test_a_stored_bias_that_has_drifted_needs_a_tare():
    world = World()
    world.sensor = rk.ForceSensor(UR, "ft_sensor", MASS, CENTRE, BIAS + (0, 3, 0, 0, 0, 0))
    world.run(1.0)
    assert world.sensor.fault(world.now) is ForceStatus.NOT_TARED
    world.push = np.array([0, 0, 8.0])
    world.run(0.1)
    with pytest.raises(rk.KinematicsError, match="changing"):
        world.sensor.tare(world.now)
