"""`Calibration`: the corrected arm, how well it fits, and how sure that is."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from ..identification.files import write_parameters
from ..joint_space import joint_ranges
from ..loaders.files import PathLike
from ..loaders.load import read_model
from ..model import Arm
from .chain import Chain, Prior
from .estimation import Estimate
from .files import FORMAT, VERSION, apply_calibration, origin_entry
from .unknowns import Setup, spread_states
from .urdf import updated_urdf


class PoseError(NamedTuple):
    """The RMS length of an error, in m and rad. What was not measured is NaN."""

    position: float
    rotation: float = math.nan


@dataclass(frozen=True, eq=False)
class Calibration:
    """What `calibrate`, `calibrate_tool` and `calibrate_camera` return."""

    arm: Arm  #: with the corrected joints and the fitted frames
    parameters: dict[str, Any]  #: as saved; "report" holds the standard deviations
    held_out_error: PoseError  #: at each pose, of a fit that did not see it; noise included
    error_before: PoseError  #: of the joints as they were, with the frames fitted
    #: of the tool point or the camera; or else of the tip, over the joints' whole ranges
    uncertainty: PoseError
    outliers: NDArray[np.intp]  #: the rows that were left out
    residuals: Array  #: measured less fitted for each row, in the sensor's axes: m, then rad

    def save(self, path: PathLike) -> None:
        """Write the file that `rk.load_calibration` and the nodes' `calibration` read."""
        write_parameters(path, self.parameters)

    def to_urdf(
        self,
        source: PathLike | bytes,
        xacro_args: Mapping[str, object] | None = None,
        package_dirs: Iterable[PathLike] = (),
    ) -> str:
        """The URDF of `source`, as given to `rk.load`, with the new origins and frames.

        All else in it stays: visuals, comments, ros2_control tags. Xacro comes out expanded.
        """
        return updated_urdf(*read_model(source, xacro_args, package_dirs), self.arm)


def rms(errors: Array) -> PoseError:
    """Of rows of 3 or 6 numbers."""
    return PoseError(*np.sqrt((errors**2).mean(axis=0).reshape(-1, 3).sum(axis=1)).tolist())


def summarise(
    arm: Arm,
    setup: Setup,
    chain: Chain,
    found: Estimate,
    before: Array,
    residuals: Array,
    outliers: NDArray[np.intp],
) -> Calibration:
    """`before` has a row for each of `found`'s, and `residuals` for each of the caller's."""
    robot, origins = setup.arm.description, chain.origins(found.x)
    frames: dict[str, Any] = {}
    joints, details = {}, {}
    for k, (name, axes, priors) in enumerate(chain.unknowns):
        joint, own = robot.joints[name], slice(6 * k, 6 * k + 6)
        R_parent_axes = (joint.origin @ axes)[:3, :3]
        xyz, turn = np.linalg.norm(R_parent_axes @ found.root[own].reshape(2, 3, -1), axis=2)
        entry = {"xyz_sd": _rounded(xyz), "rotation_sd": _rounded(turn)}
        if joint.child in setup.free:
            pose = {"parent": joint.parent, **origin_entry(origins[name])}
            if kept := priors[:3].count(Prior.FIXED):
                entry["kept_along"] = _rounded(R_parent_axes.T[:kept])
            if joint.child in setup.saved:
                frames[joint.child], details[name] = pose, entry
            else:
                details[name] = pose | entry
            continue
        joints[name], details[name] = origin_entry(origins[name]), entry
        if joint.moves:
            zero = 6 * k + (2 if priors[2] == Prior.TRAVEL else 5)
            offset = -found.x[zero] if chain.backward[k] else found.x[zero]
            entry["offset"], entry["offset_sd"] = _rounded([offset, math.hypot(*found.root[zero])])
    of_frames = {name: details.pop(robot.parent_joint[name].name) for name in setup.free}
    errors = {
        "held_out_error": rms(found.held_out[found.inliers]),
        "error_before": rms(before[found.inliers]),
        "uncertainty": _uncertainty(setup, chain, found, of_frames),
    }
    report = {
        "poses": len(residuals),
        "outliers": (outliers + 1).tolist(),
        **{
            key: {part: _rounded(v) for part, v in error._asdict().items() if not math.isnan(v)}
            for key, error in errors.items()
        },
        "frames": of_frames,
        "joints": {name: details[name] for name in robot.joints if name in details},
    }
    way = {j for link in (setup.sensor, setup.marker) for j in robot.path_to(link)}
    way -= set(robot.path_to(arm.base)) & set(robot.path_to(arm.tip))
    parameters = {
        "format": FORMAT,
        "version": VERSION,
        "robot": arm.name,
        **({"tip": setup.marker} if setup.touches else {}),
        "frames": frames,
        "joints": {name: joints[name] for name in robot.joints if name in joints},
        "model": {
            name: origin_entry(joint.origin)
            for name, joint in robot.joints.items()
            if joint in way and joint.child not in setup.free
        },
        "report": report,
    }
    corrected = apply_calibration(arm, parameters)
    return Calibration(corrected, parameters, outliers=outliers, residuals=residuals, **errors)


def _uncertainty(setup: Setup, chain: Chain, found: Estimate, frames: dict[str, Any]) -> PoseError:
    if len(setup.saved) < len(setup.free):
        own = frames[setup.saved[0]]
        position, rotation = math.hypot(*own["xyz_sd"]), math.hypot(*own["rotation_sd"])
        return PoseError(position) if setup.touches else PoseError(position, rotation)
    J = chain.at(spread_states(*joint_ranges(setup.arm))).linearise(found.x)[1]
    return rms(np.linalg.norm(J[:, : 6 if setup.poses else 3] @ found.root, axis=2))


def _rounded(values: Any) -> Any:
    return (np.round(values, 9) + 0.0).tolist()
