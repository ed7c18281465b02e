"""A node does the same work whether or not rclpy's private calls are as we know them."""

import pytest

pytest.importorskip("rclpy")

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robot_kinematics.ros.core import executor as executors


def gone(*_):
    raise AttributeError("this rclpy has no such call")


@pytest.mark.parametrize(
    ("holder", "name", "changed"),
    [
        (None, "", None),
        (executors, "_wait_set", gone),
        (executors, "_ready", lambda *_: []),
        (executors.RequestQueue, "take", gone),
    ],
)
def test_timers_topics_and_services_run(graph, monkeypatch, holder, name, changed):
    if holder:
        monkeypatch.setattr(holder, name, changed)
    node, heard = Node("subject", namespace=graph.namespace), []
    publisher = node.create_publisher(String, "echo", 1)
    node.create_timer(0.01, lambda: publisher.publish(String(data="tick")))
    node.create_subscription(String, "echo", lambda message: heard.append(message.data), 1)
    node.create_service(Trigger, "ask", lambda *_: Trigger.Response(message=heard[0]))
    executor = executors.executor_for(node)
    try:
        assert isinstance(executor, SingleThreadedExecutor if holder else executors.DirectExecutor)
        graph.node.create_timer(0.001, lambda: executor.spin_once(0))
        graph.wait(lambda: heard)
        assert graph.call(Trigger, "ask", Trigger.Request()).message == "tick"
    finally:
        node.destroy_node()
