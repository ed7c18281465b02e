"""Proves the pieces of a timed trajectory clear, as a controller will interpolate them.

A cubic piece that lasts h stays within max|qdd| h² / 8 of the chord between its ends.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from .trajectory import Trajectory

if TYPE_CHECKING:
    from ..collision import CollisionModel


def proved_clear(timed: Trajectory, pieces: Any, model: "CollisionModel", margin: float) -> Any:
    """A bool for each of the numbered `pieces`, of a trajectory from `time_path`."""
    ends = pieces + 1
    bend = np.maximum(np.abs(timed.qdd[pieces]), np.abs(timed.qdd[ends]))
    deviation = bend * ((timed.t[ends] - timed.t[pieces]) ** 2 / 8)[:, None]
    return model.is_clear(timed.q[pieces], timed.q[ends], margin, deviation)


def new_obstacle(
    timed: Trajectory,
    since: float,
    before: "CollisionModel | None",
    after: "CollisionModel",
    margin: float,
) -> tuple[str, str] | None:
    """The two bodies that make the way after the time `since` less clear than it was planned.

    A trajectory may start inside the margin, so each distance counts only where it was kept.
    """
    pieces = np.flatnonzero(timed.t[1:] > since)
    for distance in (0.0, 0.5 * margin, 0.9 * margin) if len(pieces) else ():
        doubtful = pieces[~proved_clear(timed, pieces, after, distance)]
        if before and len(doubtful):
            states = timed.q[doubtful + 1]
            worse = after.in_collision(states, distance) & ~before.in_collision(states, distance)
            doubtful = doubtful[worse | proved_clear(timed, doubtful, before, distance)]
        for q in timed.q[doubtful + 1]:
            if pair := after.colliding_pair(q, distance):
                return pair
        if len(doubtful):
            return after.closest_pair(timed.q[doubtful[0]])
    return None
