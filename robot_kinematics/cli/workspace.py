"""robot-kinematics workspace: the reachable and dexterous workspace, and manipulability."""

from argparse import ArgumentParser, Namespace

from . import options, output


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "--samples", metavar="N", default="1e6", help="how many random states (default: 1e6)"
    )
    options.add_numbers(parser, "--slice", "x y z of a point that the drawn slices pass through")
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    import numpy as np

    from ..analysis.dexterity import measure
    from ..analysis.workspace import sample_workspace
    from ..arrays import positive
    from .session import Session

    session = Session(arguments)
    samples = round(positive("--samples", arguments.samples))
    through = options.numbers("--slice", arguments.slice, (3,)) if arguments.slice else None
    with output.progress("sampling") as done:
        space = sample_workspace(session.arm, samples, through, done)
    with output.progress("trying orientations") as done:
        sizes = measure(space, done)
    if space.filled and not sizes:
        output.warn("the volumes and orientations are left out, as they would take hours")
    box, best = space.extent, np.nanmax(space.manipulability)
    unit = f"m^{space.moves.linear}"
    if arguments.json:
        session.print_json(
            samples=samples,
            cell=space.cell,
            extent=box,
            sizes=sizes and {**sizes._asdict(), "unit": unit},
            best_manipulability=best,
        )
    else:
        facts = {
            axis: f"{output.number(lower, 3)} to {output.number(upper, 3)} m"
            for axis, lower, upper in zip("xyz", box.lower, box.upper)
        }
        facts["reach"] = f"{box.reach:.3f} m from the base, {box.radius:.3f} m from the first axis"
        if sizes:
            every = "every orientation" if space.moves.angular == 3 else "every turn of the tool"
            facts["reachable"] = f"about {sizes.reachable:.3g} {unit}"
            facts["dexterous"] = f"about {sizes.dexterous:.3g} {unit}, reached in {every}"
            facts["orientations"] = f"{sizes.orientation_share:.0%} at an average reachable point"
            if not sizes.orientation_share:
                facts["dexterous"] = "none: the joints cannot choose the orientation freely"
                del facts["orientations"]
        facts["best manipulability"] = f"{best:.3g}"
        facts["samples"] = f"{samples:,} in cells of {space.cell:.3g} m; collisions are ignored"
        output.facts(facts, session.title())
    if options.wants_plot(arguments):
        from .workspace_plot import draw_workspace

        draw_workspace(arguments, space)
    return output.OK
