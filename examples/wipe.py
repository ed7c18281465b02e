"""Finds a tilted table with a guarded move, then wipes it in a circle while pressing with 10 N.

Beside `scripts/demo --serve`, run `scripts/python examples/wipe.py`. It reaches only the demo.
"""

# ruff: noqa: E402

import math
import statistics
import time

from robot_kinematics.ros.environment import join_demo

join_demo()

import rclpy
from geometry_msgs.msg import PoseStamped, Twist, Vector3, WrenchStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from robot_kinematics.ros.core.client import Client

rclpy.init()
client = Client("wipe")
poses = client.collect(PoseStamped, "pose_publisher/pose")
contacts = client.collect(PoseStamped, "twist_controller/contact")
wrenches = client.collect(WrenchStamped, "twist_controller/wrench")
twists = client.publisher(Twist, "twist_controller/cmd_vel")


def set_parameters(node, values):
    changes = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    request = SetParametersAtomically.Request(parameters=changes)
    result = client.call(SetParametersAtomically, f"{node}/set_parameters_atomically", request)
    if not result.result.successful:
        raise SystemExit(result.result.reason)


def call(service, on=None):
    kind, fields = (Trigger, {}) if on is None else (SetBool, {"data": on})
    response = client.call(kind, f"twist_controller/{service}", kind.Request(**fields))
    if not response.success:
        raise SystemExit(response.message)


def jog(seconds, velocity=lambda t: (0, 0, 0), until=lambda: False):
    """Send a velocity, in the base's axes, for each wrench that comes."""
    start = time.monotonic()
    while (t := time.monotonic() - start) < seconds and not until():
        x, y, z = map(float, velocity(t))
        twists.publish(Twist(linear=Vector3(x=x, y=y, z=z)))
        client.next(wrenches)
    twists.publish(Twist())


# The simulation gets a table 2 cm under the tool, tilted by 3 degrees, and as soft as a sponge.
start = client.next(poses)
tip = start.pose.position
table = {"surface.point": [tip.x, tip.y, tip.z - 0.02], "surface.normal": [0.05, 0.0, 1.0]}
set_parameters("simulated_arm", {**table, "surface.stiffness": 2000.0})
press = {"admittance.frame": start.header.frame_id, "admittance.force": [0.0, 0.0, -10.0]}
set_parameters("twist_controller", press)
jog(0.5)
call("tare")

call("guard", True)
jog(5, lambda t: (0, 0, -0.02), until=lambda: contacts)
if not contacts:
    raise SystemExit("found no table; see twist_controller/status")
print(f"touched at z = {contacts[0].pose.position.z:.4f} m")
jog(0.5)

call("admittance", True)
try:
    jog(1)
    wrenches.clear()
    jog(2 * math.pi, lambda t: (0.03 * math.cos(t), 0.03 * math.sin(t), 0))
finally:
    call("admittance", False)
forces = [math.hypot(m.wrench.force.x, m.wrench.force.y, m.wrench.force.z) for m in wrenches]
print(f"wiped with {statistics.mean(forces):.1f} +- {statistics.stdev(forces):.1f} N")
jog(1, lambda t: (0, 0, 0.02))
set_parameters("simulated_arm", {"surface.point": ""})
set_parameters("twist_controller", {"admittance.frame": "", "admittance.force": ""})
rclpy.shutdown()
