"""robot-kinematics ik: every branch that reaches a pose."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import robot_kinematics as rk

from . import options, output

if TYPE_CHECKING:
    from ..analysis.mobility import Mobility
    from ..arrays import Array
    from .session import Session

_MOST_DRAWN = 16


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_numbers(parser, "--pose", f"the tip's target: {options.POSE}", required=True)
    options.add_numbers(parser, "--seed", "joint positions; the nearest solution comes first")
    parser.add_argument("--ignore-limits", action="store_true", help="list those beyond limits too")
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from ..analysis.mobility import least_singular_value, mobility
    from .session import Session

    session = Session(arguments)
    arm, seed = session.arm, session.state("seed")
    T, oriented = options.read_pose(arguments, "--pose", arguments.pose)
    moves = mobility(arm)
    rows, remark = _solve(session, moves, T, oriented, seed)
    nearness = least_singular_value(arm, rows, moves)
    beyond = [session.beyond_limits(q) for q in rows]
    if arguments.json:
        solutions = [
            {"q": q / session.scales, "singular_value": value, "beyond_limits": names}
            for q, value, names in zip(rows, nearness, beyond)
        ]
        session.print_json(solutions=solutions, remark=remark)
    elif len(rows):
        headers = ["", *arm.joint_names, "singular value", "beyond the limits of" * any(beyond)]
        lines = [
            [i + 1, *q / session.scales, nearness[i], ", ".join(beyond[i])]
            for i, q in enumerate(rows)
        ]
        units = " and ".join(dict.fromkeys(session.units))
        title = f"{session.title()}: {output.counted(len(rows), 'solution')}, in {units}"
        decimals = [0, *(2 if unit == "deg" else 4 for unit in session.units), 3, 0]
        output.table(headers, lines, title, decimals)
    if remark and not arguments.json:
        output.say(remark, "" if len(rows) else "red")
    if len(rows) and options.wants_plot(arguments):
        _draw(session, rows, T, oriented)
    return output.OK if len(rows) else output.PROBLEM


def _solve(
    session: Session, moves: Mobility, T: Array, oriented: bool, seed: Array | None
) -> tuple[Array, str]:
    """The solutions, and what else the user should know."""
    arm, within = session.arm, not session.arguments.ignore_limits
    rows = rk.solve_ik_all(arm, T, within, seed=seed, position_only=not oriented)
    if len(rows):
        spare = arm.dof > (moves.rank if oriented else moves.linear)
        return rows, "With spare joints there are endless solutions; these are samples." * spare
    nearest = rk.solve_ik(arm, T, seed, position_only=not oriented)
    miss = f"{nearest.position_error:.3g} m"
    if oriented:
        miss += f" and {nearest.orientation_error / session.angle:.3g} {session.angle_name}"
    if nearest.success:
        return nearest.q[None], f"This misses the target by {miss}; none meets it exactly."
    remark = f"No solution: {nearest.status.explanation}. The closest found misses by {miss}."
    if oriented and arm.dof < 6:
        remark += f" {arm.dof} joints cannot take every orientation; try x y z alone."
    return rows, remark


def _draw(session: Session, rows: Array, T: Array, oriented: bool) -> None:
    from . import drawing, plots

    count = min(len(rows), _MOST_DRAWN)
    across = min(count, 4)
    down = math.ceil(count / across)
    title = f"{session.arm.name}: {count} of {output.counted(len(rows), 'solution')}"
    with plots.figure(session.arguments, title, (max(2.3 * across, 4), 2.4 * down + 0.4)) as page:
        panels, points = [], []
        for i, q in enumerate(rows[:count]):
            panels.append(axes := drawing.space(page, (down, across, i + 1), labels=False))
            beyond = session.beyond_limits(q)
            axes.set_title(f"{i + 1}{', beyond limits' * bool(beyond)}", pad=0)
            points.append(drawing.draw_arm(axes, session.arm, q, plots.GREY if beyond else None))
            if oriented:
                points.append(drawing.draw_frame(axes, session.arm, T))
        for axes in panels:
            drawing.fit(axes, *points)
            drawing.look_across(axes, T[:3, 3])
