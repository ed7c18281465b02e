"""Catches slips that leave a file valid: degrees, millimetres and misspelt names.

Each bound is far from what a real cell needs, and scales with the arm's length, so a gantry passes.
"""

import difflib
import math
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from ..errors import KinematicsError
from ..model import Arm


def in_millimetres(what: str) -> KinematicsError:
    return KinematicsError(f"{what}, which looks like millimetres; give lengths in metres")


def room(arm: Arm) -> float:
    """More metres than anything that the arm can touch is thick, or its floor is away."""
    return max(10.0, 5 * arm.length)


def check_radians(name: str, angles: ArrayLike, hint: str = "give angles in radians") -> None:
    if (largest := np.abs(angles).max()) > math.tau + 0.01:
        raise KinematicsError(
            f"{name} has an angle of {largest:g}, over a turn, which looks like degrees; {hint}"
        )


def check_carried(name: str, lengths: ArrayLike, arm: Arm) -> None:
    """The size or offset of something that the arm carries."""
    if (largest := np.abs(lengths).max()) > max(3.0, 3 * arm.length):
        raise in_millimetres(f"{name} reaches {largest:g} m on an arm {arm.length:.2g} m long")


def check_fixed(name: str, size: ArrayLike, position: ArrayLike, arm: Arm) -> None:
    """The sides of something fixed, and where it is from the base. A thin slab may be vast."""
    thinnest, widest = np.min(size), np.max(size)
    if thinnest > room(arm) or (thinnest >= 1 and widest > 5 * room(arm)):
        raise in_millimetres(f"{name} is {thinnest:g} m thick and {widest:g} m wide")
    if (distance := np.linalg.norm(position)) > 5 * room(arm) + widest / 2:
        raise in_millimetres(f"{name} is {distance:.4g} m from the arm's base")


def misspelt(name: str, known: Collection[str]) -> str | None:
    """The one of `known` that `name` nearly is, but for its case, or a letter or two."""
    word = name[:80].lower()
    shuffled = [other for other in known if sorted(other) == sorted(word)]
    return next(iter(shuffled or difflib.get_close_matches(word, known, 1, 0.82)), None)
