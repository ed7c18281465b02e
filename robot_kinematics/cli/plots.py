"""Makes, saves and shows figures. Importing this loads matplotlib, so do it only to draw."""

import contextlib
import io
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ..errors import KinematicsError
from ..view.picture import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY
from ..view.picture import RED as RED
from .output import printable, save

try:
    import matplotlib
    from matplotlib.figure import Figure
except ImportError as error:
    raise KinematicsError("plots need matplotlib; install it: pip install matplotlib") from error

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, "#8c6d31", GREY)

FORMATS = (".png", ".svg", ".pdf")
_STYLE = {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "text.usetex": False,
}


def plain(text: str) -> str:
    """`text` for a title or label: matplotlib reads no formula in it, and a legend keeps it."""
    text = printable(text).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


@contextlib.contextmanager
def figure(arguments: Namespace, title: str, size: tuple[float, float]) -> Iterator[Figure]:
    """A figure of `size` inches to draw on. On leaving, it is saved and shown as the user asked."""
    path = Path(arguments.plot).expanduser() if arguments.plot else None
    if path and path.suffix.lower() not in FORMATS:
        raise KinematicsError(f"--plot {path} must end in one of: {', '.join(FORMATS)}")
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        if arguments.show:
            from matplotlib import pyplot

            page = pyplot.figure(figsize=size, constrained_layout=True)
            if not getattr(page.canvas, "required_interactive_framework", None):
                raise KinematicsError("--show cannot open a window here; use --plot FILE instead")
        else:
            page = Figure(figsize=size, constrained_layout=True)
        page.suptitle(plain(title), fontweight="bold")
        yield page
        if path:
            image = io.BytesIO()
            page.savefig(image, format=path.suffix[1:].lower(), dpi=110)
            save(str(path), image.getvalue())
        if arguments.show:
            pyplot.show()
