"""The YAML file of a calibration. Every version of it must stay readable.

`joints` holds new origins and `frames` the fitted frames, as a URDF would state them. `model` holds
the origins that the fit started from, which tell whether the file belongs to an arm. `report` is
for people, and is not read.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..identification.files import check_header, section
from ..loaders.files import PathLike
from ..loaders.yaml_files import read_yaml
from ..model import Arm
from ..orientation import vector_from_rotation
from ..spatial import invert, to_rpy, transform
from .chain import with_origins

FORMAT = "robot_kinematics calibration"
VERSION = 1
_REQUIRED = ("frames", "joints", "model")
_SECTIONS = ("format", "version", "robot", "tip", *_REQUIRED, "report")
# m and rad. New origins hold only for the very model; a frame also serves that arm calibrated.
_SAME_MODEL, _SAME_ARM = (1e-4, 1e-4), (0.02, 0.35)
_FARTHEST_MOVE = 0.3, 0.8  # arm lengths and rad: more than any fit gives


def load_calibration(arm: Arm, path: PathLike) -> Arm:
    """`arm` with the joint origins and the frames that a calibration saved.

    A tool point becomes the tip. A file that is already part of the model changes nothing.
    """
    with _reading(path) as parameters:
        return apply_calibration(arm, parameters)


def carrier(
    frame: str | None, paths: Iterable[PathLike], parents: Mapping[str, str] | None = None
) -> str | None:
    """`frame` or, if the files or `parents` add it, the model's link that it is fixed to."""
    parents = dict(parents or {})
    for path in paths:
        with _reading(path) as parameters:
            parents |= {name: entry["parent"] for name, entry in _frames(parameters).items()}
    while frame in parents:
        frame = parents.pop(frame)
    return frame or None


@contextlib.contextmanager
def _reading(path: PathLike) -> Iterator[Any]:
    parameters = read_yaml(path)
    try:
        yield parameters
    except KinematicsError as error:
        raise KinematicsError(f"{os.path.basename(path)}: {error}") from error


def origin_entry(T: Array) -> dict[str, list[float]]:
    parts = {"xyz": T[:3, 3], "rpy": np.array(to_rpy(T))}
    return {key: (values.round(12) + 0.0).tolist() for key, values in parts.items()}


def apply_calibration(arm: Arm, parameters: Any) -> Arm:
    frames = _frames(parameters)
    new, old = (
        {name: _origin(f"{key}: {name}", entry) for name, entry in _named(parameters, key).items()}
        for key in ("joints", "model")
    )
    _check_same_arm(arm, parameters.get("robot"), new, old)
    for name, entry in frames.items():
        origin = _origin(f"frame {name}", entry, "parent")
        joint = arm.description.parent_joint.get(name)
        if name not in arm.frame_names:
            arm = arm.with_frame(name, entry["parent"], offset=origin)
        elif joint and not joint.moves and joint.parent == entry["parent"]:
            new[joint.name] = origin
        else:
            raise KinematicsError(
                f"it fixes {name!r} to {entry['parent']!r}, but the model has a link of that name "
                "elsewhere; rename one"
            )
    arm = with_origins(arm, new)
    if "tip" not in parameters:
        return arm
    if str(tip := parameters["tip"]) not in frames:
        raise KinematicsError(f"its tip {tip!r:.80} is not among its frames")
    return arm.replace(tip=str(tip)) if _is_fixed_to(arm, str(tip)) else arm


def _frames(parameters: Any) -> dict[str, Any]:
    check_header(parameters, FORMAT, VERSION, "calibrate")
    section("the file", parameters, _SECTIONS, _REQUIRED)
    keys = "parent", "xyz", "rpy"
    frames = {
        n: section(f"frame {n}", e, keys, keys) for n, e in _named(parameters, "frames").items()
    }
    return {name: {**entry, "parent": str(entry["parent"])} for name, entry in frames.items()}


def _named(parameters: Mapping[str, Any], key: str) -> dict[str, Any]:
    given = {} if parameters[key] is None else parameters[key]
    if not isinstance(given, Mapping):
        raise KinematicsError(f"{key} must hold names, each with its xyz and rpy")
    return {str(name): entry for name, entry in given.items()}


def _origin(owner: str, entry: Any, *more: str) -> Array:
    keys = ("xyz", "rpy", *more)
    section(owner, entry, keys, keys)
    try:
        return transform(entry["xyz"], entry["rpy"])
    except KinematicsError as error:
        raise KinematicsError(f"{owner}: {error}") from error


def _check_same_arm(arm: Arm, robot: Any, new: dict[str, Array], old: dict[str, Array]) -> None:
    if not old or not set(new) <= set(old):
        raise KinematicsError("its section model is incomplete; restore the file, or fit again")
    limits = _SAME_MODEL if new else _SAME_ARM
    for name, origin in old.items():
        joint, fitted = arm.description.joints.get(name), new.get(name, origin)
        if not joint or not any(_near(joint.origin, T, *limits) for T in (origin, fitted)):
            raise KinematicsError(
                f"it was fitted on {robot!r:.80}, whose joint {name!r} is "
                f"{'placed differently' if joint else 'missing'} in this model; load it with the "
                "model, the added frames and the earlier calibrations that it was fitted with"
            )
        reach = sum(np.linalg.norm(T[:3, 3]) for T in old.values()) + arm.length
        if not _near(origin, fitted, _FARTHEST_MOVE[0] * reach, _FARTHEST_MOVE[1]):
            raise KinematicsError(
                f"it moves {name!r} farther than any calibration does; check that its numbers "
                "are in metres and radians, or fit again"
            )


def _near(A: Array, B: Array, distance: float, angle: float) -> bool:
    D = invert(A) @ B
    return bool(
        np.linalg.norm(D[:3, 3]) <= distance and np.linalg.norm(vector_from_rotation(D)) <= angle
    )


def _is_fixed_to(arm: Arm, frame: str) -> bool:
    """Whether no joint moves between `frame` and the tip, so that the chain stays the same."""
    robot = arm.description
    return not any(j.moves for j in set(robot.path_to(frame)) ^ set(robot.path_to(arm.tip)))
