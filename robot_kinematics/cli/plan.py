"""robot-kinematics plan: a path round obstacles, to a state or a pose."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import robot_kinematics as rk

from . import options, output

if TYPE_CHECKING:
    from .session import Session


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_numbers(parser, "--q", "the state to start from", required=True)
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument(
        "--to",
        nargs="+",
        action="append",
        metavar="N",
        help=f"the goal: {options.POSE}, which keeps the orientation; repeat it if any will do",
    )
    options.add_numbers(goal, "--goal", "or the state to end in")
    free = parser.add_mutually_exclusive_group()
    free.add_argument("--position-only", action="store_true", help="any orientation will do")
    free.add_argument("--free-roll", choices="xyz", help="the goal may spin about its x, y or z")
    parser.add_argument("--obstacles", metavar="FILE", help="a YAML file of obstacles")
    parser.add_argument("--srdf", metavar="FILE", help="skip the pairs of links that it disables")
    parser.add_argument("--margin", metavar="N", default="0.005", help="in m (default: 0.005)")
    parser.add_argument("--upright", action="store_true", help="keep the tool's tilt")
    options.add_numbers(parser, "--approach", "end straight: metres along the tool's z, or x y z")
    parser.add_argument("--timeout", metavar="N", default="5", help="in s (default: 5)")
    parser.add_argument("--csv", metavar="FILE", help="write a timed trajectory, which size reads")
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from ..arrays import not_negative, positive
    from .session import Session

    sources = arguments.obstacles, arguments.srdf
    options.refuse_overwriting(arguments, "--csv", arguments.csv, *sources)
    session = Session(arguments)
    arm, start = session.arm, session.joints("q")
    collisions = rk.load_collision_model(
        None,
        arm,
        arguments.package_dir,
        srdf=arguments.srdf,
        obstacles=arguments.obstacles,
        xacro_args=options.read_xacro_args(arguments),
    )
    path = rk.plan(
        arm,
        start,
        _goals(session, start),
        collisions=collisions,
        collision_margin=not_negative(
            "--margin", *options.numbers("--margin", [arguments.margin], (1,))
        ),
        upright=arguments.upright,
        approach=arguments.approach and options.numbers("--approach", arguments.approach, (1, 3)),
        timeout=positive("--timeout", arguments.timeout),
        position_only=arguments.position_only,
        free_roll=arguments.free_roll,
    )
    if arguments.json:
        q = path.q / session.scales
        session.print_json(
            status=path.status, message=path.message, pair=path.pair, goal=path.goal, q=q
        )
    else:
        _print(session, path)
    if arguments.csv and path:
        session.save_trajectory(rk.time_path(arm, path))
    elif arguments.csv:
        output.warn(f"{arguments.csv} was not written, because there is no path")
    if options.wants_plot(arguments):
        from .plan_plot import draw_plan

        draw_plan(session, path, start)
    return output.OK if path else output.PROBLEM


def _goals(session: Session, start: Any) -> list[Any]:
    given = session.arguments
    if given.goal:
        return [session.joints("goal")]
    poses = [options.read_pose(given, "--to", words) for words in given.to]
    for pose, oriented in poses:
        if not oriented:
            pose[:3, :3] = rk.forward_kinematics(session.arm, start)[:3, :3]
    return [pose for pose, _ in poses]


def _print(session: Session, path: rk.PlannedPath) -> None:
    if not path:
        output.say(f"No path: {path.message}.")
        return
    rows = [*range(path.approach_start + 1)] + [-1] * (path.approach_start < len(path.q) - 1)
    labels = ["start", *map(str, range(1, len(rows) - 1)), "goal"]
    several = len(session.arguments.to or ()) > 1
    title = (
        f"{session.title()}: {path.length / session.angle:.4g} {session.angle_name} in joint space"
    )
    title += f", to --to number {(path.goal or 0) + 1}" * several
    output.facts({label: session.words(path.q[row]) for label, row in zip(labels, rows)}, title)
    straight = " The last move is a straight line of the tool." * (rows[-1] == -1)
    what = (
        "itself and the obstacles" if session.arguments.obstacles else "itself; there is no floor"
    )
    output.say(f"The arm stays clear of {what}.{straight}")
