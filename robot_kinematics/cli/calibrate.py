"""`calibrate`: find the tool point, a camera's pose or the geometry, or plan the poses for that."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import robot_kinematics as rk

from . import options, output, proposing

if TYPE_CHECKING:
    from ..calibration.result import Calibration

_FRAME_FITS = {"tool": "tcp", "camera-wrist": "camera", "camera-beside": "camera"}
_ARM_FITS = ("geometry", "offsets")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("data", nargs="?", metavar="DATA", help="a CSV file or a rosbag2")
    parser.add_argument(
        "--fit",
        action="append",
        default=[],
        choices=(*_FRAME_FITS, *_ARM_FITS),
        help="what to fit; repeat it to add geometry or offsets to a camera",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="save the fit as YAML, or the proposal as CSV"
    )
    parser.add_argument("--urdf", metavar="FILE", help="write the model's own URDF, calibrated")
    options.add_output(parser)
    group = parser.add_argument_group("frames")
    group.add_argument("--frame", metavar="NAME", help="the tool's or camera's (tcp, camera)")
    options.add_numbers(group, "--guess", f"roughly where that is on its link: {options.POSE}")
    group.add_argument("--sensor", metavar="NAME", help="also fit where the instrument stands")
    group.add_argument("--marker", metavar="NAME", help="also fit where its target is on the tip")
    group = parser.add_argument_group("reading the data")
    group.add_argument("--millimetres", action="store_true", help="the CSV's lengths are in mm")
    group.add_argument("--topic", help="the measured poses or points, if the bag has several")
    group.add_argument("--tf-frame", metavar="NAME", help="take the marker's poses from /tf")
    group.add_argument("--joint-topic", metavar="TOPIC", help="the JointState topic, if several")
    group.add_argument(
        "--hold", type=float, metavar="S", help="the shortest stop (default: 1 s; 3 s for a tool)"
    )
    group = parser.add_argument_group("planning the poses to visit")
    group.add_argument("--propose", action="store_true", help="print them as CSV")
    group.add_argument("--count", type=int, help="the number of poses (default: 8 to 60, by --fit)")
    group.add_argument(
        "--distance", type=float, default=0.4, help="from camera to marker, in m (default: 0.4)"
    )
    proposing.add_options(group)


def run(arguments: Namespace) -> int:
    from ..calibration.files import carrier
    from ..calibration.measurements import joint_headers
    from .session import Session

    frame_fit, arm_fit = _fits(arguments)
    sources = arguments.data, arguments.obstacles, arguments.srdf
    options.refuse_overwriting(arguments, "--output", arguments.output, *sources)
    options.refuse_overwriting(arguments, "--urdf", arguments.urdf, arguments.output, *sources)
    session = Session(arguments)
    arm, name = session.arm, arguments.frame or _FRAME_FITS.get(frame_fit, "")
    if "camera" in frame_fit:  # On a tool point, it would move when that is calibrated again.
        arm = arm.replace(tip=carrier(arm.tip, arguments.calibration))
    if arguments.guess:
        parent = arm.base if frame_fit == "camera-beside" else arm.tip
        offset = options.read_pose(arguments, "--guess", arguments.guess)[0]
        arm = arm.with_frame(name, parent, offset=offset)
    if arguments.propose:
        carried = name in arm.frame_names and frame_fit != "camera-beside"
        states = rk.propose_calibration(
            arm,
            proposing.start(arm, arguments, session.scales),
            (frame_fit, arm_fit) if frame_fit and arm_fit else frame_fit or arm_fit,
            arguments.count,
            frame=name if carried else None,
            distance=arguments.distance,
            reach=arguments.reach,
            collisions=proposing.collisions(arm, arguments),
        )
        proposing.write(arguments, dict(zip(joint_headers(arm), (states / session.scales).T)))
        return output.OK
    result = _fit(arm, arguments, frame_fit, arm_fit, name) if arguments.data else None
    if result and arguments.output:
        result.save(arguments.output)
        output.warn(f"wrote {arguments.output}")
    if arguments.urdf:
        from ..calibration.urdf import updated_urdf
        from ..loaders.load import read_model

        model = read_model(
            arguments.model, options.read_xacro_args(arguments), arguments.package_dir
        )
        output.save(arguments.urdf, updated_urdf(*model, result.arm if result else arm))
    if result and arguments.json:
        output.print_json(result.parameters)
    elif result:
        _report(result, session.angle, session.angle_name)
        if not (arguments.output or arguments.urdf):
            output.say("To save it, add -o FILE.")
    return output.OK


def _fits(arguments: Namespace) -> tuple[str, str]:
    """The frame and the part of the arm that are asked for. Either may be empty."""
    frames, arms = ([f for f in kind if f in arguments.fit] for kind in (_FRAME_FITS, _ARM_FITS))
    exporting = arguments.calibration and arguments.urdf and not (arguments.fit or arguments.output)
    if bool(arguments.data) + arguments.propose + bool(exporting) != 1:
        raise rk.KinematicsError(
            "give one of: DATA and --fit; --propose and --fit; --calibration FILE and --urdf FILE"
        )
    if not (arguments.fit or exporting):
        raise rk.KinematicsError(f"give --fit, one of: {', '.join((*_FRAME_FITS, *_ARM_FITS))}")
    if len(frames) > 1 or len(arms) > 1 or (arms and frames == ["tool"]):
        raise rk.KinematicsError("only a camera goes with geometry or offsets; fit the rest apart")
    for option in ("sensor", "marker") if frames else ("frame", "guess"):
        if getattr(arguments, option):
            needs = "geometry or offsets alone" if frames else "a tool or a camera"
            raise rk.KinematicsError(f"--{option} is for a fit of {needs}")
    if arguments.propose and (arguments.urdf or arguments.millimetres):
        raise rk.KinematicsError("--urdf and --millimetres are for a fit, not for --propose")
    return "".join(frames), "".join(arms)


def _fit(arm: rk.Arm, arguments: Namespace, frame_fit: str, arm_fit: str, name: str) -> Calibration:
    names = "topic", "tf_frame", "joint_topic", "hold", "degrees", "millimetres"
    reading = {option: getattr(arguments, option) for option in names}
    states, seen = rk.read_measurements(arguments.data, arm, touches=frame_fit == "tool", **reading)
    if frame_fit == "tool":
        return rk.calibrate_tool(arm, states, name)
    if frame_fit:
        mount = frame_fit.removeprefix("camera-")
        return rk.calibrate_camera(arm, states, seen, mount, name=name, fit=arm_fit or None)
    frames = {"sensor": arguments.sensor, "marker": arguments.marker}
    return rk.calibrate(arm, states, seen, fit=arm_fit, **frames)


def _report(result: Calibration, angle: float, unit: str) -> None:
    found, report = result.parameters, result.parameters["report"]

    def cells(values: Any, deviations: Any, scale: float, decimals: int) -> list[str]:
        pairs = zip(values, deviations)
        return [" +- ".join(output.number(v / scale, decimals) for v in pair) for pair in pairs]

    for name, frame in found["frames"].items():
        known = report["frames"][name]
        rows = [["xyz, m", *cells(frame["xyz"], known["xyz_sd"], 1.0, 5)]]
        if any(known["rotation_sd"]):
            rows.append([f"rpy, {unit}", *(output.number(v / angle) for v in frame["rpy"])])
            rows.append(
                ["+- about axis", *(output.number(v / angle) for v in known["rotation_sd"])]
            )
        output.table(["", "x", "y", "z"], rows, f"{name} in {frame['parent']}")
        for axis in known.get("kept_along", ()):
            output.say(f"No motion of this arm shows its position along {output.vector(axis, 2)}.")
            output.say("That part is kept as it was, and +- does not cover it.")
            output.say()
    if found["joints"]:
        lines = []
        for name, new in found["joints"].items():
            known, kind = report["joints"][name], result.arm.description.joints[name].kind
            scale, label = (0.001, "mm") if kind == "prismatic" else (angle, unit)
            offset = "-"
            if "offset" in known:
                offset = f"{cells([known['offset']], [known['offset_sd']], scale, 4)[0]} {label}"
            lines.append([name, offset, 1000 * math.dist(new["xyz"], found["model"][name]["xyz"])])
        output.table(["joint", "offset of its zero", "origin moved, mm"], lines, "Joints", 2)
    errors = {"held-out error": result.held_out_error, "uncertainty": result.uncertainty}
    if found["joints"]:
        errors = {"error before": result.error_before, **errors}
    output.table(
        ["RMS", "position, mm", f"rotation, {unit}"],
        [[label, 1000 * e.position, e.rotation / angle] for label, e in errors.items()],
        decimals=(0, 3, 5),
    )
    outliers = ", ".join(map(str, report["outliers"]))
    left_out = f"; left out as outliers, counted from 1: {outliers}" if outliers else ""
    output.say(
        f"Used {report['poses'] - len(report['outliers'])} of {report['poses']} poses{left_out}."
    )
