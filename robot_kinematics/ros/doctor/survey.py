"""Looks at a running ROS graph. It subscribes and asks, and never publishes or sets anything."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ..core.client import Client
from ..core.qos import LATCHED, latched, sensor

try:
    from controller_manager_msgs.srv import ListControllers
except ImportError:
    ListControllers = None

OUR_NODES = ("twist_controller", "ik_server", "pose_publisher", "gravity_compensator")
ARRAY, TRAJECTORY = "std_msgs/msg/Float64MultiArray", "trajectory_msgs/msg/JointTrajectory"
_MAX_CONTROLLERS = 32


@dataclass
class Topic:
    """A topic's endpoints, as rclpy's `TopicEndpointInfo`."""

    name: str
    publishers: list[Any]
    subscribers: list[Any]


@dataclass
class Controller:
    """A node that takes joint commands. What it does not tell is empty."""

    node: str
    topic: str
    kind: str  #: position, velocity, effort or trajectory
    joints: list[str]
    state: str  #: active, inactive and so on


@dataclass
class Survey:
    """What was seen. Each message is paired with its arrival on the monotonic clock."""

    namespace: str
    nodes: list[str]  #: every other node's full name
    types: dict[str, list[str]]  #: of every topic
    parameters: dict[str, dict[str, Any]]  #: of each of our nodes; empty if it did not answer
    description: Topic
    joint_states: Topic
    commands: Topic | None  #: the topic that twist_controller was told to command
    controllers: list[Controller]
    start: float = 0.0
    end: float = 0.0
    wall_offset: float = field(default_factory=lambda: time.time() - time.monotonic())
    urdfs: list[tuple[float, Any]] = field(default_factory=list)
    states: list[tuple[float, Any]] = field(default_factory=list)
    clocks: list[tuple[float, Any]] = field(default_factory=list)
    statuses: list[tuple[float, Any]] = field(default_factory=list)

    @property
    def settings(self) -> dict[str, Any]:
        return _first_answer(self.parameters)

    def topics_of(self, kind: str) -> list[str]:
        return sorted(name for name, types in self.types.items() if kind in types)


def owner(endpoint: Any) -> str:
    """The full name of an endpoint's node."""
    return join(endpoint.node_namespace, endpoint.node_name)


def join(namespace: str, name: str) -> str:
    return name if name.startswith("/") else f"{namespace.rstrip('/')}/{name}"


def survey(client: Client, seconds: float, joint_states_topic: str = "") -> Survey:
    """Look at `client`'s namespace, and listen for `seconds`. Discovery must have had its time."""
    node, namespace = client.node, client.node.get_namespace()
    nodes = [join(space, name) for name, space in node.get_node_names_and_namespaces()]
    nodes.remove(node.get_fully_qualified_name())
    types = dict(node.get_topic_names_and_types())
    parameters = {
        name: _parameters(client, name) for name in OUR_NODES if join(namespace, name) in nodes
    }
    states = joint_states_topic or _first_answer(parameters).get("joint_states_topic")
    commands = parameters.get("twist_controller", {}).get("command_topic")
    found = Survey(
        namespace,
        nodes,
        types,
        parameters,
        description=_topic(node, "robot_description"),
        joint_states=_topic(node, states or "joint_states"),
        commands=_topic(node, commands) if commands else None,
        controllers=[],
    )
    found.controllers = _controllers(client, found)
    _listen(client, found, seconds)
    return found


def pause(client: Client, seconds: float) -> None:
    end = time.monotonic() + seconds
    client.wait(lambda: time.monotonic() >= end, timeout=2 * seconds + 60)


def _first_answer(parameters: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return next(filter(None, parameters.values()), {})


def _topic(node: Any, name: str) -> Topic:
    name = join(node.get_namespace(), name.replace("~", "twist_controller", 1))
    return Topic(
        name, node.get_publishers_info_by_topic(name), node.get_subscriptions_info_by_topic(name)
    )


def _parameters(client: Client, node: str, wanted: tuple[str, ...] = ()) -> dict[str, Any]:
    """A node's parameters that have values: all, or the `wanted` ones. Empty if it is silent."""
    try:
        listed = client.call(ListParameters, f"{node}/list_parameters", ListParameters.Request())
        names = [name for name in listed.result.names if name in wanted or not wanted]
        request = GetParameters.Request(names=names)
        values = client.call(GetParameters, f"{node}/get_parameters", request).values
    except TimeoutError:
        return {}
    return {name: parameter_value_to_python(v) for name, v in zip(names, values) if v.type}


def _controllers(client: Client, found: Survey) -> list[Controller]:
    """Whatever subscribes to a command topic under its own name, as ros2_control's do."""
    named = found.commands.name if found.commands else ""
    listeners = [
        (owner(endpoint), name, endpoint.topic_type)
        for name in sorted(
            {*found.topics_of(ARRAY), *found.topics_of(TRAJECTORY)}, key=lambda n: (n != named, n)
        )
        if name == named
        or (
            name.startswith(join(found.namespace, ""))
            and name.endswith(("commands", "/joint_trajectory"))
        )
        for endpoint in client.node.get_subscriptions_info_by_topic(name)
        if name.startswith(f"{owner(endpoint)}/")
    ]
    managed = _managed(client)
    controllers = []
    for node, topic, kind in listeners[:_MAX_CONTROLLERS]:
        own = _parameters(client, node, ("joints", "interface_name"))
        state, interfaces = managed.get(node, ("", set()))
        kinds = interfaces or {str(own.get("interface_name", ""))} - {""}
        kinds = kinds or {word for word in ("position", "velocity", "effort") if word in topic}
        kind = "trajectory" if kind == TRAJECTORY else kinds.pop() if len(kinds) == 1 else ""
        joints = own["joints"] if isinstance(own.get("joints"), list) else []
        controllers.append(Controller(node, topic, kind, [str(name) for name in joints], state))
    return controllers


def _managed(client: Client) -> dict[str, tuple[str, set[str]]]:
    """The state and the kinds of command interface of each controller that a manager has."""
    managed = {}
    services = client.node.get_service_names_and_types() if ListControllers else []
    for service, types in services:
        if "controller_manager_msgs/srv/ListControllers" in types:
            with suppress(TimeoutError):
                answer = client.call(ListControllers, service, ListControllers.Request())
                for controller in answer.controller:
                    kinds = {
                        name.rpartition("/")[2] for name in controller.required_command_interfaces
                    }
                    managed[join(service.rsplit("/", 2)[0], controller.name)] = (
                        controller.state,
                        kinds,
                    )
    return managed


def _listen(client: Client, found: Survey, seconds: float) -> None:
    def record(kind: Any, topic: str, messages: list[tuple[float, Any]], qos: Any) -> Any:
        return client.node.create_subscription(
            kind, topic, lambda message: messages.append((time.monotonic(), message)), qos
        )

    wanted = [
        (String, found.description.name, found.urdfs, latched(10)),
        (JointState, found.joint_states.name, found.states, sensor(100)),
        (Clock, "/clock", found.clocks, sensor(10)),
        (DiagnosticStatus, "twist_controller/status", found.statuses, LATCHED),
    ]
    subscriptions = [
        record(kind, topic, messages, qos)
        for kind, topic, messages, qos in wanted
        # A subscription of another type than the topic's is an error in some middlewares.
        if all(t.endswith(f"/{kind.__name__}") for t in found.types.get(topic, ()))
    ]
    found.start = time.monotonic()
    pause(client, seconds)
    found.end = time.monotonic()
    for subscription in subscriptions:
        client.node.destroy_subscription(subscription)
