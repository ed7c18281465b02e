"""robot-kinematics torques: inverse dynamics at one state."""

from argparse import ArgumentParser, Namespace

import robot_kinematics as rk

from . import options, output


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_state(parser)
    options.add_numbers(parser, "--qd", "joint velocities (default: 0)")
    options.add_numbers(parser, "--qdd", "joint accelerations (default: 0)")
    options.add_payload(parser)
    options.add_numbers(
        parser, "--wrench", "what the tip exerts, in base axes: fx fy fz in N [nx ny nz in N m]"
    )
    parser.add_argument("--friction", action="store_true", help="add the model's joint friction")
    options.add_output(parser)


def run(arguments: Namespace) -> int:
    from .session import Session

    session = Session(arguments)
    arm, q = session.loaded_arm(), session.state()
    qd, qdd = (session.joints(name, one_for_all=True) for name in ("qd", "qdd"))
    parts = {}
    if arm.moving_mass or not arguments.wrench:
        parts["gravity"] = rk.gravity_torques(arm, q)
    if qd is not None or qdd is not None:
        rates = [0 * q if rate is None else rate for rate in (qd, qdd)]
        parts["motion"] = rk.inverse_dynamics(arm, q, *rates) - rk.gravity_torques(arm, q)
    if arguments.friction:
        parts["friction"] = rk.friction_torques(arm, 0 * q if qd is None else qd)
    if arguments.wrench:
        wrench = options.numbers("--wrench", arguments.wrench, (3, 6))
        parts["wrench"] = rk.wrench_torques(arm, q, [*wrench, 0, 0, 0][:6])
    if not session.arm.moving_mass:
        output.warn("the model has no masses, so the arm's own weight is left out")
    total = sum(parts.values(), 0 * q)
    over = abs(total) > arm.max_effort
    if arguments.json:
        session.print_json(torques=total, parts=parts, max_effort=arm.max_effort, over_limit=over)
    else:
        columns = {
            **(parts if len(parts) > 1 else {}),
            "total": total,
            "limit": arm.max_effort,
            "unit": session.effort_units,
            "used (%)": output.percentages(abs(total), arm.max_effort),
            "": ["over the limit" * bool(bad) for bad in over],
        }
        decimals = [0 if name == "used (%)" else 3 for name in columns]
        session.joint_table(columns, session.title(), decimals, ["red" * int(b) for b in over])
    return output.PROBLEM if over.any() else output.OK
