"""Checks the settings of admittance and impedance, which have a number for each of six axes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...arrays import Array, as_floats, check_finite
from ...errors import KinematicsError, unknown_name
from ..twist.status import AXES

_RADIUS = 0.2  # m


def per_axis(name: str, given: ArrayLike, lever: float = _RADIUS**2) -> Array:
    """Six numbers, from six or from (linear, angular). One is linear, and times `lever` angular."""
    values = as_floats(name, given)
    check_finite(name, values)
    if values.shape not in ((1,), (2,), (6,)) or values.min() < 0:
        raise KinematicsError(
            f"{name} is {given!r:.80}; give one number, two (linear, angular) or six, none negative"
        )
    values = values * (1.0, lever) if len(values) == 1 else values
    return np.repeat(values, 6 // len(values))


def held_wrench(given: ArrayLike | None) -> Array:
    values = np.zeros(6) if given is None else as_floats("force", given)
    check_finite("force", values)
    if values.shape not in ((3,), (6,)):
        raise KinematicsError(f"force has shape {values.shape}; give 3 numbers, or 6 with moments")
    return np.concatenate([values, np.zeros(6 - len(values))])


def axis_mask(axes: Iterable[str]) -> NDArray[np.bool_]:
    names = [axes] if isinstance(axes, str) else list(axes)
    for name in names:
        if name not in AXES:
            raise unknown_name("axis", name, AXES)
    return np.array([axis in names for axis in AXES])
