"""robot-kinematics path: trouble along straight lines, and a branch that avoids it."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import robot_kinematics as rk

from ..errors import KinematicsError
from . import options, output

if TYPE_CHECKING:
    from ..analysis.path_survey import PathTask, Survey
    from ..arrays import Array
    from .session import Session

_MOST_LISTED = 20


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_numbers(parser, "--q", "the state to start from (default: at the first pose)")
    way = parser.add_mutually_exclusive_group(required=True)
    way.add_argument(
        "--to",
        nargs="+",
        action="append",
        metavar="N",
        help=f"the next pose: {options.POSE}, which keeps the orientation; may be repeated",
    )
    way.add_argument(
        "--poses", metavar="FILE", help="a CSV of x, y, z [roll, pitch, yaw | qx, qy, qz, qw]"
    )
    free = parser.add_mutually_exclusive_group()
    free.add_argument("--position-only", action="store_true", help="any orientation will do")
    free.add_argument(
        "--free-roll", choices="xyz", help="the tool may spin about its own x, y or z"
    )
    parser.add_argument("--speed", metavar="N", default="0.25", help="in m/s (default: 0.25)")
    parser.add_argument("--turn-rate", metavar="N", help="of the tool (default: 1 rad/s)")
    options.add_threshold(parser)
    parser.add_argument("--csv", metavar="FILE", help="write a timed trajectory, which size reads")
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from .session import Session

    options.refuse_overwriting(arguments, "--csv", arguments.csv, arguments.poses)
    session = Session(arguments)
    start = session.state()
    task = _task(session, start)
    survey = task.survey(start)
    better = task.better_start(survey) if survey.troubles else None
    if arguments.json:
        session.print_json(
            status=survey.path.status,
            duration=survey.duration,
            troubles=survey.troubles,
            better_start=None if better is None else better / session.scales,
            time=survey.time,
            q=survey.path.samples / session.scales,
            qd=survey.qd / session.scales,
            limit_margins=survey.margins / session.scales,
            manipulability=survey.manipulability,
            singular_value=survey.singular_value,
        )
    else:
        _print(session, task, survey, better)
    if arguments.csv:
        _write_trajectory(session, task, survey)
    if len(survey.time) and options.wants_plot(arguments):
        from .path_plot import draw_path

        draw_path(session, task, survey, None if better is None else task.survey(better))
    return output.PROBLEM if survey.troubles else output.OK


def _task(session: Session, start: Array | None) -> PathTask:
    from ..analysis.mobility import mobility
    from ..analysis.path_survey import PathTask
    from ..analysis.trajectory_files import read_poses
    from ..arrays import positive

    arm, given = session.arm, session.arguments
    if given.poses:
        poses, oriented = read_poses(given.poses, session.angle)
        waypoints = [(pose, oriented) for pose in poses]
    else:
        waypoints = [options.read_pose(given, "--to", words) for words in given.to]
    if start is None and len(waypoints) < 2:
        raise KinematicsError("a path needs two poses, or --q and one")
    known = [pose for pose, oriented in waypoints if oriented]
    free = given.position_only or (not known and (start is None or not mobility(arm).independent))
    if not free:
        before = known[0] if start is None else rk.forward_kinematics(arm, start)
        for pose, oriented in waypoints:
            before = pose if oriented else before
            pose[:3, :3] = before[:3, :3]
    return PathTask(
        arm,
        [pose for pose, _ in waypoints],
        positive("--speed", given.speed),
        positive("--turn-rate", given.turn_rate) * session.angle if given.turn_rate else 1.0,
        free,
        given.free_roll,
        options.threshold(given),
    )


def _print(session: Session, task: PathTask, survey: Survey, better: Array | None) -> None:
    arm, path = session.arm, survey.path
    free = ", orientation free" * task.position_only
    title = f"{session.title()}: {survey.duration:.2f} s at a steady {task.speed:g} m/s{free}"
    if len(survey.time):
        facts = {
            "start": session.words(path.samples[0]),
            "end" if path.success else "stop": session.words(path.samples[-1]),
            "manipulability": f"{survey.manipulability.min():.3g} at least",
            "singular value": f"{survey.singular_value.min():.3g} at least",
        }
        output.facts(facts, title)
        speeds = abs(survey.qd).max(0)
        columns = {
            "unit": session.units,
            "least": path.samples.min(0) / session.scales,
            "most": path.samples.max(0) / session.scales,
            "limit margin": survey.margins.min(0) / session.scales,
            "peak speed (/s)": speeds / session.scales,
            "of its limit (%)": output.percentages(speeds, arm.max_velocity),
        }
        session.joint_table(columns, decimals=[0, 3, 3, 3, 3, 0])
    if not survey.troubles:
        output.say("No trouble on this path. Collisions are not checked.")
        return
    rows = [[t.begin, t.end, _with_flags(t.message)] for t in survey.troubles]
    if len(rows) > _MOST_LISTED:
        rows[_MOST_LISTED - 1 : -1] = []
    title = f"trouble in {output.counted(len(survey.troubles), 'place')}"
    output.table(["from (s)", "to (s)", "what"], rows, title, 2, ["red"] * len(rows))
    if better is not None:
        output.say("Another branch has no trouble, though collisions are not checked. Start from:")
        output.say(f"  --q {session.words(better)}")
    elif all(trouble.kind == "speed" for trouble in survey.troubles):
        share = 1 / (abs(survey.qd) / arm.max_velocity).max()
        output.say(f"Go at under {int(100 * share)}% of this --speed and --turn-rate.")
    elif len(survey.time):
        output.say("Found no branch without trouble; move the path or turn the tool.")


def _with_flags(message: str) -> str:
    return message.replace("position_only or free_roll", "--position-only or --free-roll")


def _write_trajectory(session: Session, task: PathTask, survey: Survey) -> None:
    if not survey.path.success:
        output.warn(f"{session.arguments.csv} was not written, because the path stops short")
        return
    trajectory = rk.time_path(
        session.arm, survey.path, max_tool_speed=task.speed, max_tool_turn_rate=task.turn_rate
    )
    session.save_trajectory(trajectory)
