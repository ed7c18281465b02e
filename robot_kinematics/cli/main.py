"""Finds the command and runs it.

A command is a module here with `add_arguments(parser)` and `run(arguments) -> exit code`. Only the
one that was asked for is imported, so that --help answers at once.
"""

import argparse
import importlib
import io
import os
import re
import signal
import sys
from collections.abc import Sequence

from ..errors import KinematicsError
from .output import BAD_INPUT, warn

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE
_ONE_STATE = ("fk", "jacobian", "torques", "convert")
_EPILOG = """Run 'robot-kinematics COMMAND --help' for a command's options. Exit codes: 0 fine;
1 the answer is no (unreachable, over a limit, a faulty model); 2 bad input."""

COMMANDS = {
    "info": "show the chain, its limits, masses and reach, and which IK method applies",
    "view": "see the arm in a browser: drag it, plan, or watch and move the live one",
    "check": "find what is wrong or suspicious in a model",
    "fk": "compute the pose of the tip for joint positions",
    "jacobian": "compute the geometric or analytic Jacobian",
    "ik": "list all joint positions that reach a pose",
    "torques": "compute joint torques for a state, a payload and a force",
    "convert": "turn a model into a DH table or a URDF",
    "workspace": "map the reachable and dexterous workspace, and manipulability",
    "singularity": "name the directions that a state has lost, and the cause",
    "path": "find trouble along a Cartesian path, and a branch that avoids it",
    "plan": "find a path round obstacles to a state or a pose",
    "size": "compare the torque, speed and power that a job needs with the limits",
    "identify": "fit a payload, masses or friction to recorded torques",
    "calibrate": "find the tool point, a camera's pose or the arm's true geometry",
    "compile": "compile every kernel now, so that no node or program waits for one",
    "demo": "run the nodes on a simulated arm and check what they do",
    "doctor": "look at a running ROS graph and say what would keep the arm from moving",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    if argv is None:  # A shell starts a background job with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if argv is None and arguments.command in _ONE_STATE:  # The process is ours alone.
        _run_uncompiled()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may be beyond the locale's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = arguments.run(arguments)
        sys.stdout.flush()
        return code
    except KinematicsError as error:
        warn(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # Python flushes once more on exit; that must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED


def _run_uncompiled() -> None:
    """For one state, plain Python is done before Numba has been imported, let alone compiled."""
    import logging

    sys.modules.setdefault("numba", None)  # type: ignore[arg-type]
    logging.getLogger("robot_kinematics").addFilter(lambda r: "Numba" not in str(r.msg))


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="robot-kinematics",
        description="Inspect, check and size a robot arm from its URDF or DH table.",
        epilog=_EPILOG,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            # By itself, argparse takes -1e-3, -pi/2 and -1,2 for options.
            command._negative_number_matcher = re.compile(r"-(\.?\d|pi\b)")
            module = importlib.import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run, command=name)
            return command.parse_intermixed_args(words[1:])  # A file may follow the options.
    return parser.parse_args(words or ["--help"])


if __name__ == "__main__":
    sys.exit(main())
