"""Dynamics against reference values, Pinocchio, Lagrange's equations and each other."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import each_shared, random_arm, random_states, random_urdf, reference, shared_arm

import robot_kinematics as rk


def assert_close(actual, expected, tolerance=1e-8):
    """Relative to the largest value."""
    assert np.shape(actual) == np.shape(expected)
    assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def motions(arm, count=11, seed=0):
    qd, qdd = np.random.default_rng(seed).uniform(-2, 2, (2, count, arm.dof))
    return random_states(arm, count, seed), qd, qdd


def times(matrices, vectors):
    return np.einsum("...ij,...j->...i", matrices, vectors)


@each_shared(lambda entry: entry["has_inertia"])
def test_reference_values(name):
    arm, known = shared_arm(name), reference(name)
    q, qd, qdd = known["q"], known["qd"], known["qdd"]
    for rows in (slice(None), *range(len(q))):
        assert_close(rk.gravity_torques(arm, q[rows]), known["gravity"][rows])
        assert_close(rk.mass_matrix(arm, q[rows]), known["mass_matrix"][rows])
        tau = rk.inverse_dynamics(arm, q[rows], qd[rows], qdd[rows])
        assert_close(tau, known["inverse_dynamics"][rows])
        assert_close(rk.forward_dynamics(arm, q[rows], qd[rows], tau), qdd[rows])
    bias = known["inverse_dynamics"] - times(known["mass_matrix"], qdd)
    assert_close(times(rk.coriolis_matrix(arm, q, qd), qd) + known["gravity"], bias)


@pytest.mark.parametrize(("seed", "dof"), [(0, 1), (1, 2), (2, 6), (3, 7), (4, 12)])
def test_random_chains_match_pinocchio(seed, dof):
    pin = pytest.importorskip("pinocchio")
    arm, model = random_arm(seed, dof), pin.buildModelFromXML(random_urdf(seed, dof))
    data, tip = model.createData(), model.getFrameId("tip")
    rotors = np.linspace(0.1, 0.5, dof)
    geared, heavy = arm.with_rotor_inertia(rotors), model.copy()
    heavy.armature = rotors
    T_world_base = model.frames[model.getFrameId("base")].placement
    to_base = np.kron(np.eye(2), T_world_base.rotation.T)
    level = arm.moving_mass * 9.81 * T_world_base.translation[2]
    for q, qd, qdd in zip(*motions(arm, 3, seed)):
        assert_close(rk.gravity_torques(arm, q), pin.computeGeneralizedGravity(model, data, q))
        assert_close(rk.inverse_dynamics(arm, q, qd, qdd), pin.rnea(model, data, q, qd, qdd))
        assert_close(rk.forward_dynamics(arm, q, qd, qdd), pin.aba(model, data, q, qd, qdd))
        assert_close(rk.mass_matrix(arm, q), pin.crba(model, data, q))
        C = pin.computeCoriolisMatrix(model, data, q, qd)
        assert_allclose(rk.coriolis_matrix(arm, q, qd), C, atol=1e-10)
        assert_close(rk.kinetic_energy(arm, q, qd), pin.computeKineticEnergy(model, data, q, qd))
        height = pin.computePotentialEnergy(model, data, q)
        assert_close(rk.potential_energy(arm, q) + level, height)
        pin.forwardKinematics(model, data, q, qd, np.zeros(dof))
        bias = pin.getFrameClassicalAcceleration(model, data, tip, pin.LOCAL_WORLD_ALIGNED).vector
        assert_allclose(rk.bias_acceleration(arm, q, qd), to_base @ bias, atol=1e-10)
        tau = rk.inverse_dynamics(geared, q, qd, qdd, rotor_inertia=True)
        assert_close(tau, pin.rnea(heavy, data, q, qd, qdd))
        assert_close(rk.forward_dynamics(geared, q, qd, tau, rotor_inertia=True), qdd)
        assert_close(rk.mass_matrix(geared, q, rotor_inertia=True), pin.crba(heavy, data, q))


def test_two_links_follow_lagranges_equations():
    """A vertical planar arm with point masses at the ends of its links."""
    l1, l2, m1, m2, g = 0.7, 0.4, 2.0, 1.5, 9.81
    joint = """<joint name="{0}" type="continuous"><parent link="{1}"/><child link="{0}"/>
        <origin xyz="{2} 0 0"/><axis xyz="0 -1 0"/></joint><link name="{0}"/>"""
    links = joint.format("upper", "base", 0) + joint.format("lower", "upper", l1)
    arm = rk.load(f'<robot name="two"><link name="base"/>{links}</robot>')
    arm = arm.with_payload(m1, (l1, 0, 0), frame="upper").with_payload(m2, (l2, 0, 0))
    for q, qd, _ in zip(*motions(arm)):
        c, h = m2 * l1 * l2 * np.cos(q[1]), m2 * l1 * l2 * np.sin(q[1])
        outer = m2 * l2**2
        M = [[(m1 + m2) * l1**2 + outer + 2 * c, outer + c], [outer + c, outer]]
        C = [[-h * qd[1], -h * qd.sum()], [h * qd[0], 0]]
        far = m2 * g * l2 * np.cos(q.sum())
        assert_close(rk.mass_matrix(arm, q), M, 1e-12)
        assert_close(rk.coriolis_matrix(arm, q, qd), C, 1e-12)
        assert_close(rk.gravity_torques(arm, q), [(m1 + m2) * g * l1 * np.cos(q[0]) + far, far])


@pytest.fixture(params=["random", "dobot_mg400"])
def arm(request):
    """A skew chain, and a parallelogram with mimic joints on and off its chain."""
    return random_arm(7) if request.param == "random" else shared_arm(request.param)


def rate_of(function, q, qd, step=1e-6):
    return (function(q + step * qd) - function(q - step * qd)) / (2 * step)


def test_rates_match_central_differences(arm):
    q, qd, _ = motions(arm)
    C = rk.coriolis_matrix(arm, q, qd)
    assert_close(C + C.swapaxes(1, 2), rate_of(lambda x: rk.mass_matrix(arm, x), q, qd), 1e-7)
    climb = rate_of(lambda x: rk.potential_energy(arm, x), q, qd)
    assert_close((rk.gravity_torques(arm, q) * qd).sum(1), climb, 1e-7)
    bias = times(rate_of(lambda x: rk.jacobian(arm, x), q, qd), qd)
    assert_close(rk.bias_acceleration(arm, q, qd), bias, 1e-7)
    R_tip_base = rk.forward_kinematics(arm, q)[:, :3, :3].swapaxes(1, 2)
    turned = rk.bias_acceleration(arm, q, qd, expressed_in=arm.tip)
    assert_close(turned, rk.reexpress_twist(bias, R_tip_base), 1e-7)


def test_kinetic_energy_is_the_mass_matrixs(arm):
    arm = arm.with_rotor_inertia(0.3)
    q, qd, _ = motions(arm)
    for rotors in (False, True):
        energy = 0.5 * (times(rk.mass_matrix(arm, q, rotors), qd) * qd).sum(1)
        assert_close(rk.kinetic_energy(arm, q, qd, rotors), energy)


def test_the_regressor_is_linear_in_any_parameters(arm):
    q, qd, qdd = motions(arm)
    other = arm.inertial_parameters + np.random.default_rng(0).uniform(0.1, 1, 10)
    changed = pickle.loads(pickle.dumps(arm.with_inertial_parameters(other)))
    assert_close(changed.inertial_parameters, other)
    Y = rk.regressor(arm, q, qd, qdd)
    assert_close(Y @ arm.inertial_parameters.ravel(), rk.inverse_dynamics(arm, q, qd, qdd))
    assert_close(Y @ other.ravel(), rk.inverse_dynamics(changed, q, qd, qdd))
    assert_close(rk.regressor(arm, q[0], qd[0], qdd[0]), Y[0])


def test_the_weight_of_a_payload_is_an_external_wrench():
    arm = random_arm(3)
    q, qd, qdd = motions(arm)
    loaded = arm.with_payload(2.0, frame="side").with_payload(0.5)
    g = np.concatenate([arm.gravity_in_base, np.zeros(3)])
    weights, rest = {"side": 2.0 * g, "tip": 0.5 * g}, np.zeros(6)
    assert_close(rk.inverse_dynamics(arm, q, rest, rest, weights), rk.gravity_torques(loaded, q))
    tau = rk.inverse_dynamics(arm, q, qd, qdd, weights, "tip")
    assert_close(rk.forward_dynamics(arm, q, qd, tau, weights, "tip"), qdd)


def test_a_payload_matches_pinocchio():
    pin = pytest.importorskip("pinocchio")
    model = pin.buildModelFromXML(random_urdf(5))
    centre, tensor = np.array([0.1, -0.05, 0.2]), np.array([[4, 1, 0], [1, 5, -1], [0, -1, 6]]) / 99
    tip = model.frames[model.getFrameId("tip")]
    model.appendBodyToJoint(tip.parentJoint, pin.Inertia(1.5, centre, tensor), tip.placement)
    for inertia in (tensor, tensor[np.triu_indices(3)]):
        arm = random_arm(5).with_payload(1.5, centre, inertia)
        state = [values[0] for values in motions(arm)]
        assert_close(rk.inverse_dynamics(arm, *state), pin.rnea(model, model.createData(), *state))


def test_friction_counts_only_when_asked():
    rigid = random_arm(2)
    arm = rigid.with_friction(coulomb=2, viscous=np.arange(6), static=3, stribeck_velocity=0.4)
    q, qd, qdd = motions(arm, 50)
    qd[0], qd[1] = 0, 1e3
    friction = np.sign(qd) * (2 + np.exp(-((qd / 0.4) ** 2))) + np.arange(6) * qd
    assert_allclose(rk.friction_torques(arm, qd), friction, rtol=1e-12)
    q, qd, qdd, friction = q[2:], qd[2:], qdd[2:], friction[2:]
    tau = rk.inverse_dynamics(rigid, q, qd, qdd)
    assert_close(rk.inverse_dynamics(arm, q, qd, qdd), tau)
    assert_close(rk.inverse_dynamics(arm, q, qd, qdd, friction=True), tau + friction)
    assert_close(rk.forward_dynamics(arm, q, qd, tau + friction, friction=True), qdd)


def test_a_mimic_joints_friction_reaches_its_leader():
    arm = rk.load("""<robot name="geared"><link name="a"/><link name="b"/><link name="c"/>
        <joint name="leader" type="continuous"><parent link="a"/><child link="b"/>
          <dynamics damping="1" friction="0.5"/></joint>
        <joint name="follower" type="continuous"><parent link="b"/><child link="c"/>
          <dynamics damping="1" friction="0.5"/><mimic joint="leader" multiplier="-2"/></joint>
        </robot>""")
    assert rk.friction_torques(arm, [1.0]) == pytest.approx(5 * 1 + 3 * 0.5)
    assert rk.friction_torques(arm.with_friction(0.1, 0.2), [1.0]) == pytest.approx(0.3)


def test_a_model_with_no_masses_is_an_error():
    arm = random_arm(0).with_inertial_parameters(np.zeros(60))
    q = np.zeros(6)
    for function, count in [
        (rk.gravity_torques, 1),
        (rk.mass_matrix, 1),
        (rk.potential_energy, 1),
        (rk.max_payload, 1),
        (rk.coriolis_matrix, 2),
        (rk.kinetic_energy, 2),
        (rk.estimate_wrench, 2),
        (rk.inverse_dynamics, 3),
        (rk.forward_dynamics, 3),
    ]:
        with pytest.raises(rk.KinematicsError, match="<inertial>"):
            function(arm, *[q] * count)


@pytest.mark.parametrize("shape", [(6,), (9, 6)])
def test_a_joint_that_moves_nothing_has_no_forward_dynamics(shape):
    parameters = random_arm(0).inertial_parameters
    parameters[-1] = 0
    arm, ones = random_arm(0).with_inertial_parameters(parameters), np.ones(shape)
    with pytest.raises(rk.KinematicsError, match="'to_link5' moves no positive inertia"):
        rk.forward_dynamics(arm, ones, ones, ones)
    qdd = rk.forward_dynamics(arm.with_rotor_inertia(0.5), ones, ones, ones, rotor_inertia=True)
    assert_allclose(qdd[..., -1], 2.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda arm, q: rk.inverse_dynamics(arm, q, q[:5], q), "qd has shape"),
        (lambda arm, q: rk.forward_dynamics(arm, q, q, q * np.nan), r"tau\[0\] is nan"),
        (lambda arm, q: rk.inverse_dynamics(arm, q, q, q, q), "must map frames"),
        (lambda arm, q: rk.inverse_dynamics(arm, q, q, q, {"hand": q}), "unknown frame"),
        (lambda arm, q: rk.inverse_dynamics(arm, q, [q] * 2, q, {"tip": [q] * 3}), "differ"),
        (lambda arm, q: arm.with_payload(-1), "0 kg or more"),
        (lambda arm, q: arm.with_payload(1, (0, 0)), "centre has shape"),
        (lambda arm, q: arm.with_payload(1, inertia=(1, 1, 1, 0, 0, 0)), "no body has"),
        (lambda arm, q: arm.with_friction(coulomb=-1), "coulomb of 'to_link0'"),
        (lambda arm, q: arm.with_friction(stribeck_velocity=0), "above 0"),
        (lambda arm, q: arm.with_rotor_inertia({"elbow": 1}), "unknown joint"),
        (lambda arm, q: arm.with_inertial_parameters(-np.ones(60)), "must be above 0"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(rk.KinematicsError, match=message):
        call(random_arm(0), np.ones(6))
