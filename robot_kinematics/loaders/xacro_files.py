"""Expands xacro, with or without ROS. Xacro evaluates Python, so it is for trusted input only."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import KinematicsError
from .files import PathLike, find_package

_running = threading.Lock()  # xacro keeps its state in globals


def expand_xacro(
    source: Path | str, arguments: Mapping[str, object], package_dirs: Iterable[PathLike]
) -> str:
    """The URDF text of a xacro file, or of xacro text."""
    try:
        import xacro
        from xacro import substitution_args
    except ImportError as error:
        raise KinematicsError("this model needs xacro; install it: pip install xacro") from error

    near = source.parent if isinstance(source, Path) else None
    folders = list(package_dirs)
    mappings = {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in arguments.items()}

    def find(package: str) -> str:
        return str(find_package(package, near, folders))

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
