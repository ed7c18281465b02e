"""Reads a DH table from a YAML arm file, in the units that the file states."""

import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError, unknown_name
from ..model import Inertia, Joint, Mimic
from ..model.packing import MAX_BODIES
from ..spatial import origin_matrix
from .dh_table import DHRow, DHTable, check_convention
from .numbers import mentions_pi, parse_number
from .yaml_files import read_yaml

FORMAT_VERSION = 1
#: The size in SI units of each unit that a table may use.
UNITS = {
    "length": {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254},
    "angle": {"rad": 1.0, "deg": math.pi / 180},
    "inertia": {"kg*m^2": 1.0, "kg*cm^2": 1e-4, "kg*mm^2": 1e-6, "g*mm^2": 1e-9},
}
#: Each geometric parameter, and its kind of unit.
GEOMETRY = {"a": "length", "alpha": "angle", "d": "length", "theta": "angle", "beta": "angle"}
MOTION_LIMITS = ("lower", "upper", "max_velocity", "max_acceleration", "max_jerk")
ALWAYS_SI = ("max_effort", "damping", "friction")
TENSOR_PARTS = {f"i{'xyz'[i]}{'xyz'[j]}": (i, j) for i in range(3) for j in range(i, 3)}

_KINDS = ("revolute", "continuous", "prismatic", "fixed")
_FILE_KEYS = ("format_version", "name", "convention", "units", "mount", "base", "tool", "joints")
_MOVING_KEYS = ("reversed", *MOTION_LIMITS, *ALWAYS_SI, "mimic")
_ROW_KEYS = ("name", "type", *GEOMETRY, *_MOVING_KEYS, "mass", "centre", "inertia")


class Units(NamedTuple):
    """The size of each unit in SI. `inertia` is None if it is not known."""

    length: float
    angle: float
    inertia: float | None


def read_dh(path: Path) -> DHTable:
    data = read_yaml(path)
    try:
        table = _table(data, path.stem)
        table.arm()  # Its faults, too, should name the file.
    except KinematicsError as error:
        raise KinematicsError(f"{path.name}: {error}") from error
    return table


def _table(data: Any, default_name: str) -> DHTable:
    if not isinstance(data, dict) or not {"format_version", "convention", "joints"} & set(data):
        raise KinematicsError("this is no DH file: it needs convention, units and joints")
    version = data.get("format_version")
    if str(version) not in ("1", "1.0"):
        raise KinematicsError(
            f"format_version is {version!r:.40}, but this release reads {FORMAT_VERSION}; upgrade"
            if isinstance(version, int) and version > FORMAT_VERSION
            else f"the file needs the line 'format_version: {FORMAT_VERSION}'"
        )
    _section("the file", data, _FILE_KEYS)
    convention = check_convention(data.get("convention"))
    units = parse_units(data.get("units"))
    base, tool = (_section(k, data.get(k, {}), ("name", "xyz", "rpy")) for k in ("base", "tool"))
    mount = _section("mount", data.get("mount", {}), ("xyz", "rpy"))
    return DHTable(
        convention,
        parse_rows(data.get("joints"), units),
        parse_name("name", data.get("name", default_name)),
        _pose("base", base, units),
        _pose("tool", tool, units),
        _pose("mount", mount, units) if mount else None,
        parse_name("the base's name", base.get("name", DHTable.base_name)),
        parse_name("the tool's name", tool.get("name", DHTable.tip_name)),
    )


def parse_units(given: Any) -> Units:
    if not isinstance(given, dict) or not {"length", "angle"} <= set(given):
        raise KinematicsError("state the units, such as 'units: {length: mm, angle: deg}'")
    sizes = {}
    for kind, unit in _section("units", given, UNITS).items():
        if not isinstance(unit, str) or unit not in UNITS[kind]:
            raise unknown_name(f"{kind} unit", unit, UNITS[kind])
        sizes[kind] = UNITS[kind][unit]
    inertia = sizes.get("inertia", 1.0 if sizes["length"] == 1.0 else None)
    return Units(sizes["length"], sizes["angle"], inertia)


def parse_rows(rows: Any, units: Units) -> tuple[DHRow, ...]:
    if not isinstance(rows, list) or not 0 < len(rows) <= MAX_BODIES:
        raise KinematicsError(
            f"joints must be a list of 1 to {MAX_BODIES} rows, such as '- {{a: 0.4, d: 0}}'"
        )
    parsed = []
    for number, row in enumerate(rows, 1):
        try:
            parsed.append(_row(_section("the row", row, _ROW_KEYS), f"joint{number}", units))
        except KinematicsError as error:
            raise KinematicsError(f"joint {number}: {error}") from error
    sliders = {row.joint.name for row in parsed if row.joint.kind == "prismatic"}
    for joint in (row.joint for row in parsed):
        mixed = joint.mimic and (joint.mimic.joint in sliders) != (joint.name in sliders)
        if mixed and units[:2] != (1.0, 1.0):
            raise KinematicsError(
                f"{joint.name!r} mimics a joint of another type, so the units must be m and rad"
            )
    return tuple(parsed)


