"""What a trajectory controller makes of some points, worked out with no code of the package."""

import math

import numpy as np

import robot_kinematics as rk


def _basis(x, order):
    """The derivatives of 1, x, ..., x^5."""
    return np.array([math.perm(n, order) * x ** max(n - order, 0) for n in range(6)])


def followed(t, q, qd, qdd):
    """q, qd, qdd and the jerk, at 13 times in each quintic."""
    h = np.diff(np.round(np.multiply(t, 1e9)))[:, None] / 1e9  # as a message holds the times
    ends = [0 * q[1:], qd[:-1] * h, qdd[:-1] * h**2, np.diff(q, axis=0), qd[1:] * h, qdd[1:] * h**2]
    conditions = np.array([_basis(x, order) for x in (0.0, 1.0) for order in range(3)])
    terms = np.tensordot(np.linalg.inv(conditions), ends, 1)
    x = np.linspace(0, 1, 13)
    motion = [np.tensordot(_basis(x, k).T, terms, 1) / h**k for k in range(4)]
    motion[0] += q[:-1]
    return [values.reshape(-1, q.shape[1]) for values in motion]


def assert_within_limits(arm, t, q, qd, qdd, speed, turn_rate, frame=None):
    assert not qd[[0, -1]].any() and not qdd[[0, -1]].any()
    q, *rates = followed(t, q, qd, qdd)
    assert (q >= arm.lower - 1e-12).all() and (q <= arm.upper + 1e-12).all()
    for values, name in zip(rates, ("max_velocity", "max_acceleration", "max_jerk")):
        assert np.max(np.abs(values) / getattr(arm, name), initial=0) <= 1 + 1e-6, name
    twists = rk.frame_twist(arm, q, rates[0], frame).reshape(-1, 2, 3)
    assert np.max(np.linalg.norm(twists, axis=2) / (speed, turn_rate), initial=0) <= 1
