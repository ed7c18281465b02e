"""The YAML file of identified parameters. Every version of it must stay readable."""

import math
import os
from collections.abc import Mapping
from typing import Any

import yaml

from ..arrays import checked
from ..errors import KinematicsError, unknown_name
from ..loaders.files import PathLike
from ..loaders.yaml_files import read_yaml
from ..model import Arm, Inertia
from ..model.masses import payload_inertia
from ..saving import save_file
from ..spatial import z_onto
from .inertias import from_inertia, to_numbers

Parameters = dict[str, Any]

FORMAT = "robot_kinematics identified parameters"
VERSION = 1
_SAME_ARM = 0.005  # m: calibration moves a joint by less than this
_SECTIONS = (
    "format",
    "version",
    "robot",
    "joints",
    "payload",
    "bodies",
    "drives",
    "sensor",
    "held_out_error",
)
_BODY = ("mass", "centre", "inertia")
_SENSOR = ("frame", "mass", "centre", "bias")
_DRIVE = ("coulomb", "viscous", "rotor_inertia")


def load_identified(arm: Arm, path: PathLike, *, payload: bool = True) -> Arm:
    """`arm` with the parameters that `identify` saved.

    Masses and friction replace the model's. A payload is added, unless `payload` is false.
    """
    parameters = read_yaml(path)
    try:
        if not payload and isinstance(parameters, dict):
            parameters.pop("payload", None)
        return apply_parameters(arm, parameters)
    except KinematicsError as error:
        raise KinematicsError(f"{os.path.basename(path)}: {error}") from error


def identified_payload(arm: Arm, path: PathLike) -> tuple[Inertia, str] | None:
    """The file's payload and the frame that it is given in, if it has one."""
    load_identified(arm, path)
    given = read_yaml(path).get("payload")
    return given and (_inertia("payload", given, "frame"), given["frame"])


def identified_sensor(arm: Arm, path: PathLike) -> tuple[Any, Any, Any, Any] | None:
    """The frame, tool mass, centre and bias of the file's force sensor, if it has one."""
    load_identified(arm, path, payload=False)
    given = read_yaml(path).get("sensor")
    return given and tuple(given[key] for key in _SENSOR)


def write_parameters(path: PathLike, parameters: Parameters) -> None:
    text = yaml.safe_dump(parameters, sort_keys=False, default_flow_style=None, width=100)
    save_file(path, text)


def apply_parameters(arm: Arm, parameters: Any) -> Arm:
    check_header(parameters, FORMAT, VERSION, "identify")
    section("the file", parameters, _SECTIONS, ("joints",))
    if tip := _fitted_beyond(arm, parameters["joints"]):
        longer = apply_parameters(arm.replace(tip=tip, held={}), parameters)
        return longer.replace(tip=arm.tip, held=arm.held)
    _check_same_arm(arm, parameters)
    if "bodies" in parameters:
        names = tuple(joint.name for joint in arm.body_joints)
        bodies, rows = section("bodies", parameters["bodies"], names, names), []
        for joint in arm.body_joints:
            J = from_inertia(_inertia(f"body {joint.name}", bodies[joint.name]))
            T_link_body = z_onto(joint.axis)
            rows.append(to_numbers(T_link_body.T @ J @ T_link_body))
        arm = arm.with_inertial_parameters(rows)
    if "payload" in parameters:
        payload = _inertia("payload", parameters["payload"], "frame")
        frame = parameters["payload"]["frame"]
        arm = arm.with_payload(payload.mass, payload.centre, payload.tensor, frame)
    if "sensor" in parameters:  # It changes no mass: the model may have the tool already.
        section("sensor", parameters["sensor"], _SENSOR, _SENSOR)
    if "drives" in parameters:
        given = section("drives", parameters["drives"], arm.joint_names)
        drives = {name: section(f"drive {name}", given[name], _DRIVE) for name in given}
        coulomb, viscous, rotors = (
            {name: drive[term] for name, drive in drives.items() if term in drive}
            for term in _DRIVE
        )
        arm = arm.with_friction(coulomb or None, viscous or None)
        arm = arm.with_rotor_inertia(rotors) if rotors else arm
    return arm


def joint_spacing(arm: Arm) -> dict[str, float]:
    """Each joint's distance from the one before. It tells apart arms whose joints share names."""
    lengths = [math.hypot(*b.placement[3]) * (b.parent >= 0) for b in arm.packed.bodies[:]]
    return {joint.name: round(x, 4) for joint, x in zip(arm.body_joints, lengths)}


def _fitted_beyond(arm: Arm, fitted: Any) -> str | None:
    """The end of the file's chain, if that ran on past the arm's, as through a gripper's jaw."""
    robot = arm.description
    for joint in reversed(robot.joints.values()) if isinstance(fitted, Mapping) else ():
        if joint.name in fitted and joint.moves and not joint.mimic and joint not in arm.joints:
            return joint.child if arm.joints[-1] in robot.path_to(joint.child) else None
    return None


def _check_same_arm(arm: Arm, parameters: Mapping[str, Any]) -> None:
    own, theirs = joint_spacing(arm), parameters["joints"]
    same = isinstance(theirs, Mapping) and set(theirs) == set(own)
    if not same or any(abs(checked(n, theirs[n], (1,))[0] - own[n]) > _SAME_ARM for n in own):
        raise KinematicsError(
            f"it was fitted on {parameters.get('robot')!r:.80}, whose joints or lengths are not "
            f"those of {arm!r}; load it with that arm's model, base and tip"
        )


def _inertia(owner: str, given: Any, *more: str) -> Inertia:
    fields = section(owner, given, _BODY + more, _BODY + more)
    try:
        return payload_inertia(*(fields[key] for key in _BODY))
    except KinematicsError as error:
        raise KinematicsError(str(error).replace("the payload", owner)) from error


def check_header(parameters: Any, kind: str, newest: int, command: str) -> None:
    """Raise unless `parameters` is of the format `kind`, in a version up to `newest`."""
    if not isinstance(parameters, Mapping) or parameters.get("format") != kind:
        raise KinematicsError(f"this is not from `{command}`: it lacks the line 'format: {kind}'")
    if str(parameters.get("version")) not in map(str, range(1, newest + 1)):
        raise KinematicsError(
            f"its version is {parameters.get('version')!r:.20}, and this release reads up to "
            f"{newest}; upgrade robot_kinematics"
        )


def section(
    owner: str, given: Any, keys: tuple[str, ...], required: tuple[str, ...] = ()
) -> Mapping[str, Any]:
    if not isinstance(given, Mapping) or not set(required) <= set(given):
        raise KinematicsError(f"{owner} must have the keys {', '.join(required or keys)}")
    for key in given:
        if key not in keys and str(key).removesuffix("_sd") not in keys:
            raise unknown_name(f"key in {owner}:", key, keys)
    return given
