"""Plans motion to record: of seeded candidates within every limit, the most informative.

Information is the log determinant of the fit's normal matrix.
"""

from collections.abc import Iterable
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked, positive
from ..collision import CollisionModel
from ..dynamics import inverse_dynamics
from ..errors import KinematicsError
from ..joint_space import joint_units, sampling_range
from ..model import Arm
from .samples import Samples
from .unknowns import Unknowns, chosen_fits, moving

MAX_POSES = 200
MAX_DURATION = 600.0  # s
MAX_ROWS = 1_000_000
MARGIN = 0.05  # m from obstacles and between links
_EFFORT = 0.8  # of each effort limit
_EDGE = 0.05  # of each joint's range stays unused
_NOISE = 0.002  # of a joint's largest torque
_HERTZ = (0.03, 0.07, 0.15, 0.3, 0.6)
_CHECK_STEP = 0.01  # rad between two states that are checked
_CANDIDATES = 60


class Excitation(NamedTuple):
    """A motion that starts and ends at rest in the same state."""

    t: Array
    q: Array
    qd: Array
    qdd: Array


def propose_poses(
    arm: Arm,
    start: ArrayLike,
    count: int = 20,
    fit: str | Iterable[str] = "payload",
    *,
    reach: float = 1.5,
    collisions: CollisionModel | None = None,
) -> Array:
    """`count` poses to hold, within `reach` radians of `start` at each joint.

    Straight joint moves from `start` through them, in order, keep clear of `collisions`.
    """
    check_count(count)
    fits = chosen_fits(fit)
    if "friction" in fits:
        raise KinematicsError("poses held still show no friction or inertia; propose a trajectory")
    here, low, high = room(arm, start, reach, collisions)
    unknowns = Unknowns(arm, fits)
    pool = np.random.default_rng(0).uniform(low, high, (400 + 10 * count, arm.dof))
    rows = _rows(unknowns, moving(pool, 0 * pool, 0 * pool))
    return pick_poses(arm, here, pool, rows, count, collisions)


def check_count(count: int) -> None:
    if not isinstance(count, int) or not 0 < count <= MAX_POSES:
        raise KinematicsError(f"count is {count!r:.80}; it must be from 1 to {MAX_POSES}")


def pick_poses(
    arm: Arm, here: Array, pool: Array, rows: Array, count: int, collisions: CollisionModel | None
) -> Array:
    """From `pool`, each time the most informative pose that a clear straight move reaches.

    `rows` holds each pose's equations, scaled so that the noise and the prior are 1.
    """
    if collisions is not None:  # Or each pick would try them again.
        clear = ~collisions.in_collision(pool, MARGIN)
        pool, rows = pool[clear], rows[clear]
    covariance, poses = np.eye(rows.shape[2]), []
    for _ in range(count):
        spread = np.eye(rows.shape[1]) + rows @ covariance @ rows.swapaxes(1, 2)
        for k in np.argsort(-np.linalg.slogdet(spread)[1]):
            steps = int(np.abs((pool[k] - here) / joint_units(arm)).max() / _CHECK_STEP) + 2
            way = np.linspace(here, pool[k], steps)
            if _allowed(arm, collisions, way, 0 * way, 0 * way):
                break
        else:
            raise _no_room()
        gain = covariance @ rows[k].T
        covariance -= gain @ np.linalg.solve(spread[k], gain.T)
        here = pool[k]
        poses.append(here)
        pool, rows = np.delete(pool, k, axis=0), np.delete(rows, k, axis=0)
    return np.array(poses)


