"""Finds the command and runs it.

A command is a module here with `add_arguments(parser)` and `run(arguments) -> exit code`. Only the
one that was asked for is imported, so that --help answers at once.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence

from ..errors import KinematicsError

BAD_INPUT = 2

COMMANDS = {
    "demo": "run the nodes on a simulated arm and check what they do",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="robot-kinematics")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        return arguments.run(arguments)
    except KinematicsError as error:
        print(f"robot-kinematics: {error}", file=sys.stderr)
        return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())
