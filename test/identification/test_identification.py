"""Identification with MuJoCo as the arm, and the data that must be refused."""

import functools

import numpy as np
import pytest
from support.arms import random_arm, random_states
from support.recordings import CENTRE, MASS, START, computed, drives, loaded, simulated

import robot_kinematics as rk
from robot_kinematics.identification.inertias import to_matrix

UR = rk.load("ur5e")


@functools.cache
def plan(name):
    return rk.propose_trajectory(rk.load(name), START[name], 40, period=0.002)


@functools.cache
def from_mujoco(name):
    return simulated(loaded(rk.load(name)), plan(name))


def held(poses, arm=None):
    return computed(arm or loaded(UR), None, poses, 0 * poses, 0 * poses)


@pytest.mark.parametrize("name", START)
def test_a_payload_is_found_through_noise_and_friction(name):
    result = rk.identify(rk.load(name), from_mujoco(name))
    payload = result.parameters["payload"]
    assert payload["mass"] == pytest.approx(MASS, rel=0.02)
    assert np.linalg.norm(np.subtract(payload["centre"], CENTRE)) < 0.003
    assert (result.error_after < 0.2 * result.error_before).all()
    assert "drives" not in result.parameters


@pytest.mark.parametrize("name", START)
def test_the_full_fit_is_possible_and_predicts_other_motion(name):
    arm = rk.load(name)
    result = rk.identify(arm, from_mujoco(name), "full")
    coulomb, viscous, rotors = drives(arm)
    true = loaded(arm).with_friction(coulomb, viscous).with_rotor_inertia(rotors)
    states = random_states(arm, 200), *np.random.default_rng(0).uniform(-1, 1, (2, 200, arm.dof))
    expected, found = (
        rk.inverse_dynamics(a, *states, friction=True, rotor_inertia=True)
        for a in (true, result.arm)
    )
    assert ((found - expected).std(axis=0) < 0.05 * expected.std(axis=0)).all()
    for row in result.arm.inertial_parameters:
        assert np.linalg.eigvalsh(to_matrix(row)).min() > -1e-12
    # Nothing in any recording shows the first body's mass.
    assert result.arm.inertial_parameters[0, 0] == pytest.approx(arm.inertial_parameters[0, 0], 0.1)


@pytest.mark.parametrize("glitch", [1e3, 9e11])
def test_one_false_reported_speed_changes_nothing(glitch):
    recording = computed(loaded(UR), *plan("ur5e"))
    recording = recording._replace(qd=recording.qd.copy())
    recording.qd[5020, 1] = glitch
    mass = rk.identify(UR, recording).parameters["payload"]["mass"]
    assert mass == pytest.approx(MASS, rel=0.002)


def test_friction_is_found_beside_a_payload():
    result = rk.identify(UR, from_mujoco("ur5e"), ["payload", "friction"])
    found = [[joint.friction, joint.damping] for joint in result.arm.joints]
    np.testing.assert_allclose(np.transpose(found), drives(UR)[:2], rtol=0.05)


@pytest.mark.parametrize("arm", [random_arm(1), random_arm(2, dof=3), rk.load("scara")], ids=str)
def test_gravity_on_skew_and_sliding_arms(arm):
    true, states = arm.with_payload(1.0, (0.05, 0, 0.02)), random_states(arm, 60)
    result = rk.identify(arm, computed(true, None, states, 0 * states, 0 * states, 0.01), "gravity")
    others = random_states(arm, 50, seed=1)
    errors = rk.gravity_torques(result.arm, others) - rk.gravity_torques(true, others)
    assert np.abs(errors).max() < 0.1


def test_a_urdf_without_masses_gets_them():
    bare, others = UR.with_inertial_parameters(np.zeros((6, 10))), random_states(UR, 50, seed=1)
    fitted = rk.identify(bare, held(random_states(UR, 100), UR), "gravity").arm
    expected = rk.gravity_torques(UR, others)
    np.testing.assert_allclose(rk.gravity_torques(fitted, others), expected, atol=0.1)


def test_the_stated_uncertainty_is_honest():
    poses, scores = rk.propose_poses(UR, START["ur5e"], 30), []
    for seed in range(20):
        recording = computed(loaded(UR), None, poses, 0 * poses, 0 * poses, 0.1, seed)
        found = rk.identify(UR, recording).parameters["payload"]
        errors = np.subtract([found["mass"], *found["centre"]], [MASS, *CENTRE])
        scores.append(errors / [found["mass_sd"], *found["centre_sd"]])
    assert 0.5 < np.std(scores) < 1.3


