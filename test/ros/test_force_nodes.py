"""A wrist sensor in running nodes. The surface is soft, so a busy machine cannot make it ring."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, Twist, WrenchStamped
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from support.jogging import UR_READY
from support.twist_rig import ARM, START, Rig

import robot_kinematics as rk
from robot_kinematics.ros.core.messages import read_wrench, write_pose, write_wrench
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.gravity_compensator import GravityCompensator
from robot_kinematics.ros.simulated_arm import SimulatedArm

TOOL = {"tool.mass": 2.0, "tool.centre": [0.0, 0.01, 0.05]}
DOWN = [0, 0, -0.02, 0, 0, 0]


class Touching(Rig):
    """A table of 1 N/mm is 1 cm under the tool."""

    def __init__(self, graph, tare=True, tool=TOOL, **settings):
        driver = {"sensor.mass": 2.0, "sensor.centre": TOOL["tool.centre"]}
        driver |= {
            "surface.point": (START[:3, 3] - (0, 0, 0.01)).tolist(),
            "surface.stiffness": 1e3,
        }
        patient = {"wrench_timeout": 1.0, "state_timeout": 2.0, "command_timeout": 1.0}
        settings = {"wrench_topic": "simulated_arm/wrench", **patient, **tool, **settings}
        super().__init__(graph, driver=driver, **settings)
        self.wrenches = graph.collect(WrenchStamped, "twist_controller/wrench")
        if tare:
            graph.wait(lambda: self.call("tare").success, "a tare")

    def call(self, service, on=None):
        kind, fields = (Trigger, {}) if on is None else (SetBool, {"data": on})
        return self.graph.call(kind, f"twist_controller/{service}", kind.Request(**fields))

    def world(self, values):
        assert self.graph.set_parameters("simulated_arm", **values).successful

    def feels(self, newtons):
        settled = lambda: abs(self.arm.contact.force[2] - newtons) < 0.5  # noqa: E731
        self.graph.wait(settled, f"{newtons} N")

    def watch(self, count=50):
        self.wrenches.clear()
        self.graph.wait(lambda: len(self.wrenches) >= count)
        return np.mean([read_wrench(message.wrench) for message in self.wrenches], axis=0)


def test_it_publishes_the_contact_in_each_frame_and_moves_nothing_unasked(graph):
    frames = {"frames.side.xyz": [0.1, 0.0, 0.0], "frames.side.rpy": [0.0, 0.0, np.pi / 2]}
    rig = Touching(graph, sensor_frames=["side"], **frames)
    assert_allclose(rig.watch(), 0, atol=0.15)
    rig.world({"push": (START[:3, :3] @ (0, 20, 0)).tolist()})
    rig.watch(10)
    assert_allclose(rig.watch(), [0, 20, 0, 0, 0, 0], atol=0.15)
    side = graph.next(graph.collect(WrenchStamped, "twist_controller/wrench/side"))
    assert side.header.frame_id == "side"
    assert_allclose(read_wrench(side.wrench), [20, 0, 0, 0, 0, -2], atol=0.6)
    shown = graph.collect(WrenchStamped, "twist_controller/display/wrench")
    assert_allclose(read_wrench(graph.next(shown).wrench), [0, 20, 0, 0, 0, 0], atol=0.6)
    shown.clear()
    rig.watch(100)
    assert len(shown) < 50
    refused = rig.call("admittance", True)
    assert not refused.success and "would move at once" in refused.message
    assert not rig.sent


def test_a_wrench_in_the_bases_frame_is_read_as_such(graph):
    rig, message = Touching(graph, False, {"tool.mass": 0.0}, wrench_topic="ft"), WrenchStamped()
    message.header.frame_id, force = ARM.base, np.array([1.0, 2.0, 3.0])
    publisher, random = graph.publisher(WrenchStamped, "ft"), np.random.default_rng(0)

    def publish():
        exact = np.r_[force, np.cross(START[:3, 3], force)]
        write_wrench(random.normal(exact, 1e-6), message.wrench)
        publisher.publish(message)

    graph.node.create_timer(0.01, publish)
    assert_allclose(rig.watch(3), [*(force @ START[:3, :3]), 0, 0, 0], atol=1e-4)


def test_admittance_needs_a_tare_does_not_drift_and_ends_with_a_pause(graph):
    rig = Touching(graph, tare=False)
    rig.watch()
    assert "tare" in rig.call("admittance", True).message
    graph.wait(lambda: rig.call("tare").success)
    assert rig.call("admittance", True).success
    rig.watch(100)
    assert not rig.shift().any() and not rig.call("tare").success
    rig.world({"push": [5.0, 0.0, 0.0]})
    rig.travel(0.02)
    assert_allclose(rig.shift()[1:], 0, atol=2e-3)
    assert rig.call("pause").success and rig.call("resume").success
    rig.wait_until_quiet()
    assert not rig.node.session.overlay.wants


@pytest.mark.parametrize(
    ("fault", "status"),
    [("silent", "NO_READING"), ("frozen", "FROZEN"), ("nan", "NOT_FINITE")],
)
def test_a_bad_sensor_brakes_the_arm_is_named_and_nothing_resumes(graph, fault, status):
    rig = Touching(graph)
    rig.watch(100)
    assert rig.call("admittance", True).success
    rig.world({"push": [0.0, 4.0, 0.0]})
    rig.travel(0.005)
    rig.world({"sensor.fault": fault})
    assert "sensor" in rig.wait_for(status).message
    rig.wait_until_quiet()
    before = rig.shift()
    rig.world({"sensor.fault": "none"})
    rig.watch()
    assert_allclose(rig.shift(), before, atol=1e-9)


def test_a_guarded_move_says_where_then_a_force_is_held_while_it_slides(graph):
    press = {"admittance.force": [0.0, 0.0, -10.0], "admittance.frame": ARM.base}
    rig = Touching(graph, **press)
    contacts = graph.collect(PoseStamped, "twist_controller/contact")
    assert rig.call("guard", True).success
    rig.push(DOWN)
    assert "touched" in rig.wait_for("CONTACT").message
    graph.wait(lambda: contacts)
    assert contacts[0].pose.position.z == pytest.approx(START[2, 3] - 0.015, abs=2e-3)
    rig.wait_until_quiet()  # although the twist still comes
    rig.release()
    graph.wait(lambda: rig.call("admittance", True).success)
    rig.feels(10)
    rig.push([0.02, 0, 0, 0, 0, 0])
    rig.travel(0.04)
    assert rig.arm.contact.force[2] == pytest.approx(10, abs=1.5)


def test_a_force_limit_stops_a_pose_and_the_reverse_frees_it(graph):
    rig = Touching(graph, max_linear_speed=0.02)
    assert graph.set_parameters("twist_controller", max_force=15.0).successful
    target = PoseStamped()
    write_pose(rk.transform([0, 0, -0.1]) @ START, target.pose)
    rig.hold("target_pose", target)
    rig.feels(15)
    rig.wait_for("FORCE_LIMIT")
    rig.watch()
    assert np.linalg.norm(rig.arm.contact.force) < 16.5
    rig.push(-np.array(DOWN))
    rig.feels(0)


def test_a_limit_is_never_silently_without_its_sensor(graph):
    rig = Touching(graph, tare=False)
    rig.watch()
    assert graph.set_parameters("twist_controller", max_force=15.0).successful
    rig.push(DOWN)
    assert "max_force" in rig.wait_for("NOT_TARED").message
    assert not rig.sent


def test_without_a_sensor_nothing_that_needs_one_is_accepted(graph):
    Rig(graph)
    assert "wrench_topic" in graph.set_parameters("twist_controller", max_force=10.0).reason
    response = graph.call(SetBool, "twist_controller/admittance", SetBool.Request(data=True))
    assert not response.success and "wrench_topic" in response.message


def test_impedance_follows_a_twist_and_yields_to_a_push(graph):
    start = {"initial_positions": UR_READY.tolist(), "firmware_cancels_gravity": True}
    plant = graph.add(SimulatedArm, model="ur5e", **start).plant
    graph.add(
        GravityCompensator,
        effort_topic="simulated_arm/effort_commands",
        effort_joints=list(ARM.joint_names),
        firmware_cancels_gravity=True,
        mode="impedance",
        effort_timeout=0.5,
    )
    statuses = graph.collect(String, "gravity_compensator/status", LATCHED)
    graph.wait(lambda: statuses and statuses[-1].data in ("COMPLIANT", "SOFTENED"), "the spring")

    def shift():
        return rk.forward_kinematics(ARM, plant.q)[:3, 3] - START[:3, 3]

    assert graph.set_parameters("simulated_arm", push=[0.0, 0.0, 3.0]).successful
    graph.wait(lambda: shift()[2] > 0.004, "the arm to yield")
    twist, publisher = Twist(), graph.publisher(Twist, "gravity_compensator/cmd_vel")
    twist.linear.y = 0.05
    graph.node.create_timer(0.03, lambda: publisher.publish(twist))
    graph.wait(lambda: shift()[1] > 0.03, "the arm to follow")
    assert abs(shift()[0]) < 0.01
