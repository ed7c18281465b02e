"""Columns of numbers as CSV."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence

import numpy as np

from .._kernels.layout import LARGEST
from ..arrays import Array
from ..errors import KinematicsError
from .files import PathLike, read_bytes

MAX_CSV_BYTES = 64 * 2**20
_TITLE_LINES = 50  # how far down the header may be
_COMMENT = re.compile(r"#(?!#+$|[A-Z][A-Z/0]+[!?]?$)")  # but not a spreadsheet's #### or #N/A
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_columns(
    path: PathLike, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Array]:
    """The named columns, in any order and case. Other columns, and lines above the header or
    starting with #, are ignored. With semicolons or tabs between cells, decimals may have a comma.
    """
    try:
        lines = read_bytes(path, MAX_CSV_BYTES).decode("utf-8-sig").splitlines()
        return _columns(lines, required, optional)
    except UnicodeDecodeError as error:
        raise KinematicsError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from error
    except (csv.Error, _Fault) as error:
        raise KinematicsError(f"{os.path.basename(path)}: {error}") from error


def to_csv(columns: Mapping[str, Array]) -> str:
    """A name that a spreadsheet would run as a formula gets an apostrophe, which reading drops."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow("'" + name if name.startswith(_FORMULA_STARTS) else name for name in columns)
    writer.writerows(np.transpose(list(columns.values())).tolist())
    return text.getvalue()


class _Fault(Exception):
    pass


def _key(name: str) -> str:
    return name.strip().lstrip("#'").strip().casefold()


def _header(lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line with all of `required`: its index, its delimiter and its names."""
    missing = list(required)
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in ",;\t|":
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            keys = [_key(name) for name in names]
            absent = [name for name in required if _key(name) not in keys]
            if not absent:
                return index, delimiter, keys
            missing = min(missing, absent, key=len)
    raise _Fault(f"no header names {', '.join(missing)}; the columns are: {', '.join(required)}")


def _columns(
    lines: list[str], required: Sequence[str], optional: Sequence[str]
) -> dict[str, Array]:
    start, delimiter, keys = _header(lines, required)
    names = [*required, *(name for name in optional if _key(name) in keys)]
    for name in names:
        if keys.count(_key(name)) > 1 or sum(_key(other) == _key(name) for other in names) > 1:
            raise _Fault(f"several columns are named {name!r}; keep one")
    for key in keys:
        if (bare := re.split(r"\s*[(\[]", key)[0]) not in keys and bare in map(_key, optional):
            raise _Fault(f"the column {key!r} must be named {bare!r}, with no unit")
    places = [keys.index(_key(name)) for name in names]
    width = max(i for i, key in enumerate(keys) if key) + 1
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    rows, numbers = [], []
    marks: set[str] = set()
    for cells in reader:
        if not "".join(cells).strip() or _COMMENT.match(cells[0]):
            continue
        line = start + 1 + reader.line_num
        if len(cells) <= max(places) or "".join(cells[width:]).strip():
            raise _Fault(
                f"line {line} has the wrong number of cells, {len(cells)} for {width}; "
                "between commas, decimals need a point"
            )
        text = "\n".join([cells[place] for place in places])
        if delimiter == "," and "," in text:  # "1,234" may be a thousand times 1.234
            raise _Fault(
                f"line {line} has a comma in a number; between commas, decimals need a point"
            )
        marks.update(mark for mark in ".," if mark in text)
        if len(marks) > 1:
            raise _Fault(f"line {line}: the numbers have both points and commas; use points only")
        rows.append(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").split("\n"))
        numbers.append(line)
    if not rows:
        raise _Fault("there are no rows below the header")
    try:
        table = np.array(rows, float)
    except ValueError:
        table = np.array([[_float(cell) for cell in row] for row in rows])
    for row, column in np.argwhere(~(np.abs(table) < LARGEST))[:1]:
        raise _Fault(
            f"line {numbers[row]} has {rows[row][column]!r:.40} for {names[column]}; "
            "give a finite number with no unit"
        )
    return {name: table[:, i].copy() for i, name in enumerate(names)}


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
