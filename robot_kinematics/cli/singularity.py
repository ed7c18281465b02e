"""robot-kinematics singularity: what a state has lost, why, and its ellipsoids."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import robot_kinematics as rk

from . import options, output

if TYPE_CHECKING:
    from ..analysis.singularities import LostDirection
    from ..arrays import Array
    from .session import Session

_SINGULAR = 1e-4  # what is left of a singularity whose angles were typed with four decimals
_LONGEST_FORCE_AXIS = 10  # in a drawing, as a multiple of the shortest


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_state(parser)
    options.add_threshold(parser)
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from ..analysis.mobility import least_singular_value, mobility, task_manipulability
    from ..analysis.singularities import KINDS, lost_directions
    from .session import Session

    session = Session(arguments)
    arm, q, threshold = session.arm, session.state(), options.threshold(arguments)
    moves = mobility(arm)
    lost = lost_directions(arm, q, threshold, moves)
    least, volume = least_singular_value(arm, q, moves), task_manipulability(arm, q, moves)
    verdict = "singular" if least < _SINGULAR else "near a singularity"
    verdict = verdict if lost else "clear of singularities"
    linear, angular = rk.velocity_ellipsoid(arm, q), rk.velocity_ellipsoid(arm, q, angular=True)
    force = rk.force_ellipsoid(arm, q)
    if arguments.json:
        session.print_json(
            verdict=verdict,
            singular_value=least,
            manipulability=volume,
            lost=lost,
            velocity_ellipsoid=linear,
            angular_velocity_ellipsoid=angular,
            force_ellipsoid=force,
        )
    else:
        facts = {
            "least singular value": f"{least:.4f}, dimensionless; near means below {threshold:g}",
            "manipulability": output.number(float(volume), 6),
        }
        output.facts(facts, f"{session.title()}: {verdict}")
        for entry in lost:
            facts = {
                "the tip cannot": _in_words(entry),
                "lost direction": f"{output.vector(entry.direction, 3)} (v/{arm.length:.2f} m, w)",
                "singular value": f"{entry.value:.4f}",
                "to leave it": f"move {entry.joint}",
            }
            output.facts(facts, f"{entry.kind}: {KINDS[entry.kind]}")
        rows = [[*axis, *radii] for axis, *radii in zip(linear.axes.T, linear.radii, force.radii)]
        title = "ellipsoids at the tip, for joint speeds and torques of length 1"
        output.table(["axis x", "y", "z", "speed (m/s)", "force (N)"], rows, title, 3)
    if options.wants_plot(arguments):
        kinds = " and ".join(dict.fromkeys(entry.kind for entry in lost))
        _draw(session, q, lost, f"{arm.name}: {verdict}" + f" ({kinds})" * bool(lost))
    return output.PROBLEM if lost else output.OK


def _parts(entry: LostDirection) -> list[tuple[bool, Array]]:
    """(whether it turns, unit vector) for a direction's main part, and another that matters."""
    parts = [(False, entry.direction[:3]), (True, entry.direction[3:])]
    ordered = parts[::-1] if entry.kind == "wrist" else parts
    return [(turns, v / size) for turns, v in ordered if (size := (v @ v) ** 0.5) > 0.1]


def _in_words(entry: LostDirection) -> str:
    words = [
        f"{'turn about' if turns else 'move along'} {output.vector(vector, 2)}"
        for turns, vector in _parts(entry)
    ]
    return ", unless it may also ".join(words)


def _draw(session: Session, q: Array, lost: list[LostDirection], title: str) -> None:
    import numpy as np

    from ..view.picture import Ellipsoid
    from . import drawing, plots

    arm = session.arm
    tip = rk.forward_kinematics(arm, q)[:3, 3]
    velocity, force = rk.velocity_ellipsoid(arm, q), rk.force_ellipsoid(arm, q)
    cut = _LONGEST_FORCE_AXIS * force.radii[0]
    panels = [
        ("linear velocity (m/s)", velocity, plots.GREEN),
        ("angular velocity (rad/s)", rk.velocity_ellipsoid(arm, q, angular=True), plots.PURPLE),
        ("force (N)" + ", drawn shorter" * bool(force.radii[2] > cut), force, plots.ORANGE),
    ]
    with plots.figure(session.arguments, title, (10.5, 4.2)) as page:
        points, spaces = [], []
        for i, (name, (directions, radii), colour) in enumerate(panels):
            spaces.append(axes := drawing.space(page, (1, 3, i + 1)))
            axes.set_title(f"{name}\nradii {', '.join(f'{r:.3g}' for r in radii.round(6))}")
            drawn = np.minimum(radii, min(cut, 1e9) if radii is force.radii else np.inf)
            drawn = drawn / (drawn.max() or 1.0) * arm.length / 4
            points += [drawing.draw_arm(axes, arm, q)]
            points += [
                drawing.draw(axes, arm, Ellipsoid(name, tip, directions, drawn, colour, 0.15))
            ]
        for entry in lost:
            turns, part = _parts(entry)[0]
            points += [ends := tip + np.outer([-1, 1], part) * arm.length / 3]
            axes = spaces[int(turns)]
            axes.plot(*ends.T, "--", color=plots.RED, label=f"lost ({entry.kind})")
            axes.legend(loc="upper left")
        for axes in spaces:
            drawing.fit(axes, *points)
            drawing.look_across(axes, tip)
