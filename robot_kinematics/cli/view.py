"""Shows an arm in a browser: a model by itself, or the live arm beside running nodes."""

import contextlib
import sys
import time
from argparse import ArgumentParser, Namespace
from typing import Any

from ..errors import KinematicsError
from . import options, output

_OFFLINE = ("q", "obstacles", "srdf", "tool", "calibration", "identified")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser, "; leave it out to see the live arm")
    options.add_numbers(parser, "--q", "where the joints start, in rad or m")
    parser.add_argument("--obstacles", metavar="FILE", help="a YAML file of obstacles")
    parser.add_argument("--srdf", metavar="FILE", help="an SRDF, for pairs that are not checked")
    live = parser.add_argument_group("beside running nodes")
    live.add_argument("--live", action="store_true", help="draw MODEL at the live joint states")
    live.add_argument(
        "--command", action="store_true", dest="commanding", help="let the page move the arm"
    )
    live.add_argument("--node", metavar="NAME", help="the twist controller (default: the only one)")
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: loopback)")
    parser.add_argument("--port", type=int, default=8080, help="the first to try (default: 8080)")


def run(arguments: Namespace) -> int:
    if not arguments.model or arguments.live or arguments.commanding or arguments.node:
        return _run_live(arguments)
    from ..collision.obstacles import read_obstacles
    from ..loaders.files import folders
    from ..loaders.load import read_model
    from ..view.offline import OfflineView
    from ..view.stage import PERIOD, Source
    from .session import Session

    session, xacro_args = Session(arguments), options.read_xacro_args(arguments)
    q, scene = session.state(), read_obstacles(arguments.obstacles)
    places = folders(arguments.package_dir)
    urdf = read_model(arguments.model, xacro_args, places)[1]
    source = Source(session.arm, urdf, places, arguments.srdf, xacro_args)
    with serving(arguments.host, arguments.port) as server:
        view = OfflineView(server, source, scene, q)
        while True:
            view.update()
            time.sleep(PERIOD)
    return output.OK


@contextlib.contextmanager
def serving(host: str = "127.0.0.1", port: int = 8080, browse: bool = False) -> Any:
    """A server whose address has been printed. Ctrl-C ends it."""
    from ..view.server import Server

    with contextlib.closing(Server(host, port)) as server, contextlib.suppress(KeyboardInterrupt):
        output.say(f"Open {server.address}", "bold")
        port = server.viser.get_port()
        if host in ("127.0.0.1", "localhost", "::1"):
            output.say(f"From another machine, first: ssh -L {port}:localhost:{port} THIS_MACHINE")
        else:
            output.warn("the link is not encrypted: whoever can read it on the network gets in")
        output.say("Ctrl-C ends it.")
        sys.stdout.flush()
        if browse:
            _open_browser(server.address)
        yield server


def _open_browser(address: str) -> None:
    """Only on a desktop: elsewhere, Python would start a text browser in this terminal."""
    import os
    import threading
    import webbrowser

    if sys.stdout.isatty() and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _run_live(arguments: Namespace) -> int:
    if given := [name for name in _OFFLINE if getattr(arguments, name)]:
        raise KinematicsError(
            f"--{given[0]} is for a MODEL by itself; the live view takes that from the nodes"
        )
    try:
        from ..ros.view.watching import ros_started, watch
    except ImportError as error:
        raise KinematicsError(
            f"the live view needs ROS 2 ({error}); source it, or name a MODEL to see by itself"
        ) from error
    own = {"model": arguments.model, "base": arguments.base, "tip": arguments.tip}
    own |= {"package_dirs": arguments.package_dir, "xacro_args": arguments.xacro_arg}
    with ros_started(), serving(arguments.host, arguments.port) as server:
        watch(server, arguments.node, {k: v for k, v in own.items() if v}, arguments.commanding)
    return output.OK
