"""Stands in for a driver and its controllers, for any model."""

import sys
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from ..arrays import Array, checked
from ..dynamics import forward_dynamics, gravity_torques
from ..errors import KinematicsError
from ..loaders.urdf_writer import to_urdf
from ..ready_pose import ready_pose
from ..simulation.plant import Plant
from .core.arm_node import ModelNode
from .core.base_node import Port
from .core.messages import doubles
from .core.parameters import Parameter
from .core.qos import LATCHED
from .core.running import run
from .io.trajectories import joint_columns, read_trajectory

_ARRAY = "std_msgs/Float64MultiArray"
_LONGEST_STEP = 0.1  # s; after a stall or a jump of the clock, time is skipped


class SimulatedArm(ModelNode):
    """Like ros2_control's forward controllers, it follows the last command for ever."""

    NAME = "simulated_arm"
    PARAMETERS = (
        Parameter("rate", 250.0, "Joint states a second.", 1, 2000),
        Parameter("joints", (), "The order of command arrays. Empty: base to tip.", items=str),
        Parameter("initial_positions", (), "In that order. Empty: a comfortable pose."),
        Parameter("lag", 0.0, "The servos' time constant, s.", 0, 10),
        Parameter("noise", 0.0, "The readings' standard deviation, rad or m.", 0, 1),
        Parameter("sag", 0.0, "How far a joint settles below its command, rad or m.", 0, 1),
        Parameter("wrap", False, "Report continuous joints between -π and π, as Kinova does."),
        Parameter("firmware_cancels_gravity", False, "Add the model's weight to effort commands."),
        Parameter("unknown_payload", 0.0, "A mass at the tip that the URDF lacks, kg.", 0, 1e4),
    )
    PORTS = (
        Port("out", "joint_states", "sensor_msgs/JointState", "Joints off the chain stay at 0."),
        Port("out", "robot_description", "std_msgs/String", "If a parameter gave the model."),
        Port("in", "~/position_commands", _ARRAY, "As a forward position controller."),
        Port("in", "~/velocity_commands", _ARRAY, "As a forward velocity controller."),
        Port("in", "~/effort_commands", _ARRAY, "As a forward effort controller. No friction."),
        Port("in", "~/joint_trajectory", "trajectory_msgs/JointTrajectory", "Starts on arrival."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._states = self.advertise(JointState, "joint_states")
        self.subscribe(Float64MultiArray, "~/position_commands", self._on_position)
        self.subscribe(Float64MultiArray, "~/velocity_commands", self._on_velocity)
        self.subscribe(Float64MultiArray, "~/effort_commands", self._on_effort)
        self.subscribe(JointTrajectory, "~/joint_trajectory", self._on_trajectory)
        self.start()
        if self.urdf:
            self._description = self.advertise(String, "robot_description", LATCHED)
            self._description.publish(String(data=self._urdf_text()))
        self.every(1 / self.settings["rate"], self._step)

    def on_model(self) -> None:
        arm, settings = self.arm, self.settings
        self._order = joint_columns(arm, settings["joints"] or arm.joint_names, "joints")
        start = ready_pose(arm)
        if settings["initial_positions"]:
            start = self._ordered("initial_positions", settings["initial_positions"])
        faults = {name: settings[name] for name in ("lag", "noise", "sag", "wrap")}
        mass = settings["unknown_payload"]
        self.plant = Plant(arm.with_payload(mass) if mass else arm, start, **faults)
        self._effort = np.zeros(arm.dof)
        if arm.moving_mass:  # compiles
            gravity_torques(arm, start)
            forward_dynamics(arm.with_rotor_inertia(1), start, start, start, rotor_inertia=True)
        self._trajectory: tuple[Array, Array] | None = None
        self._time = self.now()
        independent = (name for name, d in arm.description.drivers.items() if name == d.joint)
        self._message = JointState(name=list(dict.fromkeys([*arm.joint_names, *independent])))
        self._rest = np.zeros(len(self._message.name) - arm.dof)

    def _urdf_text(self) -> str:
        """The user's own URDF, with its visuals, unless its bytes are not UTF-8."""
        try:
            return self.urdf.decode("utf-8-sig") if isinstance(self.urdf, bytes) else self.urdf
        except UnicodeDecodeError:
            return to_urdf(self.arm)

    def _ordered(self, name: str, values: Any) -> Array:
        return checked(name, values, (self.arm.dof,))[self._order]

    def _on_position(self, message: Float64MultiArray) -> None:
        self.require_model()
        self.plant.command_position(self._ordered("the position command", message.data))
        self._trajectory = None

    def _on_velocity(self, message: Float64MultiArray) -> None:
        self.require_model()
        self.plant.command_velocity(self._ordered("the velocity command", message.data))
        self._trajectory = None

    def _on_effort(self, message: Float64MultiArray) -> None:
        self.require_model()
        self._effort = self._ordered("the effort command", message.data)
        self._apply_effort()
        self._trajectory = None

    def _apply_effort(self) -> None:
        cancels = self.settings["firmware_cancels_gravity"]
        firmware = gravity_torques(self.arm, self.plant.q) if cancels else 0.0
        self.plant.command_effort(self._effort + firmware)

    def _on_trajectory(self, message: JointTrajectory) -> None:
        times, path, _, _ = read_trajectory(self.require_model(), message)
        if times[0] < 0 or (np.diff(times) <= 0).any():
            raise KinematicsError("a trajectory's time_from_start must rise from 0 or more")
        path = np.vstack([self.plant.measure()[0], path])
        self._trajectory = self.now() + np.array([-1e-9, *times]), path

    def _step(self) -> None:
        if not self.ready:
            return
        before, self._time = self._time, self.now()
        if self._trajectory:
            times, path = self._trajectory
            self.plant.command_position([np.interp(self._time, times, joint) for joint in path.T])
        if self.plant.tau is not None:
            self._apply_effort()
        self.plant.advance(min(max(self._time - before, 1e-6), _LONGEST_STEP))
        q, qd = self.plant.measure()
        self._message.header.stamp = self.get_clock().now().to_msg()
        self._message.position = doubles(np.concatenate([q, self._rest]))
        self._message.velocity = doubles(np.concatenate([qd, self._rest]))
        if self.arm.moving_mass:  # A servo's effort is taken to be the weight that it holds.
            tau = gravity_torques(self.plant.arm, q) if self.plant.tau is None else self.plant.tau
            self._message.effort = doubles(np.concatenate([tau, self._rest]))
        self._states.publish(self._message)


def main() -> int:
    return run(SimulatedArm)


if __name__ == "__main__":
    sys.exit(main())
