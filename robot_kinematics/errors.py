"""The error raised for bad input."""

from collections.abc import Iterable

_NAMES_SHOWN = 60


class KinematicsError(ValueError):
    """Bad input. The message names the cause and the fix."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> KinematicsError:
    """The error for a name that is not among `valid`; it lists the choices."""
    names = list(valid)
    choices = ", ".join(names[:_NAMES_SHOWN]) or "(there are none)"
    if len(names) > _NAMES_SHOWN:
        choices += f" and {len(names) - _NAMES_SHOWN} more"
    return KinematicsError(f"unknown {kind} {name!r:.200}; choose one of: {choices}")
