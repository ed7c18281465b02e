"""Columns of numbers as CSV."""

import contextlib
import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TextIO

import numpy as np

from .._kernels.tolerances import LARGEST
from ..arrays import Array
from ..errors import KinematicsError
from .files import PathLike, unreadable

MAX_CSV_BYTES = 64 * 2**20
_TITLE_LINES = 50  # how far down the header may be
_BLOCK = 2**22  # characters that are read at once, and the most in one line
_COMMENT = re.compile(r"#(?!#+$|[A-Z][A-Z/0]+[!?]?$)")  # but not a spreadsheet's #### or #N/A
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextlib.contextmanager
def open_csv(path: PathLike) -> Iterator[TextIO]:
    """The file as text. What goes wrong while it is read becomes an error that names it."""
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise KinematicsError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from error
    except (csv.Error, KinematicsError) as error:
        raise KinematicsError(f"{os.path.basename(path)}: {error}") from error
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error


def read_columns(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    limit: int = MAX_CSV_BYTES,
    gaps: bool = False,
    progress: Callable[[float], None] = lambda _: None,
    unread: Callable[[list[str]], None] = lambda _: None,
) -> dict[str, Array]:
    """The named columns, in any order and case. Other columns, and lines above the header or
    starting with #, are ignored. With semicolons or tabs between cells, decimals may have a comma.

    `limit` is in bytes. With `gaps`, a cell may be NaN. `progress` is told the fraction read, and
    `unread` the names of the other columns.
    """
    with open_csv(path) as file:
        size, done = os.fstat(file.fileno()).st_size, 0
        table = _Table(file, required, optional, gaps)
        unread(table.unread)
        columns = [bytearray() for _ in table.names]  # Many small blocks would never be given back.
        while text := file.read(_BLOCK):
            if max(size, done := done + len(text)) > limit:
                raise KinematicsError(f"it is over the limit of {limit // 2**20} MiB")
            for column, part in zip(columns, table.numbers(text + _line(file)).T):
                column.extend(part.tobytes())
            progress(done / max(size, done))
        if not columns[0]:
            raise KinematicsError("there are no rows below the header")
    return {name: np.frombuffer(column) for name, column in zip(table.names, columns)}


def to_csv(columns: Mapping[str, Array]) -> str:
    """A name that a spreadsheet would run as a formula gets an apostrophe, which reading drops."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow("'" + name if name.startswith(_FORMULA_STARTS) else name for name in columns)
    writer.writerows(np.transpose(list(columns.values())).tolist())
    return text.getvalue()


def _line(file: TextIO) -> str:
    if len(line := file.readline(_BLOCK)) == _BLOCK:
        raise KinematicsError(f"a line is over the limit of {_BLOCK // 2**20} MiB")
    return line


def _key(name: str) -> str:
    return name.strip().lstrip("#'").strip().casefold()


def _header(file: TextIO, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """Read to the first line with all of `required`. Returns its number, delimiter and names."""
    missing = list(required)
    for number in range(1, _TITLE_LINES + 1):
        line = _line(file)
        for delimiter in ",;\t|":
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            keys = [_key(name) for name in names]
            absent = [name for name in required if _key(name) not in keys]
            if not absent:
                return number, delimiter, keys
            missing = min(missing, absent, key=len)
    raise KinematicsError(
        f"no header names {', '.join(missing)}; the columns are: {', '.join(required)}"
    )


class _Table:
    """Reads the header, and then turns blocks of whole lines into the columns `names`."""

    def __init__(
        self, file: TextIO, required: Sequence[str], optional: Sequence[str], gaps: bool
    ) -> None:
        self._lines_read, self._delimiter, keys = _header(file, required)
        self.names = [*required, *(name for name in optional if _key(name) in keys)]
        wanted, known, spare = [_key(n) for n in self.names], set(keys), set(map(_key, optional))
        for name, key in zip(self.names, wanted):
            if keys.count(key) > 1 or wanted.count(key) > 1:
                raise KinematicsError(f"several columns are named {name!r}; keep one")
        for key in keys:
            if (bare := re.split(r"[(\[]", key)[0].rstrip()) not in known and bare in spare:
                raise KinematicsError(f"the column {key!r} must be named {bare!r}, with no unit")
        self.unread = [key for key in keys if key and key not in wanted]
        self._places, self._count = [keys.index(key) for key in wanted], len(keys)
        self._width = max(i for i, key in enumerate(keys) if key or i in self._places) + 1
        self._gaps = gaps
        self._marks: set[str] = set()  # the decimal marks so far

    def numbers(self, text: str) -> Array:
        lines = text.removesuffix("\n").split("\n")
        try:
            table = self._regular(text, lines)
        except ValueError:
            table = self._cell_by_cell(lines)
        self._lines_read += len(lines)
        return table

    def _usable(self, table: Array) -> np.ndarray:
        return (np.abs(table) < LARGEST) | (self._gaps & np.isnan(table))

    def _regular(self, text: str, lines: list[str]) -> Array:
        """The quick way. It raises a ValueError for anything that might need care."""
        delimiter = self._delimiter
        marks = self._marks.union(mark for mark in ".," if mark != delimiter and mark in text)
        blanks = delimiter * (self._count - self._width)
        even = all(x.count(delimiter) == self._count - 1 and x.endswith(blanks) for x in lines)
        if not even or len(marks) > 1 or '"' in text or "#" in text or not text.strip():
            raise ValueError
        if "," in marks:
            lines = [line.replace(",", ".") for line in lines]
        table = np.loadtxt(lines, delimiter=delimiter, usecols=self._places, ndmin=2)
        if not self._usable(table).all():
            raise ValueError
        self._marks = marks
        return table

    def _cell_by_cell(self, lines: list[str]) -> Array:
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        places, width, rows, numbers = self._places, self._width, [], []
        for cells in reader:
            if not "".join(cells).strip() or _COMMENT.match(cells[0]):
                continue
            line = self._lines_read + reader.line_num
            if len(cells) <= max(places) or "".join(cells[width:]).strip():
                raise KinematicsError(
                    f"line {line} has the wrong number of cells, {len(cells)} for {width}; "
                    "between commas, decimals need a point"
                )
            text = "\n".join([cells[place] for place in places])
            if self._delimiter == "," and "," in text:  # "1,234" may be a thousand times 1.234
                raise KinematicsError(
                    f"line {line} has a comma in a number; between commas, decimals need a point"
                )
            self._marks.update(mark for mark in ".," if mark in text)
            if len(self._marks) > 1:
                raise KinematicsError(
                    f"line {line}: the numbers have both points and commas; use points only"
                )
            rows.append(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").split("\n"))
            numbers.append(line)
        table = np.array([list(map(_float, row)) for row in rows]).reshape(-1, len(places))
        for row, column in np.argwhere(~self._usable(table))[:1]:
            raise KinematicsError(
                f"line {numbers[row]} has {rows[row][column]!r:.40} for {self.names[column]}; "
                "give a finite number with no unit"
            )
        return table


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.inf
