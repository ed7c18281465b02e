"""Joint states at given times, and the curve that joins them.

Between two points the curve is the Hermite polynomial q(t) = Σ cₖ (t − tᵢ)ᵏ that matches what is
given at both: a line for positions, a cubic with velocities, a quintic with accelerations too.
That is how ros2_control's joint_trajectory_controller joins the points of a message.
Units are seconds, and radians or metres.
"""

from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, as_floats, checked
from ..errors import KinematicsError

State = tuple[Array, Array, Array]  #: q, qd and qdd

MAX_POINTS = 10_000  #: in a trajectory that a node or a controller takes

_POWERS = np.arange(6)
# factor * x ** exponent gives the weights of the coefficients in q, qd and qdd, a row each.
_FACTORS = np.array([_POWERS**0, _POWERS, _POWERS * (_POWERS - 1)], float)
_EXPONENTS = np.maximum(_POWERS - np.arange(3.0)[:, None], 0)


@dataclass(frozen=True, eq=False)
class Trajectory:
    """States at the times `t`, in seconds, joined as ros2_control's trajectory controller does."""

    t: Array
    q: Array
    qd: Array
    qdd: Array
    degree: int = 5  #: of the polynomials between points: 1, 3 or 5

    @classmethod
    def through(
        cls, t: ArrayLike, q: ArrayLike, qd: ArrayLike | None = None, qdd: ArrayLike | None = None
    ) -> "Trajectory":
        """Lines through the positions `q`; cubics if `qd` is given; quintics if `qdd` is too."""
        t, q = as_floats("times", t), as_floats("positions", q)
        t = checked("times", t, (len(t),))
        if not len(t) or (t[1:] <= t[:-1]).any():
            raise KinematicsError("a trajectory needs one or more times, and they must rise")
        if qd is None and qdd is not None:
            raise KinematicsError("a trajectory with accelerations needs velocities too")
        named = zip(("positions", "velocities", "accelerations"), (q, qd, qdd))
        given = [checked(name, x, (len(t), q.shape[-1])) for name, x in named if x is not None]
        degree = 2 * len(given) - 1
        terms = _hermite(t, *given)
        for order in range(len(given), 3):  # what was not given is the curve's, leaving each point
            given.append(np.concatenate([order * terms[:, order], np.zeros((1, q.shape[1]))]))
        trajectory = cls(t, given[0], given[1], given[2], degree)
        vars(trajectory)["coefficients"] = terms
        return trajectory

    @property
    def duration(self) -> float:
        """The time of the last point."""
        return self._times[-1]

    def at(self, t: ArrayLike) -> State:
        """q, qd and qdd at a time, or at each of an array of times.

        Before the first point and after the last, the arm rests there.
        """
        times = self._times
        if isinstance(t, float) and t == t:  # a control cycle cannot wait for SciPy to load
            if not times[0] <= t <= times[-1] or len(times) == 1:
                return self._at_rest[t > times[0]]
            piece = bisect(times, t, hi=len(times) - 1) - 1
            state = (_FACTORS * (t - times[piece]) ** _EXPONENTS).dot(self.coefficients[piece])
            return state[0], state[1], state[2]
        when = as_floats("t", t).reshape(np.shape(t))
        if np.isnan(when).any():
            raise KinematicsError("t is nan; it must be a time in seconds")
        inside = when.clip(times[0], times[-1])
        moving = (inside == when)[..., None]
        q, qd, qdd = (self.polynomial(inside, order) for order in range(3))
        return q, qd * moving, qdd * moving

    @cached_property
    def polynomial(self) -> Any:
        """The curve as a `scipy.interpolate.PPoly`, for its derivatives, roots and integrals."""
        from scipy.interpolate import PPoly  # takes a third of a second

        if len(self.t) == 1:
            return PPoly(self.q[None], self.t[0] + np.arange(2.0))
        return PPoly(self.coefficients.swapaxes(0, 1)[::-1], self.t)

    @cached_property
    def coefficients(self) -> Array:
        """c₀ to c₅ of each piece, with the shape (points - 1, 6, joints)."""
        return _hermite(self.t, *(self.q, self.qd, self.qdd)[: (self.degree + 1) // 2])

    @cached_property
    def _times(self) -> list[float]:
        return self.t.tolist()

    @cached_property
    def _at_rest(self) -> dict[bool, State]:
        """Keyed by whether it is over."""
        q, zero = self.q[[0, -1]], np.zeros(self.q.shape[1])
        q.flags.writeable = zero.flags.writeable = False
        return {False: (q[0], zero, zero), True: (q[1], zero, zero)}


def _hermite(t: Array, q: Array, qd: Array | None = None, qdd: Array | None = None) -> Array:
    # SciPy's own constructor of quintics loops in Python over the pieces.
    h = (t[1:] - t[:-1])[:, None]
    slope = (q[1:] - q[:-1]) / h
    c = np.zeros((len(h), 6, q.shape[1]))
    c[:, 0], c[:, 1] = q[:-1], slope if qd is None else qd[:-1]
    if qd is not None:
        v0, v1 = qd[:-1] - slope, qd[1:] - slope
        if qdd is None:
            c[:, 2], c[:, 3] = -(2 * v0 + v1) / h, (v0 + v1) / h**2
        else:
            a0, a1 = qdd[:-1] * h / 2, qdd[1:] * h / 2
            c[:, 2] = qdd[:-1] / 2
            c[:, 3] = (a1 - 3 * a0 - 6 * v0 - 4 * v1) / h**2
            c[:, 4] = (3 * a0 - 2 * a1 + 8 * v0 + 7 * v1) / h**3
            c[:, 5] = (a1 - a0 - 3 * v0 - 3 * v1) / h**4
    return c
