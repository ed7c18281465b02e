"""Subscribe best-effort and publish reliable, and every peer matches."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def sensor(depth: int) -> QoSProfile:
    """For a subscription. With depth 1, a flood builds no backlog."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def latched(depth: int) -> QoSProfile:
    """For a topic whose last messages reach those who come late."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


LATEST = sensor(1)
LATCHED = latched(1)
RELIABLE = QoSProfile(depth=10)
#: For a service. With ROS's depth of 10, an eleventh waiting request silently replaces the first.
SERVICE = QoSProfile(depth=1000)
