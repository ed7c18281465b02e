"""`identify`: fit a payload, masses, friction or a force sensor, or plan the motion to record."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import robot_kinematics as rk

from . import options, output, proposing

if TYPE_CHECKING:
    from ..identification.fitting import Identification

_READING = 0.85  # of the progress bar


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("recording", nargs="?", metavar="RECORDING", help="a rosbag2 or a CSV file")
    parser.add_argument(
        "--fit",
        action="append",
        choices=("payload", "gravity", "friction", "full", "sensor"),
        help="what to fit (default: payload); repeat it to add friction",
    )
    parser.add_argument("--topic", help="the JointState topic, if the bag has several")
    parser.add_argument("--wrench-topic", metavar="TOPIC", help="the same for WrenchStamped")
    parser.add_argument(
        "--sensor-frame", metavar="FRAME", help="that of the wrenches (default: theirs, or the tip)"
    )
    parser.add_argument(
        "--wrench-scale", metavar="X", type=float, default=1.0, help="-1 negates the wrenches"
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="save the fit as YAML, or the proposal as CSV"
    )
    options.add_output(parser, degrees=False)
    options.add_plot(parser)
    group = parser.add_argument_group("planning the motion to record")
    group.add_argument("--propose", choices=("poses", "trajectory"), help="print it as CSV")
    for flag, kind, default, text in (
        ("--count", int, 20, "the number of poses"),
        ("--duration", float, 60.0, "the trajectory's length in seconds"),
        ("--speed-scale", float, 0.3, "the share of the velocity limits to use"),
    ):
        group.add_argument(flag, type=kind, default=default, help=f"{text} (default: {default})")
    proposing.add_options(group)


def run(arguments: Namespace) -> int:
    if bool(arguments.recording) == bool(arguments.propose):
        raise rk.KinematicsError("give a recording to fit, or --propose to plan one")
    sources = arguments.recording, arguments.obstacles, arguments.srdf
    options.refuse_overwriting(arguments, "--output", arguments.output, *sources)
    arm = options.load_arm(arguments)
    if sensor := "sensor" in (arguments.fit or ()):
        if set(arguments.fit) != {"sensor"}:
            raise rk.KinematicsError("fit the sensor by itself; --identified takes several files")
        arguments.fit = None  # The poses that show a payload show a sensor's tool.
    if arguments.propose or sensor:
        (_propose if arguments.propose else _fit_sensor)(arm, arguments)
        return output.OK
    with output.progress("Fitting") as done:
        recording = rk.read_recording(
            arguments.recording, arm, arguments.topic, lambda part: done(_READING * part)
        )
        result = rk.identify(arm, recording, arguments.fit or "payload")
        done(1.0)
    if arguments.output:
        result.save(arguments.output)
    if arguments.json:
        before = dict(zip(arm.joint_names, result.error_before.tolist()))
        output.print_json({**result.parameters, "held_out_error_before": before})
    else:
        _report(result)
        output.say(f"Saved {arguments.output}" if arguments.output else "To save it, add -o FILE.")
    if options.wants_plot(arguments):
        _plot(result, arguments)
    return output.OK


def _fit_sensor(arm: rk.Arm, arguments: Namespace) -> None:
    from ..calibration.wrenches import read_wrenches

    q, wrenches, frame = read_wrenches(
        arguments.recording, arm, arguments.topic, arguments.wrench_topic
    )
    scaled = arguments.wrench_scale * wrenches
    fit = rk.identify_sensor(arm, q, scaled, arguments.sensor_frame or frame)
    if arguments.output:
        fit.save(arguments.output)
    if arguments.json:
        output.print_json(fit.parameters)
        return
    found = fit.parameters["sensor"]
    facts = {
        "mass, kg": f"{output.number(fit.mass)} +- {output.number(found['mass_sd'])}",
        "centre, m": f"{output.vector(fit.centre)} +- {output.number(max(found['centre_sd']))}",
        "bias, N and N m": output.vector(fit.bias),
        "held-out error, N and N m": output.vector(fit.error),
    }
    output.facts(facts, f"The tool and the sensor, in {fit.frame}, from {len(q)} poses")
    output.say(f"Saved {arguments.output}" if arguments.output else "To save it, add -o FILE.")


def _propose(arm: rk.Arm, arguments: Namespace) -> None:
    from ..analysis.trajectory_files import trajectory_columns

    start = proposing.start(arm, arguments)
    shared = {"reach": arguments.reach, "collisions": proposing.collisions(arm, arguments)}
    if arguments.propose == "poses":
        poses = rk.propose_poses(arm, start, arguments.count, arguments.fit or "payload", **shared)
        columns = dict(zip(arm.joint_names, poses.T))
    else:
        shared["speed_scale"] = arguments.speed_scale
        plan = rk.propose_trajectory(
            arm, start, arguments.duration, arguments.fit or "full", **shared
        )
        columns = trajectory_columns(arm, *plan)
    proposing.write(arguments, columns)


def _report(result: Identification) -> None:
    def cell(values: dict[str, Any], key: str, index: int | None = None) -> str:
        pair = (values[k] if index is None else values[k][index] for k in (key, f"{key}_sd"))
        return " +- ".join(map(output.number, pair))

    def row(name: str, body: dict[str, Any]) -> list[str]:
        return [name, cell(body, "mass"), *(cell(body, "centre", k) for k in range(3))]

    found, headers = result.parameters, ["mass, kg", "centre x, m", "y", "z"]
    if payload := found.get("payload"):
        output.table(["in frame", *headers], [row(payload["frame"], payload)], "Payload")
    if bodies := found.get("bodies"):
        title = "Bodies (torques fix only combinations of these, so each alone stays uncertain)"
        output.table(["moved by", *headers], [row(*item) for item in bodies.items()], title)
    if drives := found.get("drives"):
        terms = [key for key in next(iter(drives.values())) if not key.endswith("_sd")]
        rows = [[name, *(cell(drive, term) for term in terms)] for name, drive in drives.items()]
        output.table(["joint", *terms], rows, "Drives, in SI units")
    errors = zip(result.arm.joint_names, result.error_before.tolist(), result.error_after.tolist())
    output.table(
        ["joint", "model", "fit"], errors, "RMS torque error on held-out samples, N m or N"
    )


def _plot(result: Identification, arguments: Namespace) -> None:
    from . import plots

    names = result.arm.joint_names
    title = "Measured and predicted torques (shaded: held out)"
    with plots.figure(arguments, title, (9, 1.3 * len(names) + 1)) as figure:
        axes = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
        for k, axis in enumerate(axes):
            axis.plot(result.t, result.measured[:, k], ".", ms=3, c=plots.GREY, label="measured")
            axis.plot(result.t, result.predicted[:, k], lw=1, c=plots.ORANGE, label="predicted")
            across = axis.get_xaxis_transform()
            axis.fill_between(result.t, 0, 1, result.held_out, transform=across, alpha=0.15, lw=0)
            axis.set_title(plots.plain(names[k]), loc="left", fontsize="small")
            axis.set_ylabel("N" if result.arm.joints[k].kind == "prismatic" else "N m")
        axes[0].legend(loc="upper right", ncol=2)
        axes[-1].set_xlabel("time in seconds, or the pose's number")
