"""Dynamics against reference values, Pinocchio, Lagrange's equations and each other."""

import numpy as np
from arms import each_shared, random_states, reference, shared_arm
from numpy.testing import assert_allclose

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
