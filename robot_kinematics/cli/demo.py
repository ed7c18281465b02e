"""Runs the nodes on a simulated arm, tries each of them, and draws what happened."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from ..errors import KinematicsError
from . import options, output

if TYPE_CHECKING:
    from ..model import Arm
    from ..ros.demo.tour import Tour


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--urdf",
        metavar="FILE",
        default="ur5e",
        help="a model file or built-in arm (default: ur5e)",
    )
    parser.add_argument(
        "--base", metavar="LINK", help="the chain's base (default: the evident one)"
    )
    parser.add_argument("--tip", metavar="LINK", help="the chain's tip (default: the evident one)")
    options.add_plot(parser)
    parser.set_defaults(plot="demo.png")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--serve", action="store_true", help="keep the nodes up for your client")
    instead.add_argument("--keyboard", action="store_true", help="jog the arm from this terminal")
    instead.add_argument("--view", action="store_true", help="see and move the arm in a browser")


def run(arguments: Namespace) -> int:
    from ..compilation import require_compiled
    from ..loaders.load import load

    require_compiled()
    if arguments.view:
        from ..view import server  # noqa: F401 (It says at once if viser is missing.)
    arm = load(arguments.urdf, arguments.base, arguments.tip)
    try:
        from ..ros.demo.nodes import demo_nodes
        from ..ros.demo.tour import Tour
    except ImportError as error:
        raise KinematicsError(
            f"the demo needs ROS 2 ({error}); source it, or run scripts/demo, which installs it"
        ) from error
    output.say(f"{arm.name}: {arm.base} -> {arm.tip}, {arm.dof} joints, simulated", "bold")
    parameters: dict[str, Any] = {"model": arguments.urdf, "base": arm.base, "tip": arm.tip}
    parameters["check_collisions"] = _has_usable_geometry(arm)
    if not (arguments.serve or arguments.view):  # Compile only what is used, when it is.
        parameters |= {"warm_up": False, "max_request_time": 600.0}
    output.say("Starting five nodes. The first run builds and compiles, for up to a minute.")
    sys.stdout.flush()
    with tempfile.TemporaryFile("a+") as log:
        code = output.PROBLEM
        try:
            with demo_nodes(parameters, log) as nodes, contextlib.closing(Tour(arm, nodes)) as tour:
                for name in tour.ready_nodes():
                    print(f"  {name} is ready", file=sys.stderr, flush=True)
                code = _use(tour, arguments)
        except (TimeoutError, ChildProcessError) as error:
            output.warn(str(error))
        if code:
            log.seek(0)
            output.warn(f"the demo failed. The nodes said:\n{log.read()}")
    return code


def _has_usable_geometry(arm: Arm) -> bool:
    from ..collision import load_collision_model

    try:
        load_collision_model(None, arm)
    except KinematicsError as error:
        output.say(f"Collision checking is off for this demo: {error}", "yellow")
        return False
    return True


def _use(tour: Tour, arguments: Namespace) -> int:
    if arguments.keyboard or arguments.serve or arguments.view:
        tour.close()
    if arguments.view:
        return _view(tour)
    if arguments.keyboard:
        return subprocess.call([sys.executable, "-m", "robot_kinematics.ros.keyboard_jogger"])
    if arguments.serve:
        return _serve(tour)
    passed = True
    for finding in tour.findings():
        verdict, style = ("ok", "green") if finding.passed else ("FAILED", "red")
        output.say(f"{verdict:7}{finding.name:12}{finding.measured}", style)
        passed = passed and finding.passed
    if not passed:
        for complaint in tour.complaints():
            output.say(f"twist_controller said: {complaint}")
    _draw(tour, arguments)
    return output.OK if passed else output.PROBLEM


def _view(tour: Tour) -> int:
    from ..ros.environment import announce_demo
    from ..ros.view.watching import watch
    from .view import serving

    announce_demo()
    with serving(browse=True) as server:
        watch(server, None, {}, commanding=True, check=tour.check_alive)
    return output.OK


def _serve(tour: Tour) -> int:
    from ..ros.environment import announce_demo

    announce_demo()
    output.say(f"Serving on ROS_DOMAIN_ID={os.environ['ROS_DOMAIN_ID']}, on this machine only.")
    output.say("Try: scripts/python examples/ik_client.py --demo. Ctrl-C ends it.")
    sys.stdout.flush()
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            tour.check_alive()
            time.sleep(0.2)
    return output.OK


def _draw(tour: Tour, arguments: Namespace) -> None:
    import numpy as np

    from ..singularity import SINGULAR_THRESHOLD
    from . import plots

    stages, times, points, states, values = map(np.array, zip(*tour.samples, strict=True))
    times -= times[0]
    with plots.figure(arguments, f"{tour.arm.name}, simulated", (11, 3.6)) as page:
        square, joints, nearness = page.subplots(1, 3)
        square.plot(*(points[stages == "square", :2] * 1e3).T, ".-", markersize=3)
        square.set(title="The tool, from above", xlabel="x, mm", ylabel="y, mm", aspect="equal")
        joints.plot(times, states)
        joints.set(title="The joints", xlabel="time, s", ylabel="rad or m")
        for stage in dict.fromkeys(stages):
            nearness.plot(times[stages == stage], values[stages == stage], label=stage)
        nearness.axhline(SINGULAR_THRESHOLD, color=plots.GREY, linestyle=":", label="damped below")
        nearness.set(title="Least singular value", xlabel="time, s", ylim=(0, None))
        nearness.legend()