def parse_name(what: str, name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise KinematicsError(f"{what} is {name!r:.40}; it must be text, so put it in quotes")
    return name


def _row(row: dict[str, Any], default_name: str, units: Units) -> DHRow:
    kind = row.get("type", "revolute")
    if kind not in _KINDS:
        raise unknown_name("type", kind, _KINDS)
    barred = {"fixed": _MOVING_KEYS, "continuous": ("lower", "upper")}.get(kind, ())
    for key in set(barred) & set(row):
        raise KinematicsError(f"a {kind} joint has no {key}; remove it or change the type")
    geometry = {k: _number(k, row.get(k, 0), getattr(units, u)) for k, u in GEOMETRY.items()}
    _check_angles(geometry, units)
    unit = units.length if kind == "prismatic" else units.angle
    given = [key for key in (*MOTION_LIMITS, *ALWAYS_SI) if not _unlimited(key, row.get(key))]
    values: dict[str, Any] = {k: _number(k, row[k], 1 if k in ALWAYS_SI else unit) for k in given}
    if values.get("lower") == values.get("upper") == 0:
        raise KinematicsError("lower and upper are both 0; leave them out, or make the type fixed")
    if not isinstance(flipped := row.get("reversed", False), bool):
        raise KinematicsError(f"reversed is {flipped!r:.40}; it must be true or false")
    if "mimic" in row:
        mimic = _section("mimic", row["mimic"], ("joint", "multiplier", "offset"))
        values["mimic"] = Mimic(
            parse_name("the mimicked joint", mimic.get("joint")),
            _number("multiplier", mimic.get("multiplier", 1), 1.0),
            _number("offset", mimic.get("offset", 0), unit),
        )
    if kind == "revolute" and not {"lower", "upper"} & set(values):
        kind = "continuous"
    name = parse_name("name", row.get("name", default_name))
    joint = Joint(name, kind, "", "", axis=(0.0, 0.0, -1.0 if flipped else 1.0), **values)
    return DHRow(joint, inertia=_inertia(row, units), **geometry)


def _unlimited(key: str, value: Any) -> bool:
    if key in ("damping", "friction"):
        return value is None
    return value is None or value == (-math.inf if key == "lower" else math.inf)


def _check_angles(geometry: dict[str, float], units: Units) -> None:
    """Refuse the two mix-ups of degrees and radians that no real arm explains."""
    for key in ("alpha", "theta"):
        typed = geometry[key] / units.angle
        if units.angle == 1 and abs(typed) > 2 * math.pi + 0.01:
            raise KinematicsError(f"{key} is {typed:g} rad, over a turn; is the angle unit deg?")
        if units.angle != 1 and key == "alpha" and abs(abs(typed) - math.pi / 2) < 1e-3:
            raise KinematicsError(f"{key} is {typed:g} deg, which is pi/2; is the angle unit rad?")


def _inertia(row: dict[str, Any], units: Units) -> Inertia | None:
    if "mass" not in row:
        if "centre" in row or "inertia" in row:
            raise KinematicsError("a centre or an inertia needs a mass, in kg")
        return None
    if (mass := _number("mass", row["mass"], 1.0)) < 0:
        raise KinematicsError(f"the mass is {mass:g}; it must be 0 or more")
    if mass and "centre" not in row:
        raise KinematicsError("a mass needs its centre: [x, y, z] in this row's DH frame")
    tensor = np.zeros((3, 3))
    if "inertia" in row:
        if units.inertia is None:
            choices = ", ".join(UNITS["inertia"])
            raise KinematicsError(f"lengths are not in m, so state the inertia unit: {choices}")
        for part, value in _section("inertia", row["inertia"], TENSOR_PARTS).items():
            i, j = TENSOR_PARTS[part]
            tensor[i, j] = tensor[j, i] = _number(part, value, units.inertia)
    centre = _triple("centre", row.get("centre", [0, 0, 0]), units.length)
    return Inertia(mass, np.array(centre), tensor)


def _pose(name: str, section: dict[str, Any], units: Units) -> Array:
    rpy = _triple(f"{name}: rpy", section.get("rpy", [0, 0, 0]), units.angle)
    if units.angle == 1 and max(map(abs, rpy)) > 2 * math.pi + 0.01:
        raise KinematicsError(f"{name}: rpy is {rpy} rad, over a turn; is the angle unit deg?")
    return origin_matrix(_triple(f"{name}: xyz", section.get("xyz", [0, 0, 0]), units.length), rpy)


def _section(what: str, value: Any, keys: Collection[str]) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise KinematicsError(
            f"{what} is {value!r:.60}; write it as {{key: value, ...}} with keys among: "
            + ", ".join(keys)
        )
    for key in value:
        if isinstance(key, int | float):
            raise KinematicsError(f"{what} has a stray {key}; write decimals with a point")
        if key not in keys:
            if ":" in str(key):
                raise KinematicsError(f"{what} has {key!r:.40}; put a space after the colon")
            raise unknown_name(f"key in {what}:", key, keys)
    return dict(value)


def _triple(name: str, value: Any, unit: float) -> list[float]:
    items = value.split() if isinstance(value, str) else value  # "0 0 1" is how a URDF has it
    if not isinstance(items, list) or len(items) != 3:
        raise KinematicsError(
            f"{name} is {value!r:.60}; give 3 numbers with a point for decimals: [0, 0, 0.1]"
        )
    return [_number(name, item, unit) for item in items]


def _number(name: str, value: Any, unit: float) -> float:
    """`value` in SI units."""
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9 / unit:
        return value * unit
    text = str(value)
    if unit != 1 and mentions_pi(text):
        raise KinematicsError(f"{name} has {text!r:.40}, but its unit is not rad")
    return parse_number(name, text) * unit
