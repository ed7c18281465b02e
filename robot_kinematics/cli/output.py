"""Text, tables, JSON and progress bars. What is printed stays plain text, whatever is in it.

Colour and progress bars need a terminal and rich; the text is the same without them.
"""

import contextlib
import enum
import importlib.util
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

from ..saving import save_file

OK = 0
PROBLEM = 1  #: the command ran, and its answer is no: unreachable, over a limit, a faulty model
BAD_INPUT = 2


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out so that no terminal obeys them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def number(value: float, decimals: int = 4) -> str:
    """Fixed decimals, so that columns line up. A dash stands for what is unknown or unlimited."""
    if not math.isfinite(value):
        return "-"
    return f"{round(value, decimals) + 0.0:.{decimals}f}" if abs(value) < 1e9 else f"{value:.3g}"


def vector(values: Iterable[float], decimals: int = 4) -> str:
    return " ".join(number(value, decimals) for value in values)


def percentages(values: Iterable[float], limits: Iterable[float]) -> list[float]:
    """Each value as a percentage of its limit, or NaN if that is unknown."""
    return [100 * v / limit if limit < math.inf else math.nan for v, limit in zip(values, limits)]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def say(text: str = "", style: str = "") -> None:
    """Print one line. `style` is one of rich's, such as "bold", "red" or "yellow"."""
    if style and _decorated(sys.stdout):
        from rich.console import Console
        from rich.text import Text

        Console().print(Text(printable(text), style), soft_wrap=True)
    else:
        print(printable(text))


def warn(text: str) -> None:
    """Print to standard error, which keeps JSON on standard output clean."""
    lines = "\n".join(map(printable, text.split("\n")))
    print(f"robot-kinematics: {lines}", file=sys.stderr)


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[Any]],
    title: str = "",
    decimals: int | Sequence[int] = 4,
    styles: Sequence[str] = (),
) -> None:
    """Print a table and a blank line. Numbers align right; nothing is cut or wrapped.

    `decimals` is for all columns or for each, and `styles` has one style for each row.
    """
    rows = [list(row) for row in rows]
    columns = []
    for i, header in enumerate(headers):
        values = [row[i] for row in rows]
        places = decimals if isinstance(decimals, int) else decimals[i]
        cells = [number(v, places) if isinstance(v, float) else printable(str(v)) for v in values]
        cells.insert(0, printable(header))
        align = str.ljust if all(isinstance(value, str) for value in values) else str.rjust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    if title:
        say(title, "bold")
    if any(headers):
        say(lines[0], "bold")
        say("  ".join("-" * len(column[0]) for column in columns).rstrip(), "dim")
    for i, line in enumerate(lines[1:]):
        say(line, styles[i] if styles else "")
    say()


def facts(pairs: Mapping[str, str], title: str = "") -> None:
    """Print labels and their values in two columns."""
    table(["", ""], pairs.items(), title)


def print_json(data: Any) -> None:
    """Print strict JSON. Arrays become lists, enums their names, and inf and NaN null."""
    print(json.dumps(_plain(data), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, enum.Enum):
        return value.name.lower()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def save(path: str, data: str | bytes) -> None:
    """Write a file, and say so."""
    save_file(path, data)
    warn(f"wrote {path}")


@contextlib.contextmanager
def progress(text: str) -> Iterator[Callable[[float], None]]:
    """Show a bar on standard error. Call what this yields with the fraction done, 0 to 1."""
    if not _decorated(sys.stderr):
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    label = bars.TextColumn("{task.description}", markup=False)
    columns = label, bars.BarColumn(), bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(printable(text), total=1.0)
        yield lambda done: bar.update(task, completed=done)


def _decorated(stream: TextIO) -> bool:
    return stream.isatty() and importlib.util.find_spec("rich") is not None
