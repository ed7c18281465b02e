"""Seeded samples of an arm's states, and the largest value of a function of them."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..joint_space import joint_ranges
from ..model import Arm

Progress = Callable[[float], None]  #: is told the fraction of the work that is done

_STARTS = 6
_SWEEPS = 24
_STEPS = np.array([0.0, -1.0, -0.5, -0.2, 0.2, 0.5, 1.0])


def no_progress(_: float) -> None:
    pass


def sample_states(arm: Arm, count: int, rng: np.random.Generator | None = None) -> Array:
    """`count` states, uniform within `joint_ranges`."""
    lower, upper = joint_ranges(arm)
    states = (rng or np.random.default_rng(0)).random((count, arm.dof))
    states *= upper - lower
    states += lower
    return states


def maximise(
    function: Callable[[Array], Array], lower: Array, upper: Array, samples: int = 20_000
) -> tuple[Array, Array]:
    """The largest value within a box of each of `function`'s columns, and where each lies.

    Sampling alone falls short of a peak, so the best samples then climb, one coordinate at a time.
    """
    points = np.random.default_rng(0).uniform(lower, upper, (samples, len(lower)))
    values = function(points)
    columns = np.arange(values.shape[1])
    best = points[np.argpartition(-values, _STARTS, axis=0)[:_STARTS]]  # start, column, coordinate
    for sweep in range(_SWEEPS):
        for i in np.flatnonzero(upper > lower):
            trials = np.repeat(best[None], len(_STEPS), 0)
            moves = _STEPS[:, None, None] * (upper[i] - lower[i]) * 0.75 ** max(sweep - 2, 0)
            trials[..., i] = np.clip(trials[..., i] + moves, lower[i], upper[i])
            scores = function(trials)[:, :, columns, columns]
            best[..., i] = np.take_along_axis(trials[..., i], scores.argmax(0)[None], 0)[0]
    best = best.reshape(-1, len(lower))
    scores = function(best)
    return scores.max(0), best[scores.argmax(0)]
