"""Stands in for a driver and its controllers, for any model."""

import sys
from functools import partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from ..arrays import Array, checked
from ..dynamics import forward_dynamics, gravity_torques, mass_matrix
from ..loaders.urdf_writer import to_urdf
from ..model.group import members_of
from ..ready_pose import ready_pose
from ..simulation.controllers import KINDS, Controllers, Goal
from ..simulation.gripper import Gripper
from ..simulation.plant import Plant
from .core.arm_node import ModelNode
from .core.base_node import Port
from .core.messages import doubles
from .core.model_source import GROUP_PARAMETERS
from .core.parameters import Parameter
from .core.qos import LATCHED
from .core.running import run
from .io.simulated_contact import CONTACT_PARAMETERS, CONTACT_PORTS, SimulatedContact
from .io.simulated_gripper import GRIPPER_PORTS, SimulatedGripper
from .io.simulated_parts import PART_PORT, SimulatedParts
from .io.trajectories import joint_columns, read_trajectory

_ARRAY = "std_msgs/Float64MultiArray"
_GOAL_STATUS = "~/follow_joint_trajectory/_action/status"
_FAULTS = ("lag", "noise", "sag", "wrap", "delay", "resolution", "friction")
_LONGEST_STEP = 0.1  # s; after a stall or a jump of the clock, time is skipped


