"""Looks at a running ROS graph. It subscribes and asks, and never publishes or sets anything.

Discovery has no end that a program could see: endpoints come in any order, and a lost announcement
is repeated only after seconds. So a survey starts once the graph is quiet, and is made again if
anything that it rests on has changed by its end.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ..core.client import Client
from ..core.discovery import helper_nodes, in_namespace, join, node_names, owner, twist_controllers
from ..core.qos import LATCHED, latched, sensor
from .queries import (
    Controller,
    commanded_topics,
    controllers,
    listeners,
    managers,
    parameters_of,
    receivers,
)

_ATTEMPTS = 4
_PATIENCE = 4  # times `seconds` to wait for what is absent


@dataclass
class Topic:
    """A topic's endpoints, as rclpy's `TopicEndpointInfo`."""

    name: str
    publishers: list[Any]
    subscribers: list[Any]


@dataclass
class Survey:
    """What was seen. Each message is paired with its arrival on the monotonic clock."""

    namespace: str
    nodes: list[str]  #: every other node's full name
    types: dict[str, list[str]]  #: of every topic
    twist_controllers: list[str]  #: the full names of ours, in any namespace
    twist_controller: str  #: the name of the one that is examined, or nothing
    parameters: dict[str, dict[str, Any]]  #: of each of our nodes; empty if it did not answer
    description: Topic
    joint_states: Topic
    extra_joint_states: list[Topic]
    commands: Topic | None  #: the topic that twist_controller was told to command
    controllers: list[Controller] = field(default_factory=list)
    settled: bool = False  #: whether the graph held still throughout
    start: float = 0.0
    end: float = 0.0
    wall_offset: float = field(default_factory=lambda: time.time() - time.monotonic())
    urdfs: list[tuple[float, Any]] = field(default_factory=list)
    states: list[tuple[float, Any]] = field(default_factory=list)
    clocks: list[tuple[float, Any]] = field(default_factory=list)
    statuses: list[tuple[float, Any]] = field(default_factory=list)

    @property
    def settings(self) -> dict[str, Any]:
        return next(filter(None, self.parameters.values()), {})

    @property
    def twist_settings(self) -> dict[str, Any]:
        return self.parameters.get(self.twist_controller, {})

    def topics_of(self, kind: str) -> list[str]:
        return sorted(name for name, types in self.types.items() if kind in types)


def survey(client: Client, seconds: float, states_topic: str = "", controller: str = "") -> Survey:
    """Look at `client`'s namespace, and listen for `seconds`."""
    node, deadline = client.node, time.monotonic() + _PATIENCE * seconds
    _await_quiet(client, seconds, deadline)
    for _ in range(_ATTEMPTS):
        cast = _cast(node)
        seen = _look(client, states_topic, controller)
        before = cast, _peers(node, seen)
        seen.controllers = controllers(client, seen.commands.name if seen.commands else "")
        _listen(client, seen, seconds)

        def changed(seen: Survey = seen, before: Any = before) -> bool:
            return (_cast(node), _peers(node, seen)) != before

        if not (seen.commands and seen.commands.subscribers and seen.states):
            _wait(client, changed, deadline - time.monotonic())
        if not changed():
            seen.settled = True
            break
    return seen


def _wait(client: Client, condition: Any, timeout: float | None) -> None:
    with suppress(TimeoutError):
        client.wait(condition, timeout=timeout)


def _await_quiet(client: Client, seconds: float, deadline: float) -> None:
    """Until there are other nodes, and nothing new has come for `seconds`."""
    node, graph, since = client.node, None, 0.0

    def quiet() -> bool:
        nonlocal graph, since
        now = node_names(node), node.get_topic_names_and_types(), node.get_service_names_and_types()
        if now != graph:
            graph, since = now, time.monotonic()
        return bool(now[0]) and time.monotonic() - since >= seconds

    _wait(client, quiet, deadline - time.monotonic())


def _cast(node: Any) -> Any:
    """The nodes that a survey rests on."""
    ours = twist_controllers(node), helper_nodes(node), commanded_topics(node)
    return *ours, managers(node), listeners(node, "")


def _peers(node: Any, seen: Survey) -> Any:
    """Bring the survey's topics up to date, and say who is on them."""
    read, peers = [seen.description, seen.joint_states, *seen.extra_joint_states], []
    for topic in filter(None, [*read, seen.commands]):
        topic.publishers = node.get_publishers_info_by_topic(topic.name)
        if topic is seen.commands:
            topic.subscribers = receivers(node, topic.name)
        peers += [sorted(map(owner, topic.publishers)), sorted(map(owner, topic.subscribers))]
    return peers


def _look(client: Client, states_topic: str, wanted: str) -> Survey:
    node, namespace = client.node, client.node.get_namespace()

    def here(names: list[str]) -> list[str]:
        return [name.rpartition("/")[2] for name in names if in_namespace(name, namespace)]

    def topic(name: str) -> Topic:
        return Topic(join(namespace, name.replace("~", ours or "twist_controller", 1)), [], [])

    everywhere = twist_controllers(node)
    choices = [name for name in here(everywhere) if name == wanted or not wanted]
    ours = "twist_controller" if "twist_controller" in choices else next(iter(choices), "")
    names = filter(None, [ours, *here(helper_nodes(node))])
    parameters = {name: parameters_of(client, name) for name in names}
    if ours and "command_topic" not in parameters[ours]:  # A namesake answered.
        parameters[ours] = {}
    settings = next(filter(None, parameters.values()), {})
    extra = settings.get("extra_joint_states_topics") or []
    commands = commanded_topics(node).get(join(namespace, ours))
    commands = commands or parameters.get(ours, {}).get("command_topic")
    return Survey(
        namespace,
        node_names(node),
        dict(node.get_topic_names_and_types()),
        everywhere,
        ours,
        parameters,
        description=topic("robot_description"),
        joint_states=topic(states_topic or settings.get("joint_states_topic") or "joint_states"),
        extra_joint_states=[topic(t) for t in ([extra] if isinstance(extra, str) else extra) if t],
        commands=topic(commands) if commands else None,
    )


def _listen(client: Client, seen: Survey, seconds: float) -> None:
    def record(kind: Any, topic: str, messages: list[tuple[float, Any]], qos: Any) -> Any:
        return client.node.create_subscription(
            kind, topic, lambda message: messages.append((time.monotonic(), message)), qos
        )

    states = [seen.joint_states, *seen.extra_joint_states]
    wanted = [
        (String, seen.description.name, seen.urdfs, latched(10)),
        *((JointState, topic.name, seen.states, sensor(100)) for topic in states),
        (Clock, "/clock", seen.clocks, sensor(10)),
    ]
    if seen.twist_controller:
        wanted.append((DiagnosticStatus, f"{seen.twist_controller}/status", seen.statuses, LATCHED))
    # A subscription of another type than the topic's is an error in some middlewares.
    wanted = [
        row
        for row in wanted
        if all(t.endswith(f"/{row[0].__name__}") for t in seen.types.get(row[1], ()))
    ]
    subscriptions = [record(*row) for row in wanted]
    # Publishers must discover these subscriptions in turn, before silence means anything.
    expected = [messages for _, topic, messages, _ in wanted if client.node.count_publishers(topic)]
    _wait(client, lambda: all(expected), _PATIENCE * seconds)
    seen.states.clear()
    seen.clocks.clear()
    seen.start = time.monotonic()
    _wait(client, lambda: False, seconds)
    seen.end = time.monotonic()
    if seen.twist_settings:
        _wait(client, lambda: seen.statuses, None)
    for subscription in subscriptions:
        client.node.destroy_subscription(subscription)
