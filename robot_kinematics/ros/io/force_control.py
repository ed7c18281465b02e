"""The services and parameters of twist_controller that use a force sensor."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from std_srvs.srv import SetBool, Trigger

from ...arrays import Array
from ...control.admittance import AdmittanceController
from ...control.force.guard import Guard
from ...control.gate.gate import Phase
from ...control.gate.refusals import Refusal
from ...control.touch import Touch
from ...control.twist.status import AXES
from ...control.twist.teleoperation import Teleoperation
from ...errors import KinematicsError
from ...model.group import members_of
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.messages import write_pose
from ..core.parameters import Parameter
from .force_sensor import SENSOR_PARAMETERS, SENSOR_PORTS, SensorTopic

_EACH = "one number, two (linear, angular) or six"
_ADMITTANCE = (
    Parameter("admittance.frame", "", "The axes of these settings. Empty: the tip.", live=True),
    Parameter(
        "admittance.axes",
        (),
        "Those that yield. Empty: those of the force; else all, or x, y, z for an unknown tool.",
        choices=AXES,
        items=str,
        live=True,
    ),
    Parameter("admittance.force", (), "For the tool to exert: N, and maybe N m.", live=True),
    Parameter("admittance.mass", (8.0,), f"kg: {_EACH}.", 0, 1e6, live=True),
    Parameter("admittance.damping", (), "N s/m. Empty: 100; 1000 with a force.", 0, 1e8, live=True),
    Parameter("admittance.stiffness", (0.0,), "N/m, likewise.", 0, 1e8, live=True),
    Parameter(
        "admittance.deadband", (2.0,), "A smaller force moves nothing, N.", 0, 1e4, live=True
    ),
    Parameter("admittance.max_force", 50.0, "Beyond the held force, N.", 0.1, 1e5, live=True),
    Parameter("admittance.distance", 0.1, "How far to seek a surface, m.", 1e-3, 10, live=True),
)
FORCE_PARAMETERS = (
    *SENSOR_PARAMETERS,
    Parameter("max_force", 0.0, "No motion presses harder, N. 0: no limit.", 0, 1e5, live=True),
    Parameter("max_torque", 0.0, "The same about the tip, N m.", 0, 1e5, live=True),
    Parameter("contact_force", 5.0, "The rise that ends a guarded move, N.", 0.1, 1e5, live=True),
    *_ADMITTANCE,
)
FORCE_PORTS = (
    *SENSOR_PORTS,
    Port("out", "~/contact", "geometry_msgs/PoseStamped", "The tip, where a guarded move touched."),
    Port("service", "~/tare", "std_srvs/Trigger", "Nothing touches the tool now."),
    Port("service", "~/guard", "std_srvs/SetBool", "The next contact ends the motion."),
    Port("service", "~/admittance", "std_srvs/SetBool", "Yield to forces, until a fault or pause."),
)


class ForceControl:
    """Without `wrench_topic`, it only refuses what needs a sensor."""

    def __init__(self, node: ArmNode, paused: Callable[[], bool]) -> None:
        self._node, self._paused = node, paused
        self._session: Teleoperation | None = None
        self._touch: Touch | None = None
        self._topic = SensorTopic(node) if node.settings["wrench_topic"] else None
        self._check_limits()
        if self._topic:
            self._contacts = node.advertise(PoseStamped, "~/contact")
        node.serve(Trigger, "~/tare", self._tare)
        node.serve(SetBool, "~/guard", self._guard)
        node.serve(SetBool, "~/admittance", self._admit)

    def attach(self, session: Teleoperation) -> None:
        """For each new model."""
        self._session = session
        if self._topic:
            if members_of(self._node.arm)[1:]:
                raise KinematicsError("wrench_topic works with one arm; give each arm its own node")
            guard = self._touch.guard if self._touch else None
            session.overlay = self._touch = Touch(self._topic.load(), self._on_stop)
            self._touch.guard = guard
            self._touch.limit(self._node.settings["max_force"], self._node.settings["max_torque"])
            self._admittance()  # It compiles, and checks the settings.

    def on_settings(self, changes: dict[str, Any]) -> None:
        self._check_limits()
        touch, settings = self._touch, self._node.settings
        if not (touch and self._topic):
            return
        admittance = self._admittance() if any(p.name in changes for p in _ADMITTANCE) else None
        if any(parameter.name in changes for parameter in SENSOR_PARAMETERS):
            touch.sensor, touch.admittance = self._topic.load(), None
        if admittance and touch.admittance:
            touch.admittance = admittance
        touch.limit(settings["max_force"], settings["max_torque"])

    def _check_limits(self) -> None:
        settings = self._node.settings
        if (settings["max_force"] or settings["max_torque"]) and not self._topic:
            raise KinematicsError("max_force and max_torque need a sensor; set wrench_topic")

    def _admittance(self) -> AdmittanceController:
        assert self._touch and self._session
        settings, sensor = self._node.settings, self._touch.sensor
        given = {p.name.split(".")[1]: settings[p.name] or None for p in _ADMITTANCE}
        given |= {name: settings[name] for name in ("max_linear_speed", "max_angular_speed")}
        if sensor.mass is None and not given["axes"] and not any(given["force"] or ()):
            given["axes"] = AXES[:3]  # Turning the tool would uncover its weight.
        options = {name: value for name, value in given.items() if value is not None}
        controller = self._session.controller
        return AdmittanceController(
            controller.arm, sensor_frame=sensor.frame, controller=controller, **options
        )

    def _ready(self) -> tuple[Touch, Teleoperation]:
        if not self._topic:
            raise KinematicsError("there is no force sensor; set the parameter wrench_topic")
        self._node.require_model()
        assert self._touch and self._session
        return self._touch, self._session

    def _tare(self, request: Any, response: Any) -> None:
        touch, session = self._ready()
        if session.gate.phase is Phase.MOVING:
            raise KinematicsError("cannot tare while the arm moves")
        touch.tare(self._node.now())
        response.success, response.message = True, "tared"

    def guard(self, newtons: float) -> None:
        """The next contact ends the motion. 0 takes that back."""
        touch = self._ready()[0]
        if newtons:
            touch.require_sensor(self._node.now())
        touch.guard = Guard(newtons) if newtons else None

    def _guard(self, request: Any, response: Any) -> None:
        self.guard(self._node.settings["contact_force"] * request.data)
        response.success = True

    def _admit(self, request: Any, response: Any) -> None:
        touch, session = self._ready()
        if not request.data:
            touch.admittance = None
            session.command(None)
        elif not touch.admittance:
            if lack := self._node.waiting_for() or self._paused() * "the service resume":
                raise KinematicsError(f"waiting for {lack}")
            if refusal := session.gate.fault or session.gate.refusal:
                raise KinematicsError(f"{refusal.message}; end any command, and call again")
            touch.yield_by(self._admittance(), self._node.states.q, self._node.now())
        response.success = True

    def _on_stop(self, refusal: Refusal, T_base_tip: Array) -> None:
        if refusal.status != "CONTACT":
            self._node.get_logger().warning(f"{refusal.status}: {refusal.message}")
            return
        message = PoseStamped()
        message.header.frame_id, message.header.stamp = self._node.arm.base, self._node.stamp()
        write_pose(T_base_tip, message.pose)
        self._contacts.publish(message)
