"""The inputs of every arm, and what concerns them together: the posture and locked hands."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from ...control.twist.arm_commands import ArmCommands
from ...control.twist.commands import Command
from ...control.twist.multi_arm import MultiArmController
from ...control.twist.teleoperation import Teleoperation
from ...errors import KinematicsError
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.model_source import arm_names
from .twist_inputs import TwistInputs

ARMS_PORTS = (
    Port("in", "~/<name>/...", "as above", "Each of those inputs, for that one of `arms`."),
    Port(
        "in",
        "~/posture",
        "sensor_msgs/JointState",
        "Replaces the parameter `posture`, by `name` and `position`. An empty one restores it.",
    ),
    Port(
        "service",
        "~/lock_hands",
        "std_srvs/SetBool",
        "Keep the tips of `arms` as they are to each other. The first arm's commands move all.",
    ),
)


class ArmInputs:
    """`accept` gets one command for all arms. `session` gives the node's present one."""

    def __init__(
        self,
        node: ArmNode,
        accept: Callable[[Command | None], None],
        session: Callable[[], Teleoperation | None],
    ) -> None:
        self._node, self._accept, self._session = node, accept, session
        self.locked, self._posture = False, dict[str, float]()
        names = arm_names(node.settings)
        self._commands = ArmCommands(names, node.now) if len(names) > 1 else None
        self.whole = TwistInputs(node, partial(self._take, None))
        self.each = [
            TwistInputs(node, partial(self._take, k), name) for k, name in enumerate(names)
        ]
        self.whole.listen(JointState, "posture", self._on_posture)
        node.serve(SetBool, "~/lock_hands", self._lock)

    @property
    def refusal(self) -> tuple[str, float]:
        """Why the last bad message was refused, and when."""
        return max((inputs.refusal for inputs in (self.whole, *self.each)), key=lambda r: r[1])

    def configure(self) -> None:
        """Give the controller the posture and the lock. Call whenever it may be a new one."""
        if session := self._session():
            controller, names = session.controller, self._node.arm.joint_names
            posture = {name: x for name, x in self._posture.items() if name in names}
            controller.set_posture(posture or self._node.settings["posture"] or None)
            if isinstance(controller, MultiArmController):
                controller.lock_hands(self.locked)

    def _take(self, arm: int | None, command: Command | None) -> None:
        if self._commands and (session := self._session()):
            if not session.commanded(self._node.now()):
                self._commands.clear()
            command = self._commands.join(arm, command, self.locked)
        self._accept(command)

    def _on_posture(self, message: JointState) -> None:
        q = self.whole.joints(message.name, message.position, "positions", np.nan)
        self._posture = {k: x for k, x in zip(self._node.arm.joint_names, q) if not np.isnan(x)}
        self.configure()

    def _lock(self, request: Any, response: Any) -> None:
        self._node.require_model()
        session = self._session()
        if not (self._commands and session):
            raise KinematicsError("there is only one hand; name two or more in the parameters arms")
        if request.data != self.locked:
            if session.commanded(self._node.now()) or (session.last and session.last.qd.any()):
                raise KinematicsError(
                    "the arms are commanded or moving; let them come to rest first"
                )
            self.locked = request.data
            self.configure()
        response.success, response.message = True, "locked" if request.data else "unlocked"
