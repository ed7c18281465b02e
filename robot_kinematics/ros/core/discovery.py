"""Finds this package's nodes in a ROS graph by what they offer, whatever they are named."""

from typing import Any

_STATUS = "diagnostic_msgs/msg/DiagnosticStatus"
_INPUTS = ("cmd_vel", "twist", "joint_velocities")  # A user may have remapped some.
_HELPERS = ("ik_server", "pose_publisher", "gravity_compensator")
_SIGNS = ("solve_ik", "compute_ik", "manipulability", "hidden_wrenches")  # their private names


def owner(endpoint: Any) -> str:
    """The full name of an endpoint's node."""
    return join(endpoint.node_namespace, endpoint.node_name)


def join(namespace: str, name: str) -> str:
    return name if name.startswith("/") else f"{namespace.rstrip('/')}/{name}"


def in_namespace(name: str, namespace: str) -> bool:
    return name.rpartition("/")[0] == namespace.rstrip("/")


def node_names(node: Any) -> list[str]:
    """The full name of every node but `node`, as often as it occurs."""
    names = [join(space, name) for name, space in node.get_node_names_and_namespaces()]
    names.remove(node.get_fully_qualified_name())
    return sorted(names)


def twist_controllers(node: Any) -> list[str]:
    """Our twist controllers, in any namespace. A driver's node of that name is not among them."""
    return [
        name
        for name in sorted(set(node_names(node)))
        if any(
            owner(publisher) == name and publisher.topic_type == _STATUS
            for publisher in node.get_publishers_info_by_topic(f"{name}/status")
        )
        and any(
            owner(subscriber) == name
            for topic in _INPUTS
            for subscriber in node.get_subscriptions_info_by_topic(f"{name}/{topic}")
        )
    ]


def helper_nodes(node: Any) -> list[str]:
    """Our other nodes that follow an arm, in any namespace."""
    offered = dict(node.get_topic_names_and_types() + node.get_service_names_and_types())
    return [
        name
        for name in sorted(set(node_names(node)))
        if name.rpartition("/")[2] in _HELPERS
        or any(f"{name}/{sign}" in offered for sign in _SIGNS)
    ]