class SimulatedArm(ModelNode):
    """Its controllers behave as ros2_control's do, and its driver can have real ones' faults."""

    NAME = "simulated_arm"
    PARAMETERS = (
        *GROUP_PARAMETERS,
        Parameter("rate", 250.0, "Joint states a second.", 1, 2000),
        Parameter("joints", (), "The order of command arrays. Empty: base to tip.", items=str),
        Parameter("initial_positions", (), "In that order. Empty: a comfortable pose."),
        Parameter(
            "active",
            "any",
            "The controller that runs; the others drop commands. `any`: the last one commanded.",
            choices=("any", "none", *KINDS),
            live=True,
        ),
        Parameter("lag", 0.0, "The servos' time constant, s.", 0, 10),
        Parameter("noise", 0.0, "The readings' standard deviation, rad or m.", 0, 1),
        Parameter("sag", 0.0, "How far a joint settles below its command, rad or m.", 0, 1),
        Parameter("delay", 0.0, "The readings' age, s.", 0, 10),
        Parameter("resolution", 0.0, "An encoder's count, rad or m.", 0, 1),
        Parameter("friction", 0.0, "Coulomb friction under effort commands, N m.", 0, 1e4),
        Parameter("zero_readings", 0, "How many of the first readings are all zeros.", 0),
        Parameter("frozen", False, "Repeat one joint state, with its stamp.", live=True),
        Parameter("halted", False, "Stop dead, as in a protective stop.", live=True),
        Parameter("zero_velocities", False, "Report every velocity as zero, as xArm can."),
        Parameter("weightless_efforts", False, "Report efforts less the model's weight."),
        Parameter("wrap", False, "Report continuous joints between -π and π, as Kinova does."),
        Parameter("firmware_cancels_gravity", False, "Add the model's weight to effort commands."),
        Parameter("unknown_payload", 0.0, "A mass at the tip that the URDF lacks, kg.", 0, 1e4),
        *CONTACT_PARAMETERS,
    )
    PORTS = (
        Port("out", "joint_states", "sensor_msgs/JointState", "But for fingers, others stay at 0."),
        Port("out", "robot_description", "std_msgs/String", "If a parameter gave the model."),
        Port("in", "~/position_commands", _ARRAY, "As a forward position controller."),
        Port("in", "~/velocity_commands", _ARRAY, "As a forward velocity controller."),
        Port("in", "~/effort_commands", _ARRAY, "As a forward effort controller."),
        Port("in", "~/joint_trajectory", "trajectory_msgs/JointTrajectory", "Starts on arrival."),
        Port(
            "in",
            "~/trajectory_goal",
            "trajectory_msgs/JointTrajectory",
            "The same as a FollowJointTrajectory goal, with that action's status topic.",
        ),
        PART_PORT,
        *CONTACT_PORTS,
        *GRIPPER_PORTS,
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._states = self.advertise(JointState, "joint_states")
        self._goals = self.advertise(GoalStatusArray, _GOAL_STATUS, LATCHED)
        self.declare_parameter("update_rate", round(self.settings["rate"]))
        for kind in KINDS[:3]:
            self.subscribe(Float64MultiArray, f"~/{kind}_commands", partial(self._on_array, kind))
        self.subscribe(JointTrajectory, "~/joint_trajectory", partial(self._on_trajectory, False))
        self.subscribe(JointTrajectory, "~/trajectory_goal", partial(self._on_trajectory, True))
        self._parts = SimulatedParts(self)
        self.contact = SimulatedContact(self)
        self._hand = SimulatedGripper(self)
        self.start()
        if self.urdf:
            self._description = self.advertise(String, "robot_description", LATCHED)
            self._description.publish(String(data=self._urdf_text()))
        self.every(1 / self.settings["rate"], self._step)

    def on_model(self) -> None:
        arm, settings = self.arm, self.settings
        self._order = joint_columns(arm, settings["joints"] or arm.joint_names, "joints")
        ready = {n: x for own in members_of(arm) for n, x in zip(own.joint_names, ready_pose(own))}
        start = np.array([ready[name] for name in arm.joint_names])
        if settings["initial_positions"]:
            start = self._ordered("initial_positions", settings["initial_positions"])
        faults = {name: settings[name] for name in _FAULTS}
        mass = settings["unknown_payload"]
        self.plant = Plant(arm.with_payload(mass) if mass else arm, start, **faults)
        firmware = arm if settings["firmware_cancels_gravity"] else None
        self.controllers = Controllers(self.plant, "none", firmware)
        self._parts.reset(self.controllers)
        self._goal: Goal | None = None
        if arm.moving_mass:  # compiles
            gravity_torques(arm, start)
            mass_matrix(arm, start, rotor_inertia=True)
            forward_dynamics(arm.with_rotor_inertia(1), start, start, start, rotor_inertia=True)
        self._published = 0
        self._time = self.now()
        independent = (name for name, d in arm.description.drivers.items() if name == d.joint)
        self._hand.gripper = gripper = Gripper(arm)
        moved = [*arm.joint_names, *gripper.joint_names]
        self._message = JointState(name=list(dict.fromkeys([*moved, *independent])))
        self._rest = np.zeros(len(self._message.name) - len(moved))
        self._switch()

    def on_settings(self, changes: dict[str, Any]) -> None:
        self.contact.configure()
        if self.ready:
            self._switch()
            if "active" in changes:
                self._parts.reset(self.controllers)

    def _switch(self) -> None:
        self.controllers.switch(self.settings["active"])
        self.plant.halted = self.settings["halted"]

    def _urdf_text(self) -> str:
        """The user's own URDF, with its visuals, unless its bytes are not UTF-8."""
        try:
            return self.urdf.decode("utf-8-sig") if isinstance(self.urdf, bytes) else self.urdf
        except UnicodeDecodeError:
            return to_urdf(self.arm)

    def _ordered(self, name: str, values: Any) -> Array:
        return checked(name, values, (self.arm.dof,))[self._order]

    def _on_array(self, kind: str, message: Float64MultiArray) -> None:
        self.require_model()
        self.controllers.command(kind, self._ordered(f"the {kind} command", message.data))
        self._parts.reset(self.controllers)

    def _on_trajectory(self, goal: bool, message: JointTrajectory) -> None:
        self.controllers.follow(*read_trajectory(self.require_model(), message), goal=goal)
        self._parts.reset(self.controllers)
        self._report_goal()

    def _report_goal(self) -> None:
        if (goal := self.controllers.goal) and goal is not self._goal:
            self._goal = goal
            self._goals.publish(GoalStatusArray(status_list=[GoalStatus(status=goal.value)]))

    def _step(self) -> None:
        if not self.ready:
            return
        before, self._time = self._time, self.now()
        dt = min(max(self._time - before, 1e-6), _LONGEST_STEP)
        self._parts.advance(dt)
        self._hand.gripper.advance(dt)
        self.controllers.advance(dt)
        self._report_goal()
        if not (self.settings["frozen"] and self._published):
            self._measure()
        self._published += 1
        self._states.publish(self._message)
        self.contact.step(self.plant)

    def _measure(self) -> None:
        message, settings, plant = self._message, self.settings, self.plant
        q, qd = plant.measure()
        fields = {"position": q, "velocity": 0 * qd if settings["zero_velocities"] else qd}
        if self.arm.moving_mass:  # A servo's effort is taken to be the weight that it holds.
            tau = gravity_torques(plant.arm, q) if plant.tau is None else plant.tau
            weight = gravity_torques(self.arm, q) if settings["weightless_efforts"] else 0.0
            fields["effort"] = tau - weight
        connected = self._published >= settings["zero_readings"]
        gripper = self._hand.gripper
        for (name, values), fingers in zip(fields.items(), (gripper.q, gripper.qd, 0 * gripper.q)):
            joints = np.concatenate([values, fingers, self._rest])
            setattr(message, name, doubles(joints * connected))
        message.header.stamp = self.get_clock().now().to_msg()


def main() -> int:
    return run(SimulatedArm)


if __name__ == "__main__":
    sys.exit(main())