def test_bumps_gaps_wraps_and_jitter_do_no_harm():
    motion = plan("ur5e")
    t, q, tau, qd = computed(loaded(UR), *motion)
    tau[3000:3500, 1:3] += 30
    tau[::97] = np.nan
    wrapped = (q + np.pi) % (2 * np.pi) - np.pi
    rows = np.random.default_rng(0).permutation(np.r_[0:9000, 9800 : len(t), 0:50])[:15000]
    recording = rk.Recording(t[rows] + 1.7e9, wrapped[rows], tau[rows], 0 * qd[rows])
    assert rk.identify(UR, recording).parameters["payload"]["mass"] == pytest.approx(
        MASS, rel=0.005
    )


def test_stops_with_stiction_between_moves():
    poses, t = rk.propose_poses(UR, START["ur5e"], 12), np.arange(0, 44, 0.01)
    leg, phase = (t // 4).astype(int), np.minimum(t % 4 / 2.5, 1)[:, None] * 2 * np.pi
    way, rate = np.diff(poses, axis=0)[leg], 2 * np.pi / 2.5
    q = poses[leg] + way * (phase - np.sin(phase)) / (2 * np.pi)
    qd, qdd = way * (1 - np.cos(phase)) / 2.5, way * np.sin(phase) * rate / 2.5
    recording = computed(loaded(UR), t, q, qd, qdd)
    recording.tau[:] += np.sign(way) * drives(UR)[0] * np.where(qd == 0, 0.7, 1)
    assert rk.identify(UR, recording).parameters["payload"]["mass"] == pytest.approx(MASS, rel=0.01)


@pytest.mark.parametrize(
    ("fit", "words"),
    [("payload", "more poses across"), ("friction", "both ways.* of elbow_joint\\.")],
)
def test_missing_motion_is_named(fit, words):
    t, q, qd, qdd = (array.copy() for array in plan("ur5e"))
    still = [2] if fit == "friction" else slice(1, 6)
    q[:, still], qd[:, still], qdd[:, still] = q[0, still], 0, 0
    with pytest.raises(rk.KinematicsError, match=f"cannot determine {fit}.*{words}"):
        rk.identify(UR, computed(loaded(UR), t, q, qd, qdd), fit)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r: r._replace(tau=r.tau / 11), "motor currents"),
        (lambda r: r._replace(tau=-r.tau), "opposite sign"),
        (lambda r: r._replace(tau=0 * r.tau), "no efforts"),
        (lambda r: r._replace(t=r.t * 1000), "in seconds"),
        (lambda r: r._replace(t=None), "column named time"),
        (lambda r: r._replace(q=np.degrees(r.q)), "radians"),
        (lambda r: r._replace(q=r.q[:-1]), "one row"),
        (lambda r: rk.Recording(*(field[:200] for field in r)), "too short"),
    ],
)
def test_data_that_is_not_what_it_claims_is_refused(change, words):
    with pytest.raises(rk.KinematicsError, match=words):
        rk.identify(UR, change(computed(loaded(UR), *plan("ur5e"))))


def test_an_arm_lighter_than_its_model_has_no_payload():
    with pytest.raises(rk.KinematicsError, match=r"1\.5 kg lighter"):
        rk.identify(loaded(UR), held(random_states(UR, 40), UR))


def test_proposals_keep_every_limit_and_clear_the_floor():
    pytest.importorskip("coal")
    arm, start = rk.load("panda").with_limits(max_acceleration=1.0, max_jerk=3.0), START["panda"]
    collisions = rk.load_collision_model(None, arm, obstacles={"floor": 0.0})
    t, q, qd, qdd = rk.propose_trajectory(arm, start, 20, collisions=collisions)
    np.testing.assert_allclose(q[[0, -1]], [start, start], atol=1e-12)
    np.testing.assert_allclose(np.gradient(q, t, axis=0), qd, atol=1e-3)
    np.testing.assert_allclose(np.gradient(qd, t, axis=0), qdd, atol=1e-3)
    assert not qd[[0, -1]].any() and (np.abs(qd) <= 0.3 * arm.max_velocity).all()
    assert np.abs(qdd).max() <= 1 and np.abs(np.diff(qdd, axis=0)).max() <= 3 * t[1]
    poses = np.vstack([start, rk.propose_poses(arm, start, 8, collisions=collisions)])
    for states in (q, np.linspace(poses[:-1], poses[1:], 200)):
        assert (arm.lower < states).all() and (states < arm.upper).all()
        assert not collisions.in_collision(states, 0.02).any()


def test_proposed_poses_beat_random_ones():
    def doubt(poses):
        payload = rk.identify(UR, held(poses)).parameters["payload"]
        return payload["mass_sd"]

    random = START["ur5e"] + np.random.default_rng(0).uniform(-1.5, 1.5, (5, 20, 6))
    assert doubt(rk.propose_poses(UR, START["ur5e"])) < np.median([doubt(p) for p in random])
