"""A recording's columns from CSV, also when it is far too long to parse cell by cell."""

import csv
import itertools
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..loaders.csv_files import MAX_CSV_BYTES, read_columns

MAX_BYTES = 2**31
_SHORT = 2**22  # bytes
_HEAD = 2**16  # characters in which the header is looked for
_LONGEST_LINE = 2**20
_BLOCK = 20_000  # lines
_TIMES = ("time", "t", "timestamp", "stamp", "__time")
_NAMINGS = ("{topic}/{joint}/{field}", "{joint}/{field}", "{joint}_{field}", "{joint}.{field}")


def read_table(
    path: Path, joints: Sequence[str], topic: str | None, progress: Callable[[float], None]
) -> tuple[Array | None, Array, Array, Array | None]:
    """Time, positions, efforts and velocities of `joints`."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            head, size = file.read(_HEAD).casefold(), os.fstat(file.fileno()).st_size
    except UnicodeDecodeError as error:
        raise KinematicsError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from error
    except OSError as error:
        raise KinematicsError(f"cannot read {path}: {error.strerror}") from error
    if size > MAX_BYTES:
        raise KinematicsError(f"{path} is over the limit of {MAX_BYTES // 2**30} GiB")

    def names(naming: str, field: str) -> list[str]:
        return [naming.format(topic=topic or "/joint_states", joint=j, field=field) for j in joints]

    used = (n for n in _NAMINGS if any(name.casefold() in head for name in names(n, "position")))
    naming = next(used, _NAMINGS[-1])
    q, tau, qd = (names(naming, field) for field in ("position", "effort", "velocity"))
    columns = None
    if size > _SHORT:
        try:
            columns = _read_long(path, q + tau, [*_TIMES, *qd], lambda done: progress(done / size))
        except (ValueError, csv.Error) as error:
            if size > MAX_CSV_BYTES:
                raise KinematicsError(
                    f"{path.name}: {error!s:.300}; a file this long needs a number in every cell"
                ) from error
    table = columns or read_columns(path, q + tau, [*_TIMES, *qd])

    def gather(group: list[str]) -> Array:
        return np.column_stack([table.pop(name) for name in group])

    t = next((table[name] for name in _TIMES if name in table), None)
    return t, gather(q), gather(tau), gather(qd) if set(qd) <= set(table) else None


def _read_long(
    path: Path, required: list[str], optional: list[str], progress: Callable[[int], None]
) -> dict[str, Array]:
    """As `read_columns`, a block at a time. Anything irregular raises a ValueError."""
    with open(path, encoding="utf-8-sig") as file:
        lines = iter(lambda: file.readline(_LONGEST_LINE), "")
        titles = itertools.islice(lines, 50)
        header = next((line for line in titles if required[0].casefold() in line.casefold()), "")
        delimiter = max(",;\t", key=header.count)
        keys = [
            key.strip(" #\n").casefold()
            for key in next(csv.reader([header], delimiter=delimiter), [])
        ]
        names = required + [name for name in optional if name.casefold() in keys]
        for name in names:
            if keys.count(name.casefold()) != 1:
                raise ValueError(f"exactly one column must be named {name}")
        places = [keys.index(name.casefold()) for name in names]
        blocks: list[list[Array]] = [[] for _ in names]
        while block := list(itertools.islice(lines, _BLOCK)):
            block = [line for line in block if line.strip(",; \t\n") and line[0] != "#"]
            if any(line.count(delimiter) != len(keys) - 1 for line in block):
                raise ValueError(f"a line does not have the header's {len(keys)} cells")
            if delimiter != ",":
                block = [line.replace(",", ".") for line in block]
            if block:
                table = np.loadtxt(block, delimiter=delimiter, usecols=places, ndmin=2)
                for parts, column in zip(blocks, table.T):
                    parts.append(column.copy())
            progress(os.lseek(file.fileno(), 0, os.SEEK_CUR))
    return {name: np.concatenate(blocks.pop(0)) for name in names}
