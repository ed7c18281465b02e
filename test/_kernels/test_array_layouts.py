"""Kernels read float vectors in place, and must pass everything else to be converted."""

import array
import pickle

import numpy as np
import pytest

import robot_kinematics as rk

ARM, Q = rk.load("planar2"), np.array([1.0, 2.0])


@pytest.mark.parametrize(
    "given",
    [
        (1, 2),
        array.array("d", Q),
        np.array([1.0, 9.0, 2.0])[::2],
        np.array([2.0, 1.0])[::-1],
        pickle.loads(pickle.dumps(Q)),
        np.ma.array(Q),
        Q[None],
        *(Q.astype(dtype) for dtype in (">f8", "<f8", "f4", "i8", "O")),
    ],
)
def test_any_layout_gives_the_same_result(given):
    expected = rk.frame_twist(ARM, Q, Q)
    np.testing.assert_allclose(rk.frame_twist(ARM, Q, given).ravel(), expected, atol=1e-14)


@pytest.mark.parametrize("given", [None, "ab", np.array(1.0), np.ones(3), Q * np.nan, {}])
def test_what_is_no_joint_vector_is_refused(given):
    rk.frame_twist(ARM, Q, Q)
    with pytest.raises(rk.KinematicsError):
        rk.frame_twist(ARM, Q, given)
