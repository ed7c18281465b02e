"""The commanding half of gravity_compensator: it feeds a controller and sends its torques."""

import time
from collections.abc import Iterable
from typing import Any

from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from ...arrays import Array
from ...control.torque.controller import TorqueController
from ...control.torque.limits import check_commandable
from ...control.torque.status import TorqueCommand, TorqueStatus
from ...errors import KinematicsError
from ...model import Arm
from ..core.arm_node import ArmNode
from ..core.base_node import LOG_PERIOD
from ..core.limits import LIMIT_NAMES, limited_arm
from ..core.messages import doubles
from ..core.qos import LATCHED
from .impedance_inputs import ImpedanceInputs
from .receiver import Receiver
from .trajectories import joint_columns, read_trajectory

_WATCH_PERIOD = 0.01  # s
_SLOWEST = 0.035  # s between states, assumed until that is measured
_LATE = 0.5  # s by which a trajectory's stamp may have passed
_FAREWELLS = 20  # how often the last torque is sent, in case one message is lost
_DISCOVERY = 1.0  # s after a subscriber is seen in which its parameters or a rival may be found
_MOTION = ("lower", "upper", "max_velocity", "max_acceleration", "max_jerk")
_ALARMS = (
    TorqueStatus.OFF_TARGET,
    TorqueStatus.ABORTED,
    TorqueStatus.UNBALANCED,
    TorqueStatus.WRONG_PAYLOAD,
    TorqueStatus.BLIND,
    TorqueStatus.SOFTENED,
)


