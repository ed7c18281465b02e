"""Gives each arm of a simulated robot controllers of its own, and the shared joints too."""

from functools import partial

import numpy as np
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from ...arrays import Array, checked
from ...simulation.controllers import Controllers
from ...simulation.plant import Plant
from ..core.arm_node import ModelNode
from ..core.base_node import Port, private
from ..core.model_source import arm_names, own_joints
from .trajectories import read_trajectory

PART_PORT = Port(
    "in",
    "~/<name>/...",
    "as above",
    "position_commands, velocity_commands and joint_trajectory for the joints that only that one "
    "of `arms` has. The name `shared` takes the others.",
)


class SimulatedParts:
    """Each part's controllers move an ideal plant, and the robot is commanded to follow those."""

    def __init__(self, node: ModelNode) -> None:
        self._node = node
        self._names = names = arm_names(node.settings)
        for name in dict.fromkeys([*names, "shared"] if names else []):
            for kind in ("position", "velocity"):
                receive = partial(self._on_array, name, kind)
                node.subscribe(Float64MultiArray, private(name, f"{kind}_commands"), receive)
            receive = partial(self._on_trajectory, name)
            node.subscribe(JointTrajectory, private(name, "joint_trajectory"), receive)

    def reset(self, robot: Controllers) -> None:
        """The robot is new, or has been commanded or switched as a whole."""
        self._robot = robot
        self._running: dict[str, tuple[Controllers, list[int]]] = {}

    def advance(self, dt: float) -> None:
        """Call before the robot's own controllers advance."""
        for controllers, columns in self._running.values():
            controllers.advance(dt)
            self._command[columns] = controllers.plant.q[columns]
        if self._running:
            self._robot.plant.command_position(self._command)

    def _part(self, name: str, kind: str) -> tuple[Controllers, list[int]]:
        """The controllers and the joints. Those of an inactive `kind` move nothing."""
        node, robot = self._node, self._robot
        if name in self._running:
            return self._running[name]
        arm, held = node.arm, robot.plant.q + robot.plant.sag
        own = {k: own_joints(node.settings, arm, k) for k in self._names}
        shared = [j for j in arm.joint_names if not any(j in joints for joints in own.values())]
        columns = [arm.joint_names.index(joint) for joint in own.get(name, shared)]
        part = Controllers(Plant(arm, held), robot.active), columns
        if robot.active in ("any", kind):
            if not self._running:
                robot.command("position", held)
                self._command = held
            self._running[name] = part
        return part

    def _on_array(self, name: str, kind: str, message: Float64MultiArray) -> None:
        self._node.require_model()
        controllers, columns = self._part(name, kind)
        values = checked(f"the {kind} command of {name}", message.data, (len(columns),))
        controllers.command(kind, self._spread(values, columns))

    def _on_trajectory(self, name: str, message: JointTrajectory) -> None:
        arm = self._node.require_model()
        controllers, columns = self._part(name, "trajectory")
        times, *rows = read_trajectory(arm, message, [arm.joint_names[j] for j in columns])
        controllers.follow(times, *(r if r is None else self._spread(r, columns) for r in rows))

    def _spread(self, values: Array, columns: list[int]) -> Array:
        full = np.zeros((*values.shape[:-1], self._node.arm.dof))
        full[..., columns] = values
        return full
