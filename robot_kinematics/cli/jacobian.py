"""robot-kinematics jacobian: the geometric or analytic Jacobian."""

from argparse import ArgumentParser, Namespace

import robot_kinematics as rk

from . import options, output


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_state(parser)
    parser.add_argument("--frame", metavar="LINK", help="the link that moves (default: the tip)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--expressed-in", metavar="LINK", help="whose axes (default: the base's)")
    form.add_argument(
        "--euler", metavar="AXES", help="the analytic Jacobian for these angles, such as sxyz"
    )
    options.add_output(parser)


def run(arguments: Namespace) -> int:
    from .session import Session

    session = Session(arguments)
    arm, q = session.arm, session.state()
    frame, axes = arguments.frame or arm.tip, arguments.expressed_in or arm.base
    if arguments.euler:
        J = rk.analytic_jacobian(arm, q, frame, arguments.euler)
        rows = ["vx", "vy", "vz", *(f"{arguments.euler} rate {i}" for i in (1, 2, 3))]
    else:
        J, rows = rk.jacobian(arm, q, frame, axes), ["vx", "vy", "vz", "wx", "wy", "wz"]
    values = rk.singular_values(arm, q, frame)
    if arguments.json:
        session.print_json(
            frame=frame,
            expressed_in=axes,
            rows=rows,
            jacobian=J,
            singular_values=values,
            manipulability=values.prod(),
        )
        return output.OK
    title = f"{arm.name}: Jacobian of {frame} in the axes of {axes}, always in m and rad"
    output.table(["", *arm.joint_names], [[row, *line] for row, line in zip(rows, J)], title)
    facts = {"singular values": output.vector(values), "manipulability": f"{values.prod():.4g}"}
    output.facts(facts, "of the geometric Jacobian" if arguments.euler else "")
    return output.OK
