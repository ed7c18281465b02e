"""robot-kinematics size: the torque, speed and power that a job needs, against the limits."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from ..errors import KinematicsError
from . import options, output

if TYPE_CHECKING:
    from ..analysis.sizing import Loads
    from ..arrays import Array
    from ..model import Arm
    from ..trajectories.trajectory import Trajectory
    from .session import Session

_VELOCITY, _ACCELERATION = 1.0, 2.0  # a brisk move, in rad or arm lengths and seconds
_ROUNDING = 1 + 1e-6


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_payload(parser)
    over = parser.add_argument_group("over the workspace (one number, or one for each joint)")
    options.add_numbers(over, "--velocity", "top speed (default: 1 rad/s, or a lower limit)")
    options.add_numbers(over, "--acceleration", "the most (default: 2 rad/s^2, or a lower limit)")
    along = parser.add_argument_group("along a trajectory")
    along.add_argument(
        "--trajectory", metavar="FILE", help="a CSV with the column time and one for each joint"
    )
    along.add_argument(
        "--smooth", metavar="SECONDS", help="filter measured positions over a window this long"
    )
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from ..analysis.sizing import trajectory_loads, workspace_loads
    from .session import Session

    session = Session(arguments)
    arm, motion = session.loaded_arm(), _read_motion(session)
    if not session.arm.moving_mass and arm.moving_mass:
        output.warn("the model has no masses, so these figures are for the payload alone")
    if motion:
        loads = trajectory_loads(arm, motion.t, motion.q, motion.qd, motion.qdd)
        job = f"along {motion.duration:.3g} s of {arguments.trajectory}"
    else:
        velocity = _rates(session, "velocity", _VELOCITY, arm.max_velocity)
        acceleration = _rates(session, "acceleration", _ACCELERATION, arm.max_acceleration)
        loads = workspace_loads(arm, velocity, acceleration)
        job = "over the workspace, at worst"
    job = f"{arm.name} with {arm.moving_mass - session.arm.moving_mass:g} kg, {job}"
    strained = loads.peak_torque > arm.max_effort * _ROUNDING
    hurried = loads.peak_speed > arm.max_velocity * _ROUNDING
    angular = ("peak_speed", "rms_speed", "worst_states")
    shown = loads._replace(**{key: getattr(loads, key) / session.scales for key in angular})
    if arguments.json:
        session.print_json(
            **shown._asdict(),
            acceleration=None if motion else acceleration / session.scales,
            max_effort=arm.max_effort,
            max_velocity=arm.max_velocity / session.scales,
            over_limit=strained | hurried,
        )
    else:
        output.say(job, "bold")
        if not motion:
            rates = zip(acceleration / session.scales, session.units)
            each = [f"{rate:.4g} {unit}/s^2" for rate, unit in rates]
            words = ", ".join(each) if len(set(each)) > 1 else each[0]
            output.say(f"All joints move at once, and accelerate at up to {words}.")
        output.say()
        _print_tables(session, shown, strained, hurried)
    if options.wants_plot(arguments):
        _draw(session, arm, loads, motion, job)
    return output.PROBLEM if (strained | hurried).any() else output.OK


def _read_motion(session: Session) -> Trajectory | None:
    from ..analysis.trajectory_files import is_noisy, read_trajectory
    from ..arrays import positive

    given = session.arguments
    if not given.trajectory:
        if given.smooth:
            raise KinematicsError("--smooth filters a --trajectory; give one")
        return None
    if given.velocity or given.acceleration:
        raise KinematicsError("a --trajectory has its own --velocity and --acceleration")
    window = positive("--smooth", given.smooth) if given.smooth else None
    motion = read_trajectory(session.arm, given.trajectory, session.scales, window)
    if is_noisy(motion):
        output.warn("the accelerations look like noise, which inflates torques; try --smooth 0.1")
    return motion


def _rates(session: Session, option: str, default: float, limits: Array) -> Array:
    from ..joint_space import joint_units

    given = session.joints(option, one_for_all=True)
    return limits.clip(max=default * joint_units(session.arm)) if given is None else given


def _print_tables(session: Session, loads: Loads, strained: Any, hurried: Any) -> None:
    arm, fastest = session.arm, session.arm.max_velocity / session.scales
    torque = {
        "holding": loads.holding_torque,
        "peak": loads.peak_torque,
        "RMS": loads.rms_torque,
        "limit": arm.max_effort,
        "unit": session.effort_units,
        "used (%)": output.percentages(loads.peak_torque, arm.max_effort),
    }
    session.joint_table(torque, "torque", [2, 2, 2, 2, 0, 0], ["red" * int(b) for b in strained])
    speed = {
        "peak": loads.peak_speed,
        "RMS": loads.rms_speed,
        "limit": fastest,
        "unit": [f"{unit}/s" for unit in session.units],
        "used (%)": output.percentages(loads.peak_speed, fastest),
        "peak power (W)": loads.peak_power,
        "RMS power (W)": loads.rms_power,
    }
    styles = ["red" * int(bad) for bad in hurried]
    session.joint_table(speed, "speed and power", [2, 2, 2, 0, 0, 1, 1], styles)
    for i, name in enumerate(arm.joint_names):
        if strained[i]:
            state = output.vector(loads.worst_states[i], session.decimals)
            output.say(f"{name} is over its effort limit, most of all at --q {state}", "red")
        if hurried[i]:
            output.say(f"{name} is over its velocity limit", "red")
    if not (strained | hurried).any():
        known = max(*arm.max_effort, *arm.max_velocity) < float("inf")
        output.say("Every joint is within " + ("its limits." if known else "the known limits."))


def _draw(session: Session, arm: Arm, loads: Loads, motion: Trajectory | None, title: str) -> None:
    from .size_plot import draw_bars, draw_histories

    if motion:
        draw_histories(session, arm, motion, title)
    else:
        draw_bars(session, loads, title)
