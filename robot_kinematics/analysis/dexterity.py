"""Asks inverse kinematics which points of a sampled workspace are reachable, and which dexterous.

A dexterous point is reached in every orientation or, if all axes are parallel as in a SCARA, at
every turn about them. That takes millions of searches, so without Numba it is left out.

A volume is that of the candidate cells, times the share of random points in them that are solved.
Orientations are spread evenly as in Alexa, "Super-Fibonacci Spirals", 2022.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.ik.feasibility import find_states
from .._kernels.jit.compiler import COMPILED
from .._kernels.jit.threads import split
from ..arrays import Array
from ..ik.options import NO_SEED, Options, read_targets
from ..kinematics import forward_kinematics, jacobian
from ..orientation import rotation_from_quaternion, transform_from_rotation
from .mobility import task_manipulability
from .sampling import Progress, no_progress, sample_states
from .workspace import FLAT, Workspace

ORIENTATIONS = 100  #: how many a point must take to count as dexterous
_PROBES = 4000
_QUICK, _THOROUGH = 32, 192  # starts for one target; a miss costs them all
_SHARED = 40  # the orientations that a slice tries at every point
_STRIDE = 37  # through the orientations, so that one lands far from the last
_GRAIN = 50


class Sizes(NamedTuple):
    """Volumes in m^3, or areas in m^2 for a planar arm."""

    reachable: float
    dexterous: float
    orientation_share: float  #: the part of all orientations that a reachable point has, on average


class Slice(NamedTuple):
    """One layer of a workspace's cells."""

    manipulability: Array  #: the best that was found; NaN where the cell's centre is out of reach
    orientation_share: Array  #: the part of all orientations that is reached
    dexterous: NDArray[np.bool_]


def measure(space: Workspace, progress: Progress = no_progress) -> Sizes | None:
    """Estimates from random points, good to a few percent of the whole. None unless `filled`."""
    if not (space.filled and COMPILED):
        return None
    cells = np.argwhere(_candidates(space))
    chosen = cells[np.linspace(0, len(cells), _PROBES, endpoint=False).astype(int)]
    offsets = space.spread * np.random.default_rng(0).uniform(-0.5, 0.5, chosen.shape)
    points = space.origin + space.cell * (chosen + offsets)
    points = points[~np.isnan(_solve(space, points, _THOROUGH, position_only=True)[:, 0])]
    shares, dexterous = _dexterity(space, points, 2, progress)
    each = float(len(cells) * space.cell**space.moves.linear / _PROBES)
    share = float(shares.sum() / max(len(points), 1))
    return Sizes(each * len(points), each * int(dexterous.sum()), share)


def cut(space: Workspace, normal: int, progress: Progress = no_progress) -> Slice:
    """The layer through `space.through` that is normal to the base's x, y or z: 0, 1 or 2."""
    layer = space.through[normal]
    sampled = np.moveaxis(space.manipulability, normal, 0)[layer]
    dexterous = np.zeros(sampled.shape, bool)
    if not (space.filled and COMPILED):
        return Slice(sampled, 0 * sampled, dexterous)
    cells = np.argwhere(_candidates(space).take(layer, normal))
    points = space.origin + space.cell * np.insert(cells, normal, layer, axis=1)
    q = _solve(space, points, _THOROUGH, position_only=True)
    found = ~np.isnan(q[:, 0])
    reached, (best, shares) = tuple(cells[found].T), np.full((2, *sampled.shape), np.nan)
    best[reached] = np.fmax(sampled[reached], task_manipulability(space.arm, q[found], space.moves))
    shares[reached], dexterous[reached] = _dexterity(space, points[found], _SHARED, progress)
    return Slice(best, shares, dexterous)


def _candidates(space: Workspace) -> NDArray[np.bool_]:
    """The cells with a sample, and their neighbours, which chance may have missed."""
    hit = np.pad(space.manipulability >= 0, 1)
    moved = [np.roll(hit, step, axis) for axis in range(3) for step in (-1, 1)]
    return np.any([hit, *moved], axis=0)[1:-1, 1:-1, 1:-1]


def _solve(space: Workspace, targets: Array, starts: int, position_only: bool = False) -> Array:
    """A state for each target. Where none was found, its first number is NaN."""
    arm, tolerance = space.arm, None
    if space.moves.angular < 2:  # Leave room for axes that are not quite parallel.
        tolerance = (space.extent.upper - space.extent.lower)[~space.spread].sum(), FLAT
    settings = Options(arm, position_only=position_only, tolerance=tolerance).settings
    rows = np.ascontiguousarray(read_targets("targets", targets, position_only)).reshape(-1, 4)
    q = np.empty((len(targets), arm.dof))

    def work(a: int, b: int) -> None:
        find_states.call(arm.packed, settings, rows[4 * a : 4 * b], NO_SEED, q[a:b], starts)

    split(work, len(q), _GRAIN)
    return q


def _dexterity(
    space: Workspace, points: Array, shared: int, progress: Progress
) -> tuple[Array, NDArray[np.bool_]]:
    """The part of `shared` orientations that each point takes, and whether it takes all there are.

    A point gets a thorough search only as long as it may still be dexterous.
    """
    moves, counts = space.moves, np.zeros(len(points))
    if not moves.independent or moves.angular in (0, 2):
        return counts, counts > 0
    poses, alive = _orientations(space), np.ones(len(points), bool)
    for turn in range(ORIENTATIONS):
        targets = poses[(np.arange(len(points)) + _STRIDE * turn) % ORIENTATIONS]
        targets[:, :3, 3] = points
        reached = np.zeros(len(points), bool)
        for chosen, starts in ((alive, _THOROUGH), (~alive & (turn < shared), _QUICK)):
            reached[chosen] = ~np.isnan(_solve(space, targets[chosen], starts)[:, 0])
        counts += reached * (turn < shared)
        alive &= reached
        progress((turn + 1) / ORIENTATIONS)
    return counts / shared, alive


def _orientations(space: Workspace) -> Array:
    """Transforms whose rotations are spread evenly over those that the arm has."""
    parts = (np.arange(ORIENTATIONS) + 0.5) / ORIENTATIONS
    if space.moves.angular == 1:
        q = sample_states(space.arm, 1)[0]
        axis = np.linalg.svd(jacobian(space.arm, q)[3:])[0][:, 0]
        quaternions = np.c_[np.outer(np.sin(np.pi * parts), axis), np.cos(np.pi * parts)]
        first = forward_kinematics(space.arm, q)
    else:  # a super-Fibonacci spiral
        a, b = (2 * np.pi * ORIENTATIONS * parts / k for k in (np.sqrt(2), 1.5337511687552043))
        radii = np.sqrt([parts, parts, 1 - parts, 1 - parts])
        quaternions, first = (radii * [np.sin(a), np.cos(a), np.sin(b), np.cos(b)]).T, np.eye(4)
    return transform_from_rotation(rotation_from_quaternion(quaternions)) @ first
