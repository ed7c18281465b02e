"""robot-kinematics info: the chain, its limits, masses and reach, and its IK method."""

from argparse import ArgumentParser, Namespace

from . import options, output


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_output(parser)


def run(arguments: Namespace) -> int:
    from ..analysis.mobility import mobility
    from ..analysis.workspace import extent
    from ..ik.branch_solver import solver_for
    from .session import Session

    session = Session(arguments)
    arm = session.arm
    box, method, moves = extent(arm), solver_for(arm).method, mobility(arm)
    carried = dict(zip(arm.body_joints, arm.inertial_parameters[:, 0]))
    masses = [carried[joint] for joint in arm.joints]
    limits = {k: getattr(arm, k) / session.scales for k in ("lower", "upper", "max_velocity")}
    drivers = {j.name: arm.description.drivers[j.name] for j in arm.body_joints if j.mimic}
    if arguments.json:
        session.print_json(
            types=[joint.kind for joint in arm.joints],
            **limits,
            max_effort=arm.max_effort,
            masses=masses,
            moving_mass=arm.moving_mass,
            mimics={name: vars(driver) for name, driver in drivers.items()},
            directions=moves.rank,
            extent=box,
            gravity=arm.gravity_in_base,
            ik_method=method.name,
            frames=arm.frame_names,
        )
        return output.OK
    reach = f"{box.reach:.3f} m from the base, {box.radius:.3f} m from the first axis"
    facts = {
        "joints": f"{arm.dof}, which move the tip in {moves.rank} of 6 directions",
        "reach": reach,
        "moving mass": f"{arm.moving_mass:.3f} kg" if arm.moving_mass else "not given",
        "gravity": f"{output.vector(arm.gravity_in_base, 2)} m/s^2 in base axes",
        "IK": str(method),
    }
    output.facts(facts, session.title())
    columns = {
        "type": [joint.kind for joint in arm.joints],
        "unit": session.units,
        "lower": limits["lower"],
        "upper": limits["upper"],
        "speed (/s)": limits["max_velocity"],
        f"effort ({' or '.join(sorted(set(session.effort_units)))})": arm.max_effort,
        "link mass (kg)": masses,
    }
    session.joint_table(columns, decimals=[0, 0, 3, 3, 3, 1, 3])
    for name, driver in drivers.items():
        output.say(f"{name} = {driver.multiplier:g} x {driver.joint} + {driver.offset:g}")
    output.say(f"frames: {', '.join(arm.frame_names)}")
    return output.OK
