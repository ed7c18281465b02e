"""Writes a DH table as a YAML arm file."""

import math
import re
from typing import Any

import numpy as np
import yaml

from ..arrays import Array
from ..spatial import to_rpy
from .dh_reader import (
    ALWAYS_SI,
    FORMAT_VERSION,
    GEOMETRY,
    MOTION_LIMITS,
    TENSOR_PARTS,
    Units,
    parse_rows,
    parse_units,
)
from .dh_table import DHRow, DHTable


def to_yaml(table: DHTable, length_unit: str = "m", angle_unit: str = "rad") -> str:
    """The text of an arm file, which `rk.load` and every node and command read."""
    lines = []
    for key, value in as_document(table, length_unit, angle_unit).items():
        if key != "joints":
            lines.append(f"{key}: {_flow(value)}")
            continue
        lines.append("joints:")
        for row in value:
            for i, (field, item) in enumerate(row.items()):
                lines.append(f"  {' ' if i else '-'} {field}: {_flow(item)}")
    return "\n".join(lines) + "\n"


def as_document(table: DHTable, length_unit: str, angle_unit: str) -> dict[str, Any]:
    """The contents of an arm file as plain data. What has its default value is left out."""
    named = {"length": length_unit, "angle": angle_unit}
    if any(row.inertia for row in table.rows):
        named["inertia"] = "kg*m^2"
    units = parse_units(named)
    document = {
        "format_version": FORMAT_VERSION,
        "name": table.name,
        "convention": table.convention,
        "units": named,
        "mount": {} if table.mount is None else _pose(table.mount, units),
        "base": {"name": table.base_name, **_pose(table.base, units)},
        "tool": {"name": table.tip_name, **_pose(table.tool, units)},
        "joints": (rows := [_row(row, units) for row in table.rows]),
    }
    parse_rows(rows, units)  # Never write what would not be read back.
    return {key: value for key, value in document.items() if value}


def _row(row: DHRow, units: Units) -> dict[str, Any]:
    joint = row.joint
    unit = units.length if joint.kind == "prismatic" else units.angle
    turns = joint.kind in ("revolute", "continuous")
    fields: dict[str, Any] = {"name": joint.name, "type": "revolute" if turns else joint.kind}
    for key, kind in GEOMETRY.items():
        if key != "beta" or row.beta:
            fields[key] = _scaled(getattr(row, key), getattr(units, kind))
    if joint.axis[2] < 0:
        fields["reversed"] = True
    for key in (*MOTION_LIMITS, *ALWAYS_SI):
        value = getattr(joint, key)
        if math.isfinite(value) and (value or key in MOTION_LIMITS):
            fields[key] = _scaled(value, 1.0 if key in ALWAYS_SI else unit)
    if mimic := joint.mimic:
        offset = _scaled(mimic.offset, unit)
        fields["mimic"] = {"joint": mimic.joint, "multiplier": mimic.multiplier, "offset": offset}
    if body := row.inertia:
        fields["mass"] = _scaled(body.mass, 1.0)
        fields["centre"] = [_scaled(value, units.length) for value in body.centre]
        fields["inertia"] = {part: _scaled(body.tensor[i], 1.0) for part, i in TENSOR_PARTS.items()}
    return fields


def _pose(T: Array, units: Units) -> dict[str, list[float]]:
    parts = {
        "xyz": [_scaled(value, units.length) for value in T[:3, 3]],
        "rpy": [_scaled(value, units.angle) for value in to_rpy(T)],
    }
    return {key: values for key, values in parts.items() if any(values)}


def _scaled(value: float, unit: float) -> float:
    """`value` in `unit`, without the digits below 1e-13 in SI units, which are rounding noise."""
    return round(float(value) / unit, 13 + round(math.log10(unit))) + 0.0


def _flow(value: Any) -> str:
    """`value` as YAML on one line. A name is quoted unless it can be read as nothing but text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return np.format_float_positional(value, trim="-")
    if re.fullmatch(r"[A-Za-z_][\w*^-]*", value, re.ASCII) and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', width=math.inf).strip()