class TorqueOutput:
    """Once it has sent a torque it never falls silent, as a forward controller would hold it."""

    def __init__(self, node: ArmNode) -> None:
        self._node, self._settings = node, node.settings
        if self._settings["firmware_cancels_gravity"] is None:
            raise KinematicsError(
                "effort_topic needs firmware_cancels_gravity: true if the arm holds itself up at "
                "zero torque (UR, Franka, KUKA), false if it falls"
            )
        if not self._settings["effort_joints"]:
            raise KinematicsError(
                "effort_topic needs effort_joints: copy the `joints` list of that controller"
            )
        commands = node.advertise(Float64MultiArray, self._settings["effort_topic"])
        self._receiver = Receiver(node, commands)
        self._statuses = node.advertise(String, "~/status", LATCHED)
        node.subscribe(JointTrajectory, "~/joint_trajectory", self._on_trajectory)
        self._impedance = ImpedanceInputs(
            node, lambda: None if self._contested else self.controller
        )
        node.every(_WATCH_PERIOD, self._watch, wall=True)
        self.controller: TorqueController | None = None
        self._unfit = ""  # why there is no controller
        self._heard_since: float | None = None
        self._message = Float64MultiArray()
        self._order: list[int] = []
        self._limits: dict[str, Any] = {}
        self._status = self._contested = ""
        self._sent = self._stepped = 0.0  # when anything was sent, and when for a fresh state
        self._overdue = False
        self._warned: dict[str, float] = {}
        self._trajectory: tuple[Any, ...] | None = None
        self._farewells: int | None = None

    @property
    def engaged(self) -> bool:
        return self.controller is not None and self.controller.last is not None

    @property
    def starting(self) -> bool:
        """Whether a ramp may yet have to begin, from the measured efforts."""
        return self._status in ("", "WAITING", "CONFLICT", "RAMPING")

    def problem(self) -> str:
        """What commanding waits for, or nothing."""
        if self.engaged or self._unfit:
            return self._unfit
        receiver, now = self._receiver, time.monotonic()
        if not receiver.heard:
            self._heard_since = None
            return f"a subscriber to {receiver.topic}; load the effort controller, inactive"
        self._heard_since = self._heard_since or now
        if rival := receiver.rivals.refusal():
            return f"{receiver.topic} to be free: {rival.message}"
        if receiver.pending or now - self._heard_since < _DISCOVERY:
            return f"the controller behind {receiver.topic}, and any rival, to be discovered"
        return self._mismatch()

    def check(self, arm: Arm) -> None:
        joint_columns(arm, self._settings["effort_joints"], "effort_joints")
        check_commandable(self._configured(arm))
        self._read_limits(arm)

    def use(self, arm: Arm, loaded: Arm, blend: bool) -> None:
        """Take a model, without and with the payload."""
        if self.controller:
            bare = self._configured(arm)
            self.controller.set_model(
                bare, bare if loaded is arm else self._configured(loaded), blend
            )

    def start(self, arm: Arm, loaded: Arm) -> None:
        """Make a controller for a first model, or say in `problem` why not."""
        settings, self.controller = self._settings, None
        try:
            self.check(arm)
            self.controller = TorqueController(
                self._configured(arm),
                _SLOWEST,
                friction=settings["friction_feedforward"],
                stiffness=settings["stiffness"] or None,
                damping=settings["damping"] or None,
                max_torque_rate=settings["max_torque_rate"] or None,
                **{key: settings[key] for key in ("mode", "max_error", "max_guiding_speed")},
                firmware_cancels_gravity=settings["firmware_cancels_gravity"],
                ramp_time=settings["ramp_time"],
            )
        except KinematicsError as error:
            self._unfit = f"a model and settings that it may command with: {error}"
            return
        self._unfit = ""
        self._order = [arm.joint_names.index(name) for name in settings["effort_joints"]]
        self.controller.impedance.prepare()  # It loads the twist law, before torques depend on us.
        self.tune(self.controller, arm, loaded, LIMIT_NAMES)

    def tune(
        self, controller: TorqueController, arm: Arm, loaded: Arm, changes: Iterable[str]
    ) -> None:
        """Apply the live settings."""
        settings = self._settings
        if limited := LIMIT_NAMES.intersection(changes):
            limited_arm(settings, arm)  # It may refuse, so before anything changes.
        self._impedance.tune(controller)
        controller.gains.set(settings["stiffness"] or None, settings["damping"] or None)
        if limited:
            self._read_limits(arm)
            self.use(arm, loaded, blend=False)
            speeds = settings["max_linear_speed"], settings["max_angular_speed"]
            controller.set_limits(*speeds, settings["limit_margin"] or 0.0)
        controller.set_mode(settings["mode"])

    def step(self, q: Array, qd: Array, effort: Array | None) -> None:
        """Send the torques for a fresh state."""
        controller, now = self.controller, self._node.now()
        if not controller or (not self.engaged and (self._farewells is not None or self.problem())):
            return
        dt = max(now - self._sent, 0.0) if self._sent else 0.0
        engaged, controller.active = self.engaged, self._receiver.active is not False
        command = controller.step(q, qd, dt, effort)
        if controller.readings.placeholder and not engaged:
            controller.last, self._sent = None, now  # It is not sent.
            return
        self._send(command, now)
        self._stepped, self._overdue = now, False
        if self._trajectory:
            points, self._trajectory = self._trajectory, None
            controller.follow(*points)
            self._sent = self._stepped = self._node.now()  # its time starts after the checks

    def stop(self) -> None:
        self._farewells = _FAREWELLS
        if self.controller and self.engaged:
            self.controller.stop()
            if self._settings["firmware_cancels_gravity"] and not self._settings["payload.mass"]:
                return
            self._node.get_logger().warning(
                "stopping: the last torque is the weight at this pose, which holds no arm for "
                "long. Switch to a position controller, or apply the brakes"
            )

    def stopping(self) -> bool:
        return self.engaged and bool(self._farewells)

    def _read_limits(self, arm: Arm) -> None:
        """Once, and not each time that a gripper or a torso moves and the model with it."""
        limited = limited_arm(self._settings, arm)
        self._limits = {} if limited is arm else {name: getattr(limited, name) for name in _MOTION}

    def _configured(self, arm: Arm) -> Arm:
        efforts, rotors = self._settings["max_effort"], self._settings["rotor_inertia"]
        limits = {**self._limits, **({"max_effort": efforts} if efforts else {})}
        arm = arm.with_limits(**limits) if limits else arm
        return arm.with_rotor_inertia(rotors) if rotors else arm

    def _mismatch(self) -> str:
        topic, theirs = self._receiver.topic, self._receiver.joints
        if (interface := self._receiver.interface) in ("position", "velocity"):
            return f"effort_topic to be an effort controller's: {topic} takes a {interface}"
        if theirs and theirs != tuple(self._settings["effort_joints"]):
            listed = ", ".join(theirs)
            return f"effort_joints to match the controller behind {topic}, which has {listed}"
        return ""

    def _follow_receiver(self, arm: Arm) -> None:
        """A controller that comes while torques flow gets them in its own order."""
        names = self._receiver.joints or self._settings["effort_joints"]
        if sorted(names) == sorted(arm.joint_names):
            self._order = [arm.joint_names.index(name) for name in names]
        if mismatch := self._mismatch():
            self._warn(f"torques are still being sent, but a restart will need {mismatch}")

    def _conflict(self, controller: TorqueController) -> str:
        """Who else commands the controller or reports the joints, or nothing."""
        if rival := self._receiver.rivals.refusal():
            return rival.message
        if controller.readings.in_conflict(controller.readings.time):
            return f"the joint states jump between two poses; {self._node.state_publishers()}"
        return ""

    def _watch(self) -> None:
        """Overdue twice running, so that a stall of our own lets the waiting states in first."""
        controller = self.controller
        if not (controller and self.engaged):
            self._announce("CONFLICT" if self._receiver.rivals.refusal() else "WAITING")
            return
        self._follow_receiver(controller.arm)
        before, self._contested = self._contested, self._conflict(controller)
        if self._contested and not before:
            self._trajectory = None
            controller.abort()
        now, overdue = self._node.now(), self._overdue
        self._overdue = not 0 <= now - self._stepped <= self._settings["effort_timeout"]
        if self._overdue and overdue:
            self._trajectory = None
            self._send(controller.step_blind(max(now - self._sent, 0.0)), now)

    def _send(self, command: TorqueCommand, now: float) -> None:
        self._message.data = doubles(command.tau[self._order])
        self._receiver.publish(self._message)
        self._sent, status = now, command.status
        if self._farewells and status is TorqueStatus.STOPPED:
            self._farewells -= 1
        if command.saturated:
            self._warn("torques are being cut to an effort limit")
        if self._contested and status not in (TorqueStatus.BLIND, TorqueStatus.STOPPED):
            self._announce("CONFLICT", f"keeping the arm up, and no more: {self._contested}")
        else:
            self._announce(status.name, status.value if status in _ALARMS else "")

    def _announce(self, status: str, warning: str = "") -> None:
        if status != self._status:
            self._status = status
            self._statuses.publish(String(data=status))
            if warning:
                self._warn(warning)

    def _warn(self, text: str) -> None:
        if time.monotonic() - self._warned.get(text, -LOG_PERIOD) >= LOG_PERIOD:
            self._warned[text] = time.monotonic()
            self._node.get_logger().warning(text)

    def _on_trajectory(self, message: JointTrajectory) -> None:
        if not (self.controller and self.engaged) or self._overdue:
            raise KinematicsError("a trajectory came while the arm is not held; send it again")
        if self._contested:
            raise KinematicsError(f"a trajectory came while {self._contested}")
        if not message.points:
            self._trajectory = None
            self.controller.hold()
            return
        times, *rows = read_trajectory(self.controller.arm, message)
        if stamp := message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec:
            delay = stamp - 1e-9 * self._node.get_clock().now().nanoseconds
            if abs(delay) > _LATE:
                raise KinematicsError(
                    f"a trajectory is stamped {delay:+.3g} s from now; send it when it is due, "
                    "with the stamp 0"
                )
        self._trajectory = (times, *rows)
