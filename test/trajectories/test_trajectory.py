import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import BPoly

import robot_kinematics as rk


@pytest.mark.parametrize("fields", [1, 2, 3])
def test_points_are_joined_by_the_lowest_degree_that_matches_them(fields):
    random = np.random.default_rng(fields)
    t, given = random.uniform(0.1, 1, 9).cumsum(), random.normal(size=(fields, 9, 4))
    trajectory = rk.Trajectory.through(t, *given)
    expected = BPoly.from_derivatives(t, given.swapaxes(0, 1))
    times = np.concatenate([t, random.uniform(t[0], t[-1], 50)])
    one_by_one = np.swapaxes([trajectory.at(time) for time in times], 0, 1)
    for order, stored in enumerate([trajectory.q, trajectory.qd, trajectory.qdd]):
        assert_allclose(trajectory.at(times)[order], expected(times, order), atol=1e-8)
        assert_allclose(one_by_one[order], expected(times, order), atol=1e-8)
        assert_allclose(stored[:-1], expected(t[:-1], order), atol=1e-8)
    assert (trajectory.degree, trajectory.duration) == (2 * fields - 1, t[-1])


def test_rests_before_and_after():
    trajectory = rk.Trajectory.through([1, 2], [[3], [5]], [[1], [1]])
    for time, q in ((0.5, 3), (0, 3), (2.5, 5), (np.inf, 5)):
        assert_array_equal(trajectory.at(time), [[q], [0], [0]])
        assert_array_equal(trajectory.at([time]), [[[q]], [[0]], [[0]]])
    for time in (-1.0, 0.0, 1.0, 0):
        assert_array_equal(rk.Trajectory.through([0], [[3]]).at(time), [[3], [0], [0]])


def test_a_control_cycle_does_not_load_scipy():
    code = "import sys, robot_kinematics as rk; line = rk.Trajectory.through([0, 1], [[0], [1]]);"
    code += "[line.at(t) for t in (-1.0, 0.0, 0.5, 1.0, 2.0)];"
    code += "sys.exit('scipy.interpolate' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rk.Trajectory.through([0, 0], [[0], [1]]), "must rise"),
        (lambda: rk.Trajectory.through([], []), "one or more"),
        (lambda: rk.Trajectory.through([0, 1], [0, 1]), "positions has shape"),
        (lambda: rk.Trajectory.through([0, 1], [[0], [1]], [[0], [np.nan]]), "velocities"),
        (lambda: rk.Trajectory.through([0], [[0]], None, [[0]]), "needs velocities"),
        (lambda: rk.Trajectory.through([0, 1], [[0], [1]]).at(np.nan), "nan"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(rk.KinematicsError, match=words):
        call()
