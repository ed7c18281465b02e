"""robot-kinematics fk: the pose of a frame."""

from argparse import ArgumentParser, Namespace

import robot_kinematics as rk

from . import options, output


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_state(parser)
    parser.add_argument("--frame", metavar="LINK", help="the link to locate (default: the tip)")
    parser.add_argument(
        "--euler", metavar="AXES", default="sxyz", help="the Euler axes (default: sxyz, as in URDF)"
    )
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from ..spatial import to_pose
    from .session import Session

    session = Session(arguments)
    arm, q = session.arm, session.state()
    frame = arguments.frame or arm.tip
    T = rk.forward_kinematics(arm, q, frame)
    position, quaternion = to_pose(T)
    angles = rk.euler_from_rotation(T, arguments.euler) / session.angle
    title = f"{arm.name}: {frame} in {arm.base}"
    if arguments.json:
        euler = {"axes": arguments.euler, "angles": angles}
        session.print_json(
            frame=frame, position=position, quaternion=quaternion, euler=euler, transform=T
        )
    else:
        form = "roll pitch yaw" if arguments.euler == "sxyz" else f"Euler {arguments.euler}"
        facts = {
            "position (m)": output.vector(position, 6),
            f"{form} ({session.angle_name})": output.vector(angles, session.decimals + 2),
            "quaternion x y z w": output.vector(quaternion, 6),
        }
        output.facts(facts, title)
        output.table([""] * 4, T, "transform", 6)
    if options.wants_plot(arguments):
        from . import drawing, plots

        with plots.figure(arguments, title, (5, 5)) as page:
            axes = drawing.space(page, 111)
            drawing.fit(axes, drawing.draw_arm(axes, arm, q), drawing.draw_frame(axes, arm, T))
    return output.OK
