"""Turns a recording into a few smooth samples a second, with velocities and accelerations.

A polynomial is fitted to each window of the positions and of the torques, against the true times.
That adds no lag, and windows do not overlap, so their errors are nearly independent.
It is a Savitzky-Golay filter for uneven times.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..joint_space import joint_units
from ..model import Arm
from .recording import Recording, check_units

WINDOW = 0.2  # s
SLOW = 0.02  # rad/s, or arm lengths a second: below this, friction may be anything up to static
_DEGREE = 4
_FEWEST_IN_WINDOW = 7
_FEWEST_SAMPLES = 5
_LONGEST_STEP = 0.25  # s
_GLITCH = 100.0  # rad/s^2 between the two estimates, which only a false reported speed explains
_BLOCK = 100_000  # rows smoothed at once


class Samples(NamedTuple):
    """Rows of time, and of one number for each joint."""

    t: Array
    q: Array
    qd: Array
    qdd: Array
    tau: Array
    sliding: Array  #: 1 or -1 where the joint moves that way throughout the window, else 0
    stuck: Array  #: where it rests: the way that it last moved, else 0
    usable: NDArray[np.bool_]  #: false where it starts, stops or turns back within the window


def smooth(arm: Arm, recording: Recording) -> Samples:
    q, tau = (joint_vectors(arm, name, getattr(recording, name)) for name in ("q", "tau"))
    qd = None if recording.qd is None else joint_vectors(arm, "qd", recording.qd)
    t = None if recording.t is None else np.asarray(recording.t, float)
    same = tau.shape == q.shape and (qd is None or qd.shape == q.shape)
    if q.ndim != 2 or not same or (t is not None and t.shape != q.shape[:1]):
        raise KinematicsError("t, q, tau and qd must each have one row for each sample")
    rows = np.flatnonzero(np.isfinite(q).all(axis=1) & np.isfinite(tau).all(axis=1))
    if not len(rows) or not tau.any():
        raise KinematicsError("the recording has no efforts; check that the driver publishes them")
    samples = (
        _poses(arm, q[rows], tau[rows], qd) if t is None else _windows(arm, t, q, tau, qd, rows)
    )
    if len(samples.t) < _FEWEST_SAMPLES:
        raise KinematicsError("the recording is too short; record several poses, or half a minute")
    check_units(arm, samples.q)
    return samples


def _poses(arm: Arm, q: Array, tau: Array, qd: Array | None) -> Samples:
    steps = np.abs(np.diff(q, axis=0) / joint_units(arm)).max(axis=1)
    creeping = len(q) > 100 and np.mean((steps > 1e-3) & (steps < 0.05)) > 0.2
    if creeping or (qd is not None and np.nanmedian(np.abs(qd).max(axis=1)) > SLOW):
        raise KinematicsError(
            "the arm moves in this recording; add a column named time, in seconds"
        )
    zero = np.zeros_like(q)
    return Samples(np.arange(len(q), dtype=float), q, zero, zero, tau, zero, zero, zero == 0)


def _windows(
    arm: Arm, t: Array, q: Array, tau: Array, qd: Array | None, rows: NDArray[np.intp]
) -> Samples:
    rows = rows[np.isfinite(t[rows])]
    rows = rows[np.unique(t[rows], return_index=True)[1]]
    if len(rows) < len(q) / 10 or len(rows) < _FEWEST_IN_WINDOW:
        raise KinematicsError("the recording has too few distinct times; check its time stamps")
    # A clock that is written with few digits makes the median step longer, never shorter.
    step = float(np.median(np.diff(t[rows])))
    if step > _LONGEST_STEP:
        raise KinematicsError(
            f"the samples are {step:g} s apart; give time in seconds and record at 20 Hz or more, "
            "or leave time out if each row is a pose held still"
        )
    size = max(round(WINDOW / step), _FEWEST_IN_WINDOW)
    windows = rows[: len(rows) // size * size].reshape(-1, size)
    times = t[windows]
    windows = windows[np.diff(times).max(axis=1) < np.ptp(times, axis=1) / 3]  # no long gaps
    if not len(windows):
        raise KinematicsError("the recording is too short or has too many gaps; record it again")
    blocks = np.array_split(windows, min(windows.size // _BLOCK + 1, len(windows)))
    fits = [_fit_windows(arm, t[w], q[w], tau[w], None if qd is None else qd[w]) for w in blocks]
    times, q, speed, qdd, tau, speeds, told, told_qdd = map(np.concatenate, zip(*fits))
    slow = SLOW * joint_units(arm)
    # Reported speeds give quieter accelerations, where they agree with the positions.
    agree = np.median(np.abs(told - speed), axis=0) <= 0.1 * np.abs(speed).mean(axis=0)
    sound = np.abs(told_qdd - qdd) < _GLITCH * joint_units(arm)
    qdd = np.where(agree & sound, told_qdd, qdd)
    if np.median(np.abs(speed / joint_units(arm)).max(axis=1)) > 10:
        raise KinematicsError("the joints move too fast to be true; give radians and seconds")
    sliding = 1.0 * (speeds.min(axis=1) > slow) - (speeds.max(axis=1) < -slow)
    resting = np.abs(speeds[:, 1:-1]).max(axis=1) <= slow
    last_moved = np.maximum.accumulate(np.abs(sliding) * np.arange(len(q))[:, None]).astype(int)
    stuck = resting * np.take_along_axis(sliding, last_moved, axis=0)
    return Samples(times - times[0], q, speed, qdd, tau, sliding, stuck, resting | (sliding != 0))


def _fit_windows(arm: Arm, t: Array, q: Array, tau: Array, qd: Array | None) -> tuple[Array, ...]:
    for k, joint in enumerate(arm.joints):
        if joint.kind != "prismatic":  # Some drivers wrap angles to +-pi.
            q[:, :, k] = np.unwrap(q[:, :, k], axis=1)
    middle, half = (t[:, :1] + t[:, -1:]) / 2, (t[:, -1:] - t[:, :1]) / 2
    powers = np.polynomial.polynomial.polyvander((t - middle) / half, _DEGREE)

    def fit(values: Array, degree: int) -> Array:
        basis = powers[:, :, : degree + 1].transpose(0, 2, 1)
        return np.asarray(np.linalg.solve(basis @ basis.swapaxes(1, 2), basis @ values), float)

    c = fit(q, _DEGREE)
    speed, qdd = c[:, 1] / half, 2 * c[:, 2] / half**2
    slopes = np.polynomial.polynomial.polyvander([-1, -0.5, 0, 0.5, 1], _DEGREE - 1)
    speeds = slopes * np.arange(1, _DEGREE + 1) @ c[:, 1:] / half[:, None]
    told = np.full_like(c, np.nan) if qd is None else fit(qd, 3)
    return (
        middle[:, 0],
        c[:, 0],
        speed,
        qdd,
        fit(tau, 2)[:, 0],
        speeds,
        told[:, 0],
        told[:, 1] / half,
    )
