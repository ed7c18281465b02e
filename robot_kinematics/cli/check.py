"""robot-kinematics check: what is wrong or suspicious in a model."""

from argparse import ArgumentParser, Namespace

from . import options, output

_STYLES = {"error": "red", "warning": "yellow", "note": ""}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 on a warning too")
    options.add_output(parser)


def run(arguments: Namespace) -> int:
    from ..analysis.checks import LEVELS, check_model
    from .session import Session

    session = Session(arguments)
    findings = check_model(session.arm)
    levels = [finding.level for finding in findings]
    if arguments.json:
        session.print_json(findings=findings)
    else:
        output.say(session.title(), "bold")
        for finding in findings:
            output.say(f"{finding.level}: {finding.message}", _STYLES[finding.level])
        counts = [output.counted(levels.count(level), level) for level in LEVELS]
        output.say(", ".join(counts) if findings else "Found nothing wrong or suspicious.")
    failed = "error" in levels or (arguments.strict and "warning" in levels)
    return output.PROBLEM if failed else output.OK
