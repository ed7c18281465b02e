"""The surface and the wrist sensor of simulated_arm."""

import numpy as np
from geometry_msgs.msg import WrenchStamped

from ...errors import KinematicsError
from ...kinematics import forward_kinematics, jacobian
from ...simulation.contact import Surface, WristSensor
from ...simulation.plant import Plant
from ..core.arm_node import ModelNode
from ..core.base_node import Port
from ..core.messages import write_wrench
from ..core.parameters import Parameter

_XYZ = (0.0, 0.0, 0.0)

CONTACT_PARAMETERS = (
    Parameter("surface.point", (), "On a plane, m. Empty: none.", -1e3, 1e3, length=3, live=True),
    Parameter("surface.normal", (0.0, 0.0, 1.0), "Out of it.", -1e3, 1e3, length=3, live=True),
    Parameter("surface.stiffness", 1e4, "Against the tip, N/m.", 1, 1e7, live=True),
    Parameter("surface.friction", 0.3, "Its coefficient.", 0, 10, live=True),
    Parameter("push", _XYZ, "A hand on the tip, N in base axes.", -1e4, 1e4, length=3, live=True),
    Parameter("sensor.mass", 0.0, "The tool that the sensor weighs, kg.", 0, 1e4),
    Parameter("sensor.centre", _XYZ, "Its centre in the tip's frame, m.", -10, 10, length=3),
    Parameter("sensor.bias", (3.0, -2.0, 5.0, 0.2, -0.1, 0.05), "N, N m.", -1e4, 1e4, length=6),
    Parameter("sensor.noise", 0.1, "The forces' standard deviation, N.", 0, 100),
    Parameter("sensor.delay", 0.01, "The readings' age, s.", 0, 10),
    Parameter(
        "sensor.fault",
        "none",
        "What goes wrong with the sensor.",
        choices=("none", "silent", "frozen", "nan", "negated"),
        live=True,
    ),
)
CONTACT_PORTS = (Port("out", "~/wrench", "geometry_msgs/WrenchStamped", "A sensor at the tip."),)


class SimulatedContact:
    """A servo presses into the surface as far as it is told. Under torques, the arm is pushed."""

    def __init__(self, node: ModelNode) -> None:
        self._node, self._message = node, WrenchStamped()
        self._publisher = node.advertise(WrenchStamped, "~/wrench")
        mass, centre, bias, noise, delay = (
            node.settings[f"sensor.{key}"] for key in ("mass", "centre", "bias", "noise", "delay")
        )
        self._sensor = WristSensor(mass, np.array(centre), np.array(bias), noise, delay)
        self.force = np.zeros(3)  #: the true one on the tip, in the base's axes
        self.configure()

    def configure(self) -> None:
        point, normal, *material = (self._node.settings[f"surface.{k}"] for k in Surface._fields)
        if not (length := np.linalg.norm(normal)):
            raise KinematicsError("surface.normal must not be zero")
        self._surface = point and Surface(np.array(point), np.array(normal) / length, *material)

    def step(self, plant: Plant) -> None:
        node, arm, fault = self._node, plant.arm, self._node.settings["sensor.fault"]
        heard = fault != "silent" and self._publisher.get_subscription_count()
        self.force, plant.external = np.array(node.settings["push"]), 0.0
        if not (heard or self._surface or self.force.any()):
            return
        T, J = forward_kinematics(arm, plant.q), jacobian(arm, plant.q)[:3]
        if self._surface:
            self.force += self._surface.force(T[:3, 3], J @ plant.qd)
        plant.external = self.force @ J
        if not heard:
            return
        contact = np.concatenate([self.force @ T[:3, :3], _XYZ])
        reading = self._sensor.read(contact, arm.gravity_in_base @ T[:3, :3], node.now())
        if fault != "frozen":
            scale = {"nan": np.nan, "negated": -1.0}.get(fault, 1.0)
            write_wrench(scale * reading, self._message.wrench)
        self._message.header.frame_id = arm.tip
        self._message.header.stamp = node.get_clock().now().to_msg()
        self._publisher.publish(self._message)
