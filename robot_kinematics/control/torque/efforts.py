"""Finds out whether a driver's efforts include the arm's weight, as a wrench estimate assumes.

Each reading tau is compared with the weight G(q), in N m:

    |tau - G| < 0.35 |G|  is a vote for,   |tau - G_payload| or |tau + G| < 0.35 |G|  one against

A push resembles none of these, and does not vote. Efforts near zero may have had the weight taken
out, or be motor currents, which give different wrenches: only the user can say which.
"""

import numpy as np

from ...arrays import Array

_NEAR = 0.35
_WEIGHTLESS = 0.01  # N m or N; in such a pose, or on such an arm, the question does not arise


class EffortCheck:
    def __init__(self) -> None:
        self._votes = 0

    def doubt(self, efforts: Array, weight: Array, payload: Array) -> str:
        """Why `efforts` give no wrench, or nothing. `payload` is its part of `weight`."""
        size, own, off, absent, opposite = np.linalg.norm(
            [weight, weight - payload, efforts - weight, efforts - payload, efforts + weight],
            axis=1,
        ).tolist()
        if own < _WEIGHTLESS:
            return ""
        self._votes += (off < min(_NEAR * size, absent)) - (absent < min(_NEAR * own, off))
        self._votes -= opposite < _NEAR * size
        if self._votes > 0 or (self._votes == 0 and off < min(absent, size)):
            return ""
        return (
            "efforts that match the arm's weight, for the external wrench. If the driver takes the "
            "weight out, set efforts_include_weight to false. If it reports currents, as UR's "
            "does, or the opposite sign, set effort_scale"
        )
