"""Finds the twist controller, takes its model's parameters, and keeps a view node beside it."""

import contextlib
import os
import re
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import rclpy
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.signals import SignalHandlerOptions

from ...errors import KinematicsError
from ...loaders.load import built_in_arms
from ...view.panel import Note
from ...view.server import Server
from ..core.discovery import join, twist_controllers
from ..core.executor import executor_for
from ..core.middleware import check_confinement
from .node import ViewNode

_SEARCH = 0.5  # s between two looks at the graph
_PATIENCE = 3.0  # s for an answer about parameters
_NICENESS = 5  # so that the controller goes first when cores are short
_PLAIN_ARGUMENT = re.compile(r"\w+:=[\w ./:,+-]*")


class _Controller(NamedTuple):
    name: str
    publishers: frozenset[bytes]  # of its status; they are new after a restart
    parameters: dict[str, Any]


@contextlib.contextmanager
def ros_started() -> Iterator[None]:
    check_confinement()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    # rclpy's own handler would close the context before the stop could go out.
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


def watch(
    server: Server,
    name: str | None,
    own: Mapping[str, Any],
    commanding: bool,
    check: Callable[[], None] = lambda: None,
) -> None:
    """Run until interrupted, or until `check` raises. `own` parameters go before the controller's.

    With no controller, it shows robot_description and the joint states. Whenever the controller
    starts, the view starts afresh, as the model and the scene may be new.
    """
    os.nice(_NICENESS)
    name = name and join("/", name)
    known = _Controller(name or "/twist_controller", frozenset(), {})
    while True:
        node = _make_node(server, known.name, {**known.parameters, **own}, commanding)
        try:
            if known.publishers:
                node.follow_controller()
            known = _spin(node, known.name if known.publishers else name, known.publishers, check)
        finally:
            node.on_shutdown()
            node.destroy_node()


def _make_node(server: Server, controller: str, given: Mapping[str, Any], commands: bool) -> Any:
    server.clear()
    options = {
        "namespace": controller.rpartition("/")[0] or "/",
        "parameter_overrides": [Parameter(key, value=value) for key, value in given.items()],
    }
    try:
        return ViewNode(server, Note(server.viser.gui), controller, commands, **options)
    except NameValidationException as error:
        raise KinematicsError(f"{controller!r} is not the name of a node: {error}") from error


def _spin(
    node: ViewNode, name: str | None, seen: frozenset[bytes], check: Callable[[], None]
) -> _Controller:
    """Until there is a controller of that `name`, or just one, whose publisher was not `seen`."""
    executor = executor_for(node)
    while True:
        due = time.monotonic() + _SEARCH
        while time.monotonic() < due:
            executor.spin_once(0.1)
        check()
        found = [each for each in twist_controllers(node) if name in (None, each)]
        node.choices = found if len(found) > 1 else []
        if len(found) == 1:
            publishers = node.get_publishers_info_by_topic(f"{found[0]}/status")
            ids = frozenset(bytes(each.endpoint_gid) for each in publishers)
            if not ids <= seen:
                node.on_shutdown()
                with contextlib.suppress(TimeoutError):
                    return _Controller(found[0], ids, _parameters_of(found[0]))


def _parameters_of(controller: str) -> dict[str, Any]:
    """Those that the view node has too."""
    asker, executor = rclpy.create_node("_view_asker"), SingleThreadedExecutor()
    executor.add_node(asker)

    def ask(kind: Any, service: str, **request: Any) -> Any:
        client = asker.create_client(kind, f"{controller}/{service}")
        if client.wait_for_service(_PATIENCE):
            future = client.call_async(kind.Request(**request))
            executor.spin_until_future_complete(future, _PATIENCE)
            if future.done():
                return future.result()
        raise TimeoutError

    try:
        families = {p.name.partition(".")[0] for p in ViewNode.declared()} | {"use_sim_time"}
        listed = ask(ListParameters, "list_parameters").result.names
        names = [name for name in listed if name.partition(".")[0] in families]
        values = ask(GetParameters, "get_parameters", names=names).values
    finally:
        executor.shutdown()
        asker.destroy_node()
    given = zip(names, map(parameter_value_to_python, values))
    return usable({name: value for name, value in given if value not in (None, [])})


def usable(parameters: dict[str, Any]) -> dict[str, Any]:
    """Without a model or SRDF that is not a file here, or that could run a stranger's code.

    Anyone on the network can pose as a controller, and xacro evaluates its text and arguments.
    """
    arguments = parameters.get("xacro_args") or []
    arguments = [arguments] if isinstance(arguments, str) else arguments
    plain = all(_PLAIN_ARGUMENT.fullmatch(str(each)) for each in arguments if each)
    kept = dict(parameters)
    for key in ("model", "srdf"):
        source = str(kept.get(key, ""))
        is_file = "<" not in source and os.path.isfile(os.path.expanduser(source))
        inert = source in built_in_arms() or (key == "srdf" and "<" in source and not arguments)
        if not (inert or (is_file and plain)):
            kept[key] = ""
    return kept
