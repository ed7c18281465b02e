"""Turns a speed profile into points, so that every limit holds on the curve between them too.

A `SpeedProfile` gives q(t) within the limits, but its acceleration jumps, and a controller's
quintics overshoot such jumps. So its states cₖ = q(k h) become the control points of a uniform
cubic B-spline, whose points are

    q = cₖ + Δ²cₖ / 6,    qd = (cₖ₊₁ − cₖ₋₁) / 2h,    qdd = Δ²cₖ / h².

Cubics or quintics through those points are that same spline. It and its derivatives stay within
the range of cₖ, Δcₖ / h, Δ²cₖ / h² and Δ³cₖ / h³ (de Boor, A Practical Guide to Splines), so limits
that hold for those differences hold at every instant. Each stop costs 2 h. The spline cuts a bend
by h² / 6 times the centripetal acceleration, and h is made short enough for that not to matter.
"""

import math
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..ik.path_curve import PathCurve
from .limits import Limits, greatest_share
from .speed_profile import SpeedProfile
from .trajectory import Trajectory

_STEPS_A_MOVE = 80  # from stop to stop, at least, so that the stops cost little time
_SHORT_STEP = 0.002  # s; no shorter h is chosen for that reason
_ROOM = 1.002  # an excess this small is removed by a longer h, with no new points
_INSIDE = np.arange(1, 8)[:, None, None] / 8  # places within a piece
_LOCAL_ROUNDS = 8  # of slowing down where a limit is passed, before the whole motion slows


def spline(
    curve: PathCurve, profile: SpeedProfile, limits: Limits, period: float, leeway: float, most: int
) -> tuple[Trajectory, Array]:
    """Shorten the step, or slow down, until the spline is near the curve and within the limits.

    Also returns s at each control point.
    """
    brief = profile.times[-1] / min((len(profile.stops) - 1) * _STEPS_A_MOVE, most / 2)
    step, stretch, rounds = min(period / _ROOM, max(brief, _SHORT_STEP)), 1.0, 0
    if not profile.window:  # A jerk limit may yet slow the bends down.
        step = min(step, math.sqrt(3.9 * leeway / (profile.centripetal() + 1e-9)))
    while True:
        h, window, given = _distances(profile, step, stretch, most)
        s = np.convolve(given, np.ones(window), "valid") / window if window > 1 else given
        c = curve.at(s)
        change = c[1:] - c[:-1]
        span, bend = (change[1:] + change[:-1]) / 2, change[1:] - change[:-1]
        q = c[1:-1] + bend / 6
        if (
            greatest_share(bend, curve.units).max() / 4 > leeway
        ):  # Only the part across the curve counts.
            off = greatest_share(q - curve.at((s[:-2] + 4 * s[1:-1] + s[2:]) / 6), curve.units)
            if (share := 1.5 * off.max() / leeway) > 1:  # It may be more between points.
                step = 0.9 * h / math.sqrt(share)
                continue
        excess = _excess(limits, h, c, _tool_shares(limits, h, q, span, bend))
        if limits.effort is not None:
            excess = np.maximum(excess, _effort_shares(limits, h, q, span, bend))
        worst = max(float(excess.max()), 1.0)
        if worst < _ROOM:
            h = min(math.ceil(h * worst * (1e9 + 10)) / 1e9, period)  # A message holds whole ns.
            q[0], q[-1] = curve.q[0], curve.q[-1]
            q = np.maximum(np.minimum(q, limits.arm.upper), limits.arm.lower)  # for rounding
            return Trajectory(np.arange(len(q), dtype=float) * h, q, span / h, bend / h**2), s
        (k,) = np.nonzero(excess >= _ROOM)
        if (rounds := rounds + 1) <= _LOCAL_ROUNDS:
            profile.slow_down(given[k], given[k + window + 2], 1.01 * excess[k])
        else:
            stretch *= worst * _ROOM


def _distances(
    profile: SpeedProfile, step: float, stretch: float, most: int
) -> tuple[float, int, Array]:
    """A step h of at most `step`, the steps in the profile's window, and s at each step.

    Each move fills a whole number of steps. Then s stands until its average has stood for three.
    """
    stops = profile.times[profile.stops]
    durations = stops[1:] - stops[:-1]
    counts = np.ceil(durations * stretch / step)
    h = float((durations * stretch / counts).max())
    window = max(math.ceil(profile.window * stretch / h - 1e-9), 1)
    steps = counts.sum() + len(counts) * (window + 1)
    check_points(steps * h, h, 0.5, most)
    ends = (counts + window + 1).cumsum()
    marks = np.column_stack([ends - counts - window - 1, ends - window - 1]).ravel()
    t = np.interp(np.arange(-window - 1, steps + 1), marks, stops.repeat(2)[1:-1])
    return h, window, profile.at(t)


def check_points(duration: float, step: float, extra: float, most: int) -> None:
    if not duration / step + extra < most:
        raise KinematicsError(
            f"the motion takes {duration:.4g} s, which is over {most} points; "
            "give a longer period, higher speeds or a shorter path"
        )


def _inside(h: float, q: Array, span: Array, bend: Array, k: Any) -> list[Array]:
    """q, qd and qdd at several places in each of the pieces `k`, with a row for each."""
    change = bend[k + 1] - bend[k]
    second, third = _INSIDE * bend[k], _INSIDE**2 / 2 * change
    states = q[k] + _INSIDE * (span[k] + second / 2 + third / 3)
    motion = states, (span[k] + second + third) / h, (bend[k] + _INSIDE * change) / h**2
    return [values.reshape(-1, q.shape[1]) for values in motion]


def _effort_shares(limits: Limits, h: float, q: Array, span: Array, bend: Array) -> Array:
    """For each piece, the factor by which it must slow down for the efforts."""
    at_points = limits.effort_shares(q, span / h, bend / h**2).max(1)
    inside = limits.effort_shares(*_inside(h, q, span, bend, np.arange(len(q) - 1)))
    shares = inside.max(1).reshape(len(_INSIDE), -1).max(0)
    return np.sqrt(np.max([shares, at_points[1:], at_points[:-1]], 0)) * (1 + 5e-4)


def _tool_shares(limits: Limits, h: float, q: Array, span: Array, bend: Array) -> Array:
    """For each piece of the spline, the tool's greatest speed over its limit."""
    if not limits.tools:
        return np.zeros(len(q) - 1)
    at_points = limits.tool_share(q, span / h)
    shares = np.maximum(at_points[1:], at_points[:-1])
    # Where that is high and uneven, it may peak between two points.
    uneven = np.convolve(np.abs(np.convolve(at_points, (1, -2, 1), "same")), (1, 1), "valid")
    (k,) = np.nonzero((uneven > 1e-3) & (shares + uneven > 1))
    if len(k):
        inside = limits.tool_share(*_inside(h, q, span, bend, k)[:2])
        shares[k] = np.maximum(shares[k], inside.reshape(-1, len(k)).max(0))
    return shares * (1 + 5e-4)  # for what lies between even those


def _excess(limits: Limits, h: float, c: Array, excess: Array) -> Array:
    """For each piece, the factor by which it must slow down: the tool's `excess`, or a joint's."""
    if np.isfinite(limits.jerk).any():  # Averaging may break what the profile kept.
        for order, limit in enumerate((limits.velocity, limits.acceleration, limits.jerk), 1):
            shares = greatest_share(np.diff(c, order, axis=0), limit) ** (1 / order) / h
            excess = np.maximum(excess, shares[order < 3 :][: len(excess)])
    return excess
