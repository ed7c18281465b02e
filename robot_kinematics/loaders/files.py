"""Reads XML and YAML within stated limits, and finds ROS packages."""

import os
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..errors import KinematicsError

MAX_BYTES = 16 * 2**20
MAX_NESTING = 64
MAX_ELEMENTS = 200_000

PathLike = str | os.PathLike[str]
Folders = Iterable[PathLike] | PathLike


def read_bytes(path: PathLike, limit: int = MAX_BYTES) -> bytes:
    """The file's contents, if there are at most `limit` bytes."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error
    if len(data) > limit:
        raise KinematicsError(f"{path} is over the limit of {limit // 2**20} MiB")
    return data


def unreadable(path: PathLike, error: Exception) -> KinematicsError:
    reason = getattr(error, "strerror", error)
    return KinematicsError(f"cannot read {os.fspath(path)!r:.300}: {reason}")


def parse_xml(data: str | bytes) -> Element:
    """The root element. Prefixes stay part of a tag's name, declared or not, as they do in ROS."""
    if len(data) > MAX_BYTES:
        raise KinematicsError(f"the XML is over the limit of {MAX_BYTES // 2**20} MiB")
    builder, parser = TreeBuilder(), expat.ParserCreate()
    depth = count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        depth, count = depth + 1, count + 1
        if depth > MAX_NESTING or count > MAX_ELEMENTS:
            raise KinematicsError(
                f"the XML is over the limit of {MAX_NESTING} levels or {MAX_ELEMENTS} elements"
            )
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse(*_: object) -> None:
        raise KinematicsError("the XML declares entities or attributes; remove its DOCTYPE")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    text = data.lstrip()
    if not text:
        raise KinematicsError("there is no XML: the file or text is empty")
    try:
        parser.Parse(text, True)
    except KinematicsError:
        raise
    except expat.ExpatError as error:
        blank = len(data[: len(data) - len(text) + 1].splitlines()) - 1
        raise KinematicsError(
            f"broken XML at line {error.lineno + max(blank, 0)}, column {error.offset + 1}: "
            f"{expat.ErrorString(error.code)}. Mend it there, and save the file as UTF-8"
        ) from error
    except (ValueError, LookupError) as error:
        raise KinematicsError(f"cannot decode the XML ({error}); save it as UTF-8") from error
    return builder.close()


def folders(package_dirs: Folders) -> list[Path]:
    """Absolute, because xacro takes a relative path from the file that it is reading."""
    given = [package_dirs] if isinstance(package_dirs, str | os.PathLike) else package_dirs
    return [Path(os.path.abspath(os.path.expanduser(folder))) for folder in given]


def find_package(name: str, near: Path | None, package_dirs: Folders = ()) -> Path:
    """A ROS package's folder: in `package_dirs`, a sourced workspace, or around `near`."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    places = folders(package_dirs)
    places += [Path(prefix, "share") for prefix in prefixes if prefix]
    places += [near, *near.parents] if near else []
    for place in places:
        if os.path.isfile(place / "package.xml") and _declares(place, name):
            return place
        if os.path.isdir(place / name):
            return place / name
        if place.name == name:
            return place
    raise KinematicsError(
        f"cannot find the package {name!r}; source its workspace, or name the folder that holds "
        "it in package_dirs"
    )


def _declares(folder: Path, name: str) -> bool:
    return f"<name>{name}</name>".encode() in read_bytes(folder / "package.xml")
