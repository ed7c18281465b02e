"""`rk.from_dh`: an arm from the columns of a DH table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, as_floats, checked
from ..errors import KinematicsError, unknown_name
from ..model import Arm
from ..model.arm import LIMITS
from ..spatial import check_transform
from .dh_reader import TENSOR_PARTS, parse_name, parse_rows, parse_units
from .dh_table import DHTable, check_convention

_TYPES = {"R": "revolute", "P": "prismatic", "F": "fixed"}


def from_dh(
    a: ArrayLike,
    alpha: ArrayLike,
    d: ArrayLike,
    theta: ArrayLike = 0.0,
    joint_types: str | None = None,
    convention: str | None = None,
    *,
    beta: ArrayLike = 0.0,
    directions: ArrayLike = 1,
    masses: ArrayLike | None = None,
    centres: ArrayLike | None = None,
    inertias: ArrayLike | None = None,
    base: ArrayLike | None = None,
    tool: ArrayLike | None = None,
    length_unit: str = "m",
    angle_unit: str = "rad",
    inertia_unit: str | None = None,
    joint_names: Sequence[str] | None = None,
    name: str = "arm",
    **limits: ArrayLike,
) -> Arm:
    """The arm of a DH table, from "base_link" to "tool0". `convention` is required.

        "standard":  T_(i-1)_i = Rz(theta) Tz(d) Tx(a) Rx(alpha)
        "modified":  T_(i-1)_i = Rx(alpha) Tx(a) Rz(theta) Tz(d)

    A column is one number for each row, or one for all. `joint_types` has a letter for each row:
    R (the default), P, or F for a fixed row such as a flange. A joint adds direction * q to its
    theta or d, so those hold the offsets. `centres` (rows x 3) and `inertias` (rows x 3 x 3, about
    the centre) are in the row's DH frame, and `masses` in kg. The 4x4 `base` places frame 0, and
    `tool` the tip in the last frame. `limits` are named as in `Arm.with_limits`.

    The units apply to every length and angle given here. The arm itself is always in SI units.
    """
    convention = check_convention(convention)
    named = {"length": length_unit, "angle": angle_unit, "inertia": inertia_unit}
    units = parse_units({kind: unit for kind, unit in named.items() if unit is not None})
    for limit in set(limits) - set(LIMITS):
        raise unknown_name("argument of from_dh", limit, LIMITS)
    given = {"a": a, "alpha": alpha, "d": d, "theta": theta, "beta": beta, **limits}
    given |= {"directions": directions} | ({} if masses is None else {"mass": masses})
    rows = _rows(given, joint_types, joint_names)
    for row in rows:
        if (direction := row.pop("directions")) not in (1, -1):
            raise KinematicsError(f"directions has {direction:g}; each must be 1 or -1")
        row["reversed"] = direction < 0
        if row["type"] == "fixed":
            for key in ("reversed", *limits):
                del row[key]
    if centres is not None:
        for row, centre in zip(rows, checked("centres", centres, (len(rows), 3))):
            row["centre"] = centre.tolist()
    if inertias is not None:
        tensors = checked("inertias", inertias, (len(rows), 3, 3))
        if not np.allclose(tensors, tensors.swapaxes(1, 2), rtol=1e-6, atol=1e-12):
            raise KinematicsError("each of inertias must be symmetric")
        for row, tensor in zip(rows, tensors):
            row["inertia"] = {part: float(tensor[index]) for part, index in TENSOR_PARTS.items()}
    ends = _pose("base", base, units.length), _pose("tool", tool, units.length)
    return DHTable(convention, parse_rows(rows, units), parse_name("name", name), *ends).arm()


def _rows(
    given: dict[str, ArrayLike], joint_types: str | None, joint_names: Sequence[str] | None
) -> list[dict[str, Any]]:
    """The columns as the rows of an arm file."""
    columns: dict[str, list[Any]] = {}
    shared: dict[str, Any] = {"type": "revolute"}
    for key, value in given.items():
        array = as_floats(key, value)
        if array.ndim > 1:
            raise KinematicsError(f"{key} has shape {array.shape}; give one number for each row")
        if np.ndim(value):
            columns[key] = array.tolist()
        else:
            shared[key] = array.item()
    if joint_types is not None:
        if not isinstance(joint_types, str) or set(joint_types.upper()) - set(_TYPES):
            raise KinematicsError(
                f"joint_types is {joint_types!r:.80}; give R, P or F for each row, as in 'RRPR'"
            )
        columns["type"] = [_TYPES[letter] for letter in joint_types.upper()]
    if joint_names is not None:
        if not isinstance(joint_names, list | tuple):
            raise KinematicsError("joint_names must be a list with a name for each row")
        columns["name"] = list(joint_names)
    if len({len(column) for column in columns.values()}) > 1:
        sizes = ", ".join(f"{key} has {len(column)}" for key, column in columns.items())
        raise KinematicsError(f"the columns differ in length ({sizes}); give a value for each row")
    rows = zip(*columns.values()) if columns else [()]
    return [shared | dict(zip(columns, row)) for row in rows]


def _pose(name: str, value: ArrayLike | None, length_unit: float) -> Array:
    T = np.eye(4) if value is None else check_transform(name, value).copy()
    T[:3, 3] *= length_unit
    return T
