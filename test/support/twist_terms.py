"""Each term and constant of the twist law, and what the law is without it.

`python -m benchmarks.twist_ablation` takes out one at a time, and names a test that then fails.
"""

from pathlib import Path
from typing import NamedTuple

import robot_kinematics

LAW = Path(robot_kinematics.__file__).parent / "_kernels" / "twist"
ALL = "1e30"


class Term(NamedTuple):
    file: str
    expression: str  # as `ast.unparse` writes it
    without: str


def terms(file, table):
    return [Term(file, expression, without) for expression, without in table.items()]


TERMS = [
    *terms("targets", {
        "TURN_WORTH": "1.0",
        "_ENDED": "1.0",
        "_SAME_WAY": "-2.0",
        "_PLAY": "0.0",
        "is_carried(law.model, tool, frame)": "False",
        "is_carried(model, tool, tool.twist_axes)": "False",
        "braking_horizon(law.plan, law.plan.x)": "0.0",
        "law.tools[index].command == POSE": "False",
    }),
    *terms("streams", {
        "LONGEST_INTERVAL + dt": ALL,
        "4.0 * stream.interval": ALL,
        "_OVERDUE": ALL,
        "_JITTER": "0.0",
        "_CORRELATION": "0.0",
        "_ADAPTING": "0.0",
        "_FIRST_GAIN": "1.0",
        "_LONGEST_MEMORY": ALL,
        "_SMOOTHING": "1e6",
        "0.5 * (plan.window - 1)": "0.0",
        "clip(gap - T, 0.0, period)": "0.0",
        "stream.samples < 3": "stream.samples < 2",
    }),
    *terms("task", {
        "_STIFFEST": "1e-30",
        "_SPARE": "1.0",
        "_TILT": "0.0",
        "_ASIDE": "0.0",
        "_RIGID": "0.0",
        "_HYSTERESIS": "0.0",
        "_NUDGE": "0.0",
    }),
    *terms("law", {
        "_PASSES": "1",
        "_BLOCKED": "0.0",
        "_UNASKED": "0.0",
        "min(1.0, share * law.horizon / slowed)": "1.0",
        "-0.5 * found.gain ** 2": "0.0",
        "min(bounds[k], 0.0)": "bounds[k]",
        "found.boundary != OK": "False",
        "found.limit != OK": "False",
        "scaled(direction, max(twist_dot(lost, direction), 0.0))": "lost",
        "_commanded_part(tool, lost, law.horizon, gain)": "STILL",
        "max(twist_dot(load_twist(made, 0), direction), 0.0)": "0.0",
        "twist_sum(lost, dropped, -ease)": "scaled(dropped, 1.0 - ease)",
        "0.01 * whole": "0.0",
        "0.02 * twist_norm(tool.asked)": "0.0",
        "0.0 if tool.command == TWIST else 0.001": "0.0",
        "APPROACH": "1.0",
    }),
    *terms("posture", {
        "_PACE": "0.0",
        "_NEAR": "1e-9",
        "_REPELS": "0.0",
        "_DEXTERITY": "0.0",
        "fade": "1.0",
    }),
    *terms("boundaries", {
        "_STANDOFF": "0.0",
        "_SIGHT": "1e-30",
        "_HEAD_ON": ALL,
        "_FLAT": "0.0",
        "_MOST_SHIFT": ALL,
        "_MOST_TILT": ALL,
        "_RESERVE * most": "0.0",
        "_RESERVE * _STANDOFF": "0.0",
        "2.0 * joint.max_acceleration * plan.period ** 2": "0.0",
        "-0.5 * travel": "0.0",
        "slides and distance > 0.0": "False",
        "task.sigma[k] > law.threshold": "True",
        "rows.sags[k]": "0.0",
        "0.6 * hardest_joint(plan, x)[0]": "0.0",
    }),
    *terms("speeds", {
        "_TOP": "1.0",
        "_LONGEST_STOP": ALL,
        "_BENDING": ALL,
        "_SELF_MOTION": ALL,
        "_QUIET": "0.0",
        "_QUICK": "0.0",
        "_CHATTER_TIME": ALL,
        "_CATCH_UP": ALL,
        "_ASTRAY": ALL,
        "not law.bound_count": "True",
        "_CREEP": "1e-100",
        "turned and hindered": "turned",
    }),
    *terms("limits", {
        "PLANNED": "1.0",
        "_BACKLOG": "0.0",
        "_SLACK": "0.0",
        "bend[j] * plan.period": "0.0",
        "gain >= 0.0": "False",
    }),
    *terms("waypoints", {
        "_gaps(law, law.refuge, gaps) + _ARRIVED": "_gaps(law, law.refuge, gaps)",
        "2.0 * there[index] + _NEAR": "there[index]",
        "tool.ranks[LOCKED]": "0",
        "_TURN_LENGTH": "0.0",
        "status == OK": "False",
        "is_singular(law)": "False",
        "boundary % STATUSES in (JOINT_LIMIT, SINGULARITY)": "False",
    }),
    *terms("steering", {
        "_CALM if kind == JOINT_TARGET else 0.0": "0.0",
        "kind == POSE or is_singular(law)": "kind == POSE",
        "_CALM if kind == POSE or is_singular(law) else 0.0": "_CALM * is_singular(law)",
        "_AT_REST": "0.0",
        "_LAGGING": ALL,
    }),
    *terms("stall", {"_FEELER": "0.0"}),
    *terms("step", {
        "_SETTLING": "0.0",
        "1.5 * hardest_joint(law.plan, law.plan.x)[0]": "0.0",
        "0.75 * plan.period": "0.0",
        "not is_singular(law)": "True",
    }),
]  # fmt: skip
