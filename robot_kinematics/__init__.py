"""Kinematics, dynamics and teleoperation for robot arms. SI units; twists are (v, w).

Names are imported on first use, so that importing the package costs nothing.
"""

import importlib
from typing import Any

_EXPORTS = {
    "errors": ["KinematicsError"],
    "frames": [
        "reexpress_jacobian",
        "reexpress_twist",
        "reexpress_wrench",
        "shift_jacobian",
        "shift_twist",
        "shift_wrench",
    ],
    "kinematics": ["forward_kinematics", "frame_twist", "jacobian", "link_velocities"],
    "loaders.load": ["built_in_arms", "load"],
    "loaders.urdf_writer": ["to_urdf"],
    "model": ["Arm"],
    "singularity": ["damped_least_squares", "manipulability", "singular_values"],
    "spatial": ["transform"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
