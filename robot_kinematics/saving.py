"""Writes a file whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path

from .errors import KinematicsError

_OPEN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")


def save_file(path: str | os.PathLike[str], data: str | bytes) -> None:
    """Write `data`, text as UTF-8. If that fails, a file that was there is as it was.

    A link is followed, and the file keeps its permissions. A pipe or a device is written in place.
    """
    try:
        content = data.encode() if isinstance(data, str) else data
        target = Path(os.path.expanduser(path))
        if str(target).startswith(_OPEN_STREAMS) or (target.exists() and not target.is_file()):
            with target.open("ab") as stream:
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(target)), content)
    except BrokenPipeError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise KinematicsError(f"cannot write {path}: {reason}") from error


def _replace(target: Path, content: bytes) -> None:
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("xb") as file:
            if target.exists():
                target.open("ab").close()  # Renaming would not respect a read-only file.
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
