"""The fingers of `simulated_arm`: the joints off the chain that move with the tip."""

from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool

from ...arrays import checked
from ...simulation.gripper import Gripper
from ..core.arm_node import ModelNode
from ..core.background import Background, Task
from ..core.base_node import Port

GRIPPER_PORTS = (
    Port(
        "service",
        "~/close_gripper",
        "std_srvs/SetBool",
        "True closes the fingers and false opens them. It answers when they have stopped.",
    ),
    Port("in", "~/gripper_commands", "std_msgs/Float64MultiArray", "Positions for the fingers."),
)


class SimulatedGripper:
    """Set `gripper` for each new model. An arm with no fingers answers at once, as for suction."""

    gripper: Gripper

    def __init__(self, node: ModelNode) -> None:
        self._node = node
        node.subscribe(Float64MultiArray, "~/gripper_commands", self._on_positions)
        Background(node).serve(SetBool, "~/close_gripper", self._close)

    def _on_positions(self, message: Float64MultiArray) -> None:
        self._node.require_model()
        name = f"the positions of {', '.join(self.gripper.joint_names) or 'no fingers'}"
        self.gripper.command(checked(name, message.data, self.gripper.q.shape))

    def _close(self, request: Any, response: Any) -> Task[None]:
        self._node.require_model()
        gripper = self.gripper
        gripper.command(gripper.closed if request.data else gripper.open)
        target = gripper.target
        while gripper is self.gripper and not np.array_equal(gripper.q, gripper.target):
            yield None
        response.success = np.array_equal(gripper.q, target)
        response.message = "" if response.success else "another command came first"
