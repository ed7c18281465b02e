"""What the doctor asks of other nodes: their parameters, and the state of controllers."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python

from ..core.client import Client
from ..core.discovery import join, node_names, owner

try:
    from controller_manager_msgs.srv import ListControllers
except ImportError:
    ListControllers = None

ARRAY, TRAJECTORY = "std_msgs/msg/Float64MultiArray", "trajectory_msgs/msg/JointTrajectory"
UNKNOWN = "unknown"  #: the state of a controller that does not answer, or whose manager does not
_CLAIMS = "/_claims"  # after the topic that one of our nodes commands
_MAX_CONTROLLERS = 32
_RETRY = 1.0  # s


@dataclass
class Controller:
    """A node that takes joint commands. What it does not tell is empty."""

    node: str
    topic: str
    kind: str  #: position, velocity, effort or trajectory
    joints: list[str]
    state: str  #: active, inactive and so on; empty if it is not one of ros2_control's


def parameters_of(client: Client, node: str, wanted: tuple[str, ...] = ()) -> dict[str, Any]:
    """A node's parameters that have values: all, or the `wanted` ones. Empty if it is silent."""
    try:
        listed = _ask(client, ListParameters, f"{node}/list_parameters").result.names
        names = [name for name in listed if name in wanted or not wanted]
        values = _ask(client, GetParameters, f"{node}/get_parameters", names=names).values
    except TimeoutError:
        return {}
    return {name: parameter_value_to_python(v) for name, v in zip(names, values) if v.type}


def receivers(node: Any, topic: str) -> list[Any]:
    """A topic's subscribers, but for ros2 topic echo, and our nodes that listen for rivals."""
    ours = set(map(owner, node.get_publishers_info_by_topic(f"{topic}{_CLAIMS}")))
    return [
        peer
        for peer in sorted(node.get_subscriptions_info_by_topic(topic), key=owner)
        if owner(peer) not in ours and not peer.node_name.startswith("_ros2cli")
    ]


def commanded_topics(node: Any) -> dict[str, str]:
    """What each of our nodes commands, whether by a parameter or by a remapping."""
    return {
        owner(publisher): name.removesuffix(_CLAIMS)
        for name, _ in node.get_topic_names_and_types()
        if name.endswith(_CLAIMS)
        for publisher in node.get_publishers_info_by_topic(name)
    }


def listeners(node: Any, named: str) -> list[tuple[str, str, str]]:
    """Node, topic and type of each subscriber to `named`, and to a controller's usual topics."""
    topics = [
        name
        for name, types in sorted(node.get_topic_names_and_types())
        if name != named
        and {ARRAY, TRAJECTORY}.intersection(types)
        and name.startswith(join(node.get_namespace(), ""))
        and name.endswith(("commands", "/joint_trajectory"))
    ]
    found = []
    for topic in [named, *topics] if named else topics:
        for endpoint in receivers(node, topic):
            name = owner(endpoint)
            if "_UNKNOWN_" in name:  # Its name has not come yet; a controller's heads its topic.
                name = topic.rpartition("/")[0]
            if topic == named or topic.startswith(f"{name}/"):
                found.append((name, topic, endpoint.topic_type))
    return found[:_MAX_CONTROLLERS]


def managers(node: Any) -> list[str]:
    """The service `list_controllers` of each controller manager."""
    kind = "controller_manager_msgs/srv/ListControllers"
    listed = [name for name, types in node.get_service_names_and_types() if kind in types]
    nodes = node_names(node)  # A service is listed even if it has only clients, as our nodes are.
    return sorted(name for name in listed if name.rpartition("/")[0] in nodes)


def controllers(client: Client, named: str) -> list[Controller]:
    """Those `listeners` that have joints, or that take commands under their own name."""
    found, managed = [], _managed(client)
    for node, topic, kind in listeners(client.node, named):
        own = parameters_of(
            client, node, ("joints", "interface_name", "update_rate", "use_sim_time")
        )
        if not (topic.startswith(f"{node}/") or "joints" in own or node in managed):
            continue
        # Every ros2_control controller has update_rate, and every node use_sim_time.
        state = UNKNOWN if "update_rate" in own or not own else ""
        state, interfaces = managed.get(node, (state, set())) if own else (state, set())
        kinds = interfaces or {str(own.get("interface_name", ""))} - {""}
        kinds = kinds or {word for word in ("position", "velocity", "effort") if word in topic}
        kind = "trajectory" if kind == TRAJECTORY else kinds.pop() if len(kinds) == 1 else ""
        joints = own["joints"] if isinstance(own.get("joints"), list) else []
        found.append(Controller(node, topic, kind, [str(name) for name in joints], state))
    return found


def _managed(client: Client) -> dict[str, tuple[str, set[str]]]:
    """The state and the kinds of command interface of each controller that a manager has."""
    managed = {}
    for service in managers(client.node) if ListControllers else ():
        with suppress(TimeoutError):
            for controller in _ask(client, ListControllers, service).controller:
                kinds = {name.rpartition("/")[2] for name in controller.required_command_interfaces}
                managed[join(service.rsplit("/", 2)[0], controller.name)] = controller.state, kinds
    return managed


def _ask(client: Client, kind: Any, service: str, **fields: Any) -> Any:
    """Call a service that changes nothing, and repeat the call until it is answered.

    A server drops its answer if it has not yet discovered the client.
    """
    asker, futures, due = client.node.create_client(kind, service), [], 0.0

    def answered() -> list[Any]:
        nonlocal due
        if time.monotonic() > due and asker.service_is_ready():
            due = time.monotonic() + _RETRY
            futures.append(asker.call_async(kind.Request(**fields)))
        return [future.result() for future in futures if future.done()]

    try:
        return client.wait(answered, f"an answer from {service}")[0]
    finally:
        client.node.destroy_client(asker)
