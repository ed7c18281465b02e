"""Publishes gravity torques and the external wrench, and commands torques if asked to."""

import sys
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.parameter import Parameter as RosParameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from ..arrays import Array
from ..compilation import require_compiled
from ..control.torque.efforts import EffortCheck
from ..control.torque.ramp import Ramp
from ..dynamics import gravity_torques
from ..errors import KinematicsError
from ..identification.files import identified_payload
from ..model import Arm
from ..plausibility import grams, implausibilities, millimetres
from ..statics import estimate_wrench
from .core.arm_node import SILENCE, ArmNode
from .core.base_node import Port
from .core.messages import doubles, write_wrench
from .core.parameters import Parameter
from .core.running import run
from .core.shared_scene import SharedScene
from .io.torque_output import TorqueOutput
from .io.torque_settings import TORQUE_PARAMETERS, TORQUE_PORTS

_PAYLOAD = ("mass", "centre", "inertia", "frame")


class GravityCompensator(ArmNode):
    """It commands nothing until `effort_topic` is set."""

    NAME = "gravity_compensator"
    remembers = True
    PARAMETERS = (
        Parameter(
            "payload.mass", 0.0, "What the arm carries beyond its model, kg.", 0, 1e5, live=True
        ),
        Parameter(
            "payload.centre", (0.0,) * 3, "Its centre of mass, m.", -10, 10, length=3, live=True
        ),
        Parameter(
            "payload.inertia", (), "xx, xy, xz, yy, yz, zz there, kg m².", length=6, live=True
        ),
        Parameter("payload.frame", "", "The frame of both. Empty: the tip.", live=True),
        Parameter("ramp_time", 1.0, "How long torques and payloads take to blend in, s.", 0.05, 30),
        Parameter(
            "effort_scale", (1.0,), "N m for a unit of reported effort, for all or each joint."
        ),
        Parameter(
            "efforts_include_weight",
            None,
            "False if the driver takes the arm's weight out. Unset: no wrench unless they do.",
            items=bool,
        ),
        *TORQUE_PARAMETERS,
    )
    PORTS = (
        Port("out", "~/torques", "sensor_msgs/JointState", "`effort` holds the arm and payload."),
        Port(
            "out",
            "~/external_wrench",
            "geometry_msgs/WrenchStamped",
            "What the world exerts at the tip, in its axes, if the driver measures efforts.",
        ),
        Port(
            "out",
            "~/hidden_wrenches",
            "std_msgs/Float64MultiArray",
            "Six numbers for each direction that this pose hides from that estimate.",
        ),
        Port("service", "~/set_payload", "robot_kinematics_interfaces/SetPayload", "Blends it in."),
        *TORQUE_PORTS,
        *SharedScene.PORTS,
    )

    _bare: Arm
    _loaded: Arm

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._torques = self.advertise(JointState, "~/torques")
        self._wrenches = self.advertise(WrenchStamped, "~/external_wrench")
        self._hidden = self.advertise(Float64MultiArray, "~/hidden_wrenches")
        self.output = TorqueOutput(self) if self.settings["effort_topic"] else None
        self.commands = self.output is not None
        self._from_file = not self.settings["payload.mass"]
        self._refusal = self._no_wrench = ""
        self._time = 0.0
        self._attached: list[tuple[float, Array, str]] = []
        self.scene = SharedScene(self, self._on_scene)
        self.start()
        try:
            from robot_kinematics_interfaces.srv import SetPayload
        except ImportError:
            self.get_logger().warning(
                "robot_kinematics_interfaces is not built, so there is no set_payload service; "
                "the payload.* parameters do the same"
            )
        else:
            self.serve(SetPayload, "~/set_payload", self._set_payload)

    def before_model(self, arm: Arm) -> None:
        if self.output and self.output.engaged:  # The arm is in our hands: keep what holds it.
            arm = arm.replace(
                held={k: v for k, v in self._bare.held.items() if k in arm.description.joints}
            )
            self.output.check(arm)
            self.output.use(arm, self._with_payload(arm), blend=True)

    def on_model(self) -> None:
        if self.output:
            require_compiled()
        arm, q = self.arm, np.zeros(self.arm.dof)
        self.states.skip_repeats = self.output is not None  # Feedback must not act on them.
        if self._from_file:
            self._take_identified_payload(arm)
        self._attached = [load for load in self.scene.loads(arm) if load[2] in arm.frame_records]
        self._bare, self._loaded = arm, self._with_payload(arm)
        estimate_wrench(arm, q, gravity_torques(arm, q), q)  # compiles
        scale = arm.per_joint("effort_scale", self.settings["effort_scale"])
        self._scale = np.array(list(scale.values()))
        self._ramp, self._check = Ramp(arm.dof), EffortCheck()
        self._message, self._wrench = JointState(name=arm.joint_names), WrenchStamped()
        self._wrench.header.frame_id = arm.tip
        if not self.output:
            for fault in implausibilities(arm):
                self.get_logger().warning(fault)
        elif not self.output.engaged:
            self.output.start(arm, self._loaded)

    def on_settings(self, changes: dict[str, Any]) -> None:
        payload = any(name.startswith("payload.") for name in changes)
        if payload and not all(name.startswith("payload.") for name in changes):
            raise KinematicsError("set the payload apart from other parameters")
        self.require_model()
        if payload:
            self._use_payload(self._bare, blend=True)
        elif self.output and self.output.controller:
            self.output.tune(self.output.controller, self._bare, self._loaded, changes)
        elif self.output:
            self.output.start(self._bare, self._loaded)

    def waiting_for(self) -> str:
        if lack := super().waiting_for() or self.waiting_for_mounts():
            return lack
        return self._refusal or (self.output.problem() if self.output else "") or self._no_wrench

    def on_state(self) -> None:
        age = self.state_age()
        engaged = self.output is not None and self.output.engaged  # It must then go on.
        if age > SILENCE or (not engaged and self.waiting_for_mounts()):
            return
        if (arm := self.current_arm()) is not self._bare:
            self._use_payload(arm, blend=False)
        q, now = self.states.q, self.now()
        self._ramp.advance(max(now - self._time, 0.0))
        self._time = now
        try:
            if self.output and age <= self.settings["effort_timeout"]:
                self._command(self.output, q)
        finally:
            self._publish(q)

    def on_shutdown(self) -> None:
        if self.output:
            self.output.stop()

    def stopping(self) -> bool:
        return bool(self.output and self.output.stopping())

    def _command(self, output: TorqueOutput, q: Array) -> None:
        if (qd := self.states.qd) is None:
            return
        try:
            output.step(q, qd, self._efforts() if output.starting else None)
        except KinematicsError as error:
            self._refusal = "" if output.engaged else f"a load that it can hold: {error}"
            raise
        self._refusal = ""

    def _publish(self, q: Array) -> None:
        if self._torques.get_subscription_count():
            self._message.header.stamp = self.stamp()
            self._message.position = doubles(q)
            self._message.effort = doubles(gravity_torques(self._loaded, q) + self._ramp.offset)
            self._torques.publish(self._message)
        wanted = self._wrenches.get_subscription_count() or self._hidden.get_subscription_count()
        self._no_wrench = self._publish_wrench(q) if wanted else ""

    def _publish_wrench(self, q: Array) -> str:
        """Returns what it lacks for that, or nothing."""
        if (efforts := self._efforts()) is None:
            return "efforts in the joint states, for the external wrench"
        if self.settings["efforts_include_weight"] is None:
            weight = gravity_torques(self._loaded, q)
            if doubt := self._check.doubt(efforts, weight, weight - gravity_torques(self._bare, q)):
                return doubt
        tau, tip = efforts - self._ramp.offset, self.arm.tip
        found = estimate_wrench(self._loaded, q, tau, self.states.qd, expressed_in=tip)
        write_wrench(found.wrench, self._wrench.wrench)
        self._wrench.header.stamp = self.stamp()
        self._wrenches.publish(self._wrench)
        if self._hidden.get_subscription_count():
            self._hidden.publish(Float64MultiArray(data=doubles(found.hidden)))
        return ""

    def _efforts(self) -> Array | None:
        """The measured torques. A driver that measures none may report zeros."""
        efforts = self.states.effort
        if efforts is not None and self.settings["efforts_include_weight"] is False:
            return efforts * self._scale + gravity_torques(self._bare, self.states.q)
        return efforts * self._scale if efforts is not None and efforts.any() else None

    def _take_identified_payload(self, arm: Arm) -> None:
        """Make the `identified` files' payload the first value of the payload parameters."""
        found = [p for path in self.settings["identified"] if (p := identified_payload(arm, path))]
        if len(found) > 1:
            raise KinematicsError(f"{len(found)} identified files hold a payload; keep one")
        for inertia, frame in found:
            tensor = inertia.tensor[np.triu_indices(3)]
            changes = _payload_parameters(inertia.mass, inertia.centre, tensor, frame)
            for change in changes:  # first, so that `on_settings` sees no change to blend in
                value = change.value
                self.settings[change.name] = tuple(value) if isinstance(value, list) else value
            self.set_parameters_atomically(changes)
        self._from_file = False

    def _with_payload(self, arm: Arm) -> Arm:
        mass, centre, inertia, frame = (self.settings[f"payload.{key}"] for key in _PAYLOAD)
        arm.frame_record(frame or None)
        loaded = arm.with_payload(mass, centre, inertia or None, frame or None) if mass else arm
        for kilograms, point, link in self._attached:
            loaded = loaded.with_payload(kilograms, point, frame=link)
        if loaded is arm:
            return arm
        for check in (millimetres, grams):
            if (fault := check(loaded)) and not check(arm):
                raise KinematicsError(f"with this payload, {fault}")
        if mass and np.linalg.norm(centre) > max(1.0, arm.length):
            raise KinematicsError(f"the payload's centre {centre} is too far off; it is in metres")
        return loaded

    def _use_payload(self, arm: Arm, blend: bool) -> None:
        loaded = self._with_payload(arm)
        if self.output:
            self.output.use(arm, loaded, blend)
        if blend and self.states.complete:
            q, self._time = self.states.q, self.now()
            change = gravity_torques(self._loaded, q) - gravity_torques(loaded, q)
            self._ramp.add(change, self.settings["ramp_time"])
        self._bare, self._loaded = arm, loaded

    def _on_scene(self) -> None:
        before = self._attached
        if self.ready and repr(loads := self.scene.loads(self.arm)) != repr(before):
            try:
                self._attached = loads
                self._use_payload(self._bare, blend=True)
            except KinematicsError:
                self._attached = before
                raise

    def _set_payload(self, request: Any, response: Any) -> None:
        centre = [request.centre.x, request.centre.y, request.centre.z]
        changes = _payload_parameters(request.mass, centre, request.inertia, request.frame)
        before, result = self._loaded, self.set_parameters_atomically(changes)
        if not result.successful:
            raise KinematicsError(result.reason)
        if self.ready and self._loaded is before:  # It may have been set aside as not there.
            self._use_payload(self._bare, blend=True)
        response.success = True


def _payload_parameters(mass: float, centre: Any, inertia: Any, frame: str) -> list[Any]:
    values = (float(mass), [float(x) for x in centre], [float(x) for x in inertia], frame)
    return [RosParameter(f"payload.{key}", value=value) for key, value in zip(_PAYLOAD, values)]


def main() -> int:
    return run(GravityCompensator)


if __name__ == "__main__":
    sys.exit(main())
