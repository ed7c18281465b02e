"""The reference that a torque controller follows: polynomials through timed joint positions."""

import bisect

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, as_floats, checked
from ...dynamics import inverse_dynamics
from ...errors import KinematicsError
from ...joint_space import sliders
from ...model import Arm
from .limits import exceeds

MAX_POINTS = 10_000
_START_TOLERANCE = 0.02  # rad or m between the arm and a point that is due at once
_START_SPEED_TOLERANCE = 0.2  # rad/s or m/s
_SLACK = 1e-3  # for rounding at a limit: rad or m, or a share of a rate
_POWERS = np.arange(6)
# Rows that turn (1, s, ..., s^5) into the weights of a value and its two derivatives.
_FACTORS = np.array([_POWERS**0, _POWERS, _POWERS * (_POWERS - 1)], float)
_EXPONENTS = np.maximum(_POWERS - np.arange(3)[:, None], 0)

State = tuple[Array, Array, Array]


class JointSpline:
    """Cubic between points, or quintic if `qdd` is given. After the last point it stays there."""

    def __init__(self, times: Array, q: Array, qd: Array, qdd: Array | None = None) -> None:
        self.times: list[float] = times.tolist()
        self.end = self.times[-1]
        h = np.diff(times)[:, None]
        slope, v0, v1 = np.diff(q, axis=0) / h, qd[:-1], qd[1:]
        if qdd is None:
            higher = [(3 * slope - 2 * v0 - v1) / h, (v0 + v1 - 2 * slope) / h**2, 0 * v0, 0 * v0]
        else:
            a0, a1 = qdd[:-1] * h, qdd[1:] * h
            higher = [
                0.5 * qdd[:-1],
                (10 * slope - 6 * v0 - 4 * v1 - 1.5 * a0 + 0.5 * a1) / h**2,
                (-15 * slope + 8 * v0 + 7 * v1 + 1.5 * a0 - a1) / h**3,
                (6 * slope - 3 * v0 - 3 * v1 - 0.5 * a0 + 0.5 * a1) / h**4,
            ]
        self._coefficients = np.stack([q[:-1], v0, *higher], axis=1)
        self._last, self._zero = q[-1], np.zeros(q.shape[1])

    def at(self, time: float) -> State:
        """q, qd and qdd."""
        if time >= self.end:
            return self._last, self._zero, self._zero
        piece = max(bisect.bisect(self.times, time) - 1, 0)
        weights = _FACTORS * (time - self.times[piece]) ** _EXPONENTS
        state = weights.dot(self._coefficients[piece])
        return state[0], state[1], state[2]

    def shift(self, offset: Array) -> None:
        """Move the whole spline."""
        self._coefficients[:, 0] += offset
        self._last = self._last + offset

    def samples(self) -> tuple[Array, State]:
        """Times and states throughout: at least 3 in each piece, and about 2,000 in all."""
        count = max(3, 2000 // len(self._coefficients) | 1)
        elapsed = np.diff(self.times)[:, None] * np.linspace(0, 1, count)
        weights = _FACTORS * elapsed[..., None, None] ** _EXPONENTS
        states = (weights @ self._coefficients[:, None]).reshape(-1, 3, len(self._zero))
        times = (np.array(self.times[:-1])[:, None] + elapsed).ravel()
        return times, (states[:, 0], states[:, 1], states[:, 2])


def spline_from(
    arm: Arm,
    start: State,
    times: ArrayLike,
    q: ArrayLike,
    qd: ArrayLike | None = None,
    qdd: ArrayLike | None = None,
) -> JointSpline:
    """The spline from `start` through the points. Raises unless the arm can follow it.

    Velocities that are not given are chosen so that no joint overshoots a point.
    """
    count = len(as_floats("times", times))
    if not 0 < count <= MAX_POINTS:
        raise KinematicsError(f"the trajectory has {count} points; it needs 1 to {MAX_POINTS}")
    t, shape = checked("times", times, (count,)), (count, arm.dof)
    if t[0] < 0 or (np.diff(t) < 1e-6).any():
        raise KinematicsError("a trajectory's times must start at 0 or later, and rise")
    if qd is None and qdd is not None:
        raise KinematicsError("a trajectory with accelerations needs velocities too")
    given = zip(("positions", "velocities", "accelerations"), (q, qd, qdd))
    rows = [checked(name, value, shape) for name, value in given if value is not None]
    start = (rows[0][0] - joint_difference(arm, rows[0][0], start[0]), *start[1:])
    if t[0] >= 1e-6:
        t = np.concatenate([[0.0], t])
        rows = [np.vstack([first, rest]) for first, rest in zip(start, rows)]
    elif count == 1:
        raise KinematicsError("the trajectory's one point is due at time 0; give it time to arrive")
    if qd is None:
        rows.append(_gentle_velocities(t, rows[0], start[1]))
    _check_ends(arm, start, rows[0], rows[1])
    spline = JointSpline(t, *rows)
    _check_limits(arm, start[0], spline)
    return spline


def joint_difference(arm: Arm, a: Array, b: Array) -> Array:
    """a - b, the short way round for continuous joints, which some drivers wrap."""
    difference = a - b
    if exceeds(difference, np.pi):
        turns = ~sliders(arm) & np.isinf(arm.lower) & np.isinf(arm.upper)
        difference -= turns * 2 * np.pi * np.rint(difference / (2 * np.pi))
    return difference


def _gentle_velocities(times: Array, q: Array, first: Array) -> Array:
    """Those of parabolas through each three points, cut to what keeps a cubic monotonic."""
    h = np.diff(times)[:, None]
    slopes = np.diff(q, axis=0) / h
    before, after = slopes[:-1], slopes[1:]
    most = np.where(before * after > 0, 3 * np.minimum(np.abs(before), np.abs(after)), 0.0)
    inner = np.clip((before * h[1:] + after * h[:-1]) / (h[1:] + h[:-1]), -most, most)
    return np.vstack([first, inner, 0 * first])


def _check_ends(arm: Arm, start: State, q: Array, qd: Array) -> None:
    for gaps, tolerance, what, fix in (
        (q[0] - start[0], _START_TOLERANCE, "starts {} from its position", "give it time"),
        (qd[0] - start[1], _START_SPEED_TOLERANCE, "starts {} from its velocity", "give it time"),
        (qd[-1], _SLACK, "ends at the velocity {}", "end at rest"),
    ):
        k = int(np.abs(gaps).argmax())
        if abs(gaps[k]) > tolerance:
            what = what.format(f"{gaps[k]:.3g}")
            raise KinematicsError(f"in the trajectory, {arm.joint_names[k]} {what}; {fix}")


def _check_limits(arm: Arm, start: Array, spline: JointSpline) -> None:
    times, (q, qd, qdd) = spline.samples()

    def check(what: str, values: Array, lower: Array, upper: Array, fix: str) -> None:
        outside = np.argwhere(~((lower <= values) & (values <= upper)))
        if len(outside):
            row, k = outside[0]
            raise KinematicsError(
                f"at {times[row]:.3g} s the trajectory takes the {what} of {arm.joint_names[k]} "
                f"beyond its limits, {lower[k]:.3g} to {upper[k]:.3g}; {fix}"
            )

    lower, upper = np.minimum(arm.lower, start), np.maximum(arm.upper, start)  # it may come back
    check("position", q, lower - _SLACK, upper + _SLACK, "keep within them")
    for what, values, limit in (
        ("velocity", qd, arm.max_velocity),
        ("acceleration", qdd, arm.max_acceleration),
    ):
        check(what, values, -limit * (1 + _SLACK), limit * (1 + _SLACK), "slow it down")
    tau = inverse_dynamics(arm, q, qd, qdd, rotor_inertia=True)
    check("effort", tau, -arm.max_effort, arm.max_effort, "slow it down")
