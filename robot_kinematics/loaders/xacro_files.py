"""Expands xacro, with or without ROS. Xacro evaluates Python, so it is for trusted input only."""

import threading
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from ..errors import KinematicsError
from .files import Folders, find_package, folders, parse_xml, read_bytes

_running = threading.Lock()  # xacro keeps its state in globals


def read_robot_xml(
    source: Path | str | bytes, arguments: Mapping[str, object] | None, package_dirs: Folders
) -> tuple[Element, str | bytes]:
    """The root and the text of a URDF or SRDF, from a file or text, with its xacro expanded.

    Xacro runs code, so text is expanded only if there are `arguments`, even empty ones.
    """
    data = read_bytes(source) if isinstance(source, Path) else source
    root = parse_xml(data)
    if isinstance(source, Path) and (source.suffix == ".xacro" or arguments or uses_xacro(root)):
        data = _expand(source, arguments or {}, package_dirs)
    elif isinstance(source, str) and arguments is not None:
        data = _expand(source, arguments, package_dirs)
    else:
        return root, data
    return parse_xml(data), data


def as_text(source: object) -> str | None:
    """`source`, if it is XML text and not a path."""
    is_text = isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith("<")
    return str(source).lstrip("\ufeff") if is_text else None


def uses_xacro(robot: Element) -> bool:
    """Whether xacro must run first. Properties that nothing uses do not count."""
    tags = {element.tag for element in robot.iter() if element.tag.startswith("xacro:")}
    if tags != {"xacro:property"}:
        return bool(tags)
    return any("${" in value for element in robot.iter() for value in element.attrib.values())


def refuse_xacro(robot: Element, kind: str) -> None:
    if uses_xacro(robot):
        raise KinematicsError(
            f"this is xacro, not {kind}. Xacro runs code, so expand it first, load it as a file, "
            "or pass xacro_args={} for text that you trust"
        )


def _expand(source: Path | str, arguments: Mapping[str, object], package_dirs: Folders) -> str:
    """The XML text of a xacro file, or of xacro text."""
    try:
        import xacro
        from xacro import substitution_args
    except ImportError as error:
        raise KinematicsError("this file needs xacro; install it: pip install xacro") from error

    near = source.parent if isinstance(source, Path) else None
    places = folders(package_dirs)
    mappings = {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in arguments.items()}

    def find(package: str) -> str:
        return str(find_package(package, near, places))

    with _running:
        # xacro's own $(find ...) sees only packages that are built and sourced.
        theirs, substitution_args._eval_find = substitution_args._eval_find, find
        try:
            if isinstance(source, Path):
                return xacro.process_file(str(source), mappings=mappings).toxml()
            document = xacro.parse(source.lstrip())
            xacro.process_doc(document, mappings=mappings)
            return document.toxml()
        except Exception as error:  # The file's expressions can raise anything.
            raise KinematicsError(
                f"xacro failed: {error}. Arguments go in xacro_args; given: {mappings or 'none'}"
            ) from error
        finally:
            substitution_args._eval_find = theirs