def propose_trajectory(
    arm: Arm,
    start: ArrayLike,
    duration: float = 60.0,
    fit: str | Iterable[str] = "full",
    *,
    reach: float = 1.5,
    speed_scale: float = 0.3,
    period: float = 0.01,
    collisions: CollisionModel | None = None,
) -> Excitation:
    """A sum of sines for each joint, from `start` and back, within `reach` radians of it.

    It uses `speed_scale` of the velocity limits (of 2 rad/s if unknown), and keeps to the limits of
    acceleration, jerk and effort, and clear of `collisions`.
    """
    duration, period = positive("duration", duration), positive("period", period)
    if not 5 <= duration <= MAX_DURATION or not 1 <= duration / period <= MAX_ROWS:
        raise KinematicsError(
            f"duration must be from 5 to {MAX_DURATION:g} s, in 1 to {MAX_ROWS} periods"
        )
    if positive("speed_scale", speed_scale) > 1:
        raise KinematicsError(f"speed_scale is {speed_scale}; it must be at most 1")
    here, low, high = room(arm, start, reach, collisions)
    unknowns, random = Unknowns(arm, chosen_fits(fit)), np.random.default_rng(0)
    known = np.isfinite(arm.max_velocity)
    speed = speed_scale * np.where(known, arm.max_velocity, 2 * joint_units(arm))
    rates = 0.98 * np.array([speed, np.minimum(3 * speed, arm.max_acceleration), arm.max_jerk])
    coarse = np.linspace(0, duration, int(duration / 0.04) + 1)
    candidates = []
    for number in range(_CANDIDATES):
        hertz = np.multiply.outer(_HERTZ, random.uniform(0.7, 1.3, arm.dof))
        sizes = random.uniform(0.3, 1, hertz.shape) / hertz ** random.uniform(0.4, 1.4)
        waves = (2 * np.pi * hertz, sizes * np.exp(2j * np.pi * random.random(hertz.shape)))
        shape = _waves(coarse, *waves)
        up, down = shape[0].max(axis=0).clip(1e-12), (-shape[0]).max(axis=0).clip(1e-12)
        scale = 0.999 * np.minimum((high - here) / up, (here - low) / down)
        scale = np.minimum(scale, (rates / np.abs(shape[1:]).max(axis=1)).min(axis=0))
        # Some candidates spare the first joints, which sweep the most room.
        scale[: (arm.dof + 1) // 2] *= 0.6 ** (number % 5)
        q, qd, qdd = shape[:3, ::5] * scale
        rows = _rows(unknowns, moving(here + q, qd, qdd)).reshape(-1, unknowns.size)
        information = np.linalg.slogdet(np.eye(unknowns.size) + rows.T @ rows)[1]
        candidates.append((information, waves[0], waves[1] * scale))
    t = np.linspace(0, duration, round(duration / period) + 1)
    fine = np.linspace(
        0, duration, int(duration * (speed / joint_units(arm)).max() / _CHECK_STEP) + 2
    )
    for shrink in (1.0, 0.6, 0.3):
        for _, rate, sizes in sorted(candidates, key=lambda candidate: -candidate[0]):
            q, qd, qdd, _ = _waves(fine, rate, shrink * sizes)
            if _allowed(arm, collisions, here + q, qd, qdd):
                q, qd, qdd, _ = _waves(t, rate, shrink * sizes)
                return Excitation(t, (here + q).clip(low, high), qd, qdd)
    raise _no_room()


def _waves(t: Array, rates: Array, sizes: Array) -> Array:
    """Position, velocity, acceleration and jerk of sines that fade in and out, (4, times, dof)."""
    fade = min(t[-1] / 2, 4.0)
    ramp = np.polynomial.Polynomial([0, 0, 0, 0, 35, -84, 70, -20])  # flat to the third derivative
    phase, way = np.minimum(np.minimum(t, t[-1] - t) / fade, 1.0), np.sign(t[-1] / 2 - t) / fade
    e = [(ramp.deriv(k)(phase) * way**k)[:, None] for k in range(4)]
    turns = sizes * np.exp(1j * t[:, None, None] * rates)
    s = [(turns * (1j * rates) ** k).real.sum(axis=1) for k in range(4)]
    return np.array([sum(comb(n, k) * e[k] * s[n - k] for k in range(n + 1)) for n in range(4)])


def room(
    arm: Arm, start: ArrayLike, reach: float, collisions: CollisionModel | None
) -> tuple[Array, Array, Array]:
    """The start, and the least and greatest positions to use."""
    here = checked("start", start, (arm.dof,))
    lower, upper = sampling_range(arm)
    edge, span = _EDGE * (upper - lower), positive("reach", reach) * joint_units(arm)
    low, high = np.maximum(arm.lower + edge, here - span), np.minimum(arm.upper - edge, here + span)
    for k in np.flatnonzero((here <= low) | (here >= high)):
        raise KinematicsError(
            f"start is at a limit of {arm.joint_names[k]}; start nearer its middle"
        )
    if collisions is not None and collisions.in_collision(here, MARGIN):
        near = collisions.nearest(here, MARGIN)
        a, b = near.names[int(np.argmin(near.distances - near.max_margins.clip(0, MARGIN)))]
        raise KinematicsError(f"at the start, {a} is too near {b}; start in the open")
    return here, low, high


def _rows(unknowns: Unknowns, motion: Samples) -> Array:
    return unknowns.equations(motion)[0] / (_NOISE * unknowns.torques[:, None])


def _allowed(arm: Arm, collisions: CollisionModel | None, q: Array, qd: Array, qdd: Array) -> bool:
    if arm.moving_mass:
        tau = inverse_dynamics(arm, q, qd, qdd, friction=True, rotor_inertia=True)
        if (np.abs(tau) > _EFFORT * arm.max_effort).any():
            return False
    return collisions is None or not any(
        collisions.in_collision(s, MARGIN).any() for s in (q[::20], q)
    )


def _no_room() -> KinematicsError:
    return KinematicsError(
        "no motion from this start keeps within the effort limits and clear of collisions; "
        "start in the open, or lower reach"
    )
