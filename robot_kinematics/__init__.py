"""Kinematics, dynamics and teleoperation for robot arms. SI units; twists are (v, w).

The public names are listed once, in __init__.pyi, where editors see them too. Each is imported on
first use, so that importing the package costs nothing.
"""

import importlib
import re
from pathlib import Path
from typing import Any

_LISTING = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_MODULES = {name: module for module, name in re.findall(r"from (\S+) import (\w+)", _LISTING)}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(_MODULES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
