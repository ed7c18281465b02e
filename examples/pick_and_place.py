"""Picks a cube off a table, carries it over a wall, puts it down, and goes back.

Beside `scripts/demo --serve`, run `scripts/python examples/pick_and_place.py --demo`.
"""

import sys

from robot_kinematics.ros.environment import join_demo

if "--demo" in sys.argv:
    join_demo()

from geometry_msgs.msg import Point, Pose, Quaternion
from std_srvs.srv import SetBool

from robot_kinematics.ros.mover import Mover


def down(y, z):
    return Pose(position=Point(x=0.45, y=y, z=z), orientation=Quaternion(x=1.0, w=0.0))


with Mover() as arm:
    start = arm.joints()
    arm.change_scene(
        add={
            "table": {"size": [0.3, 0.7, 0.04], "xyz": [0.5, 0, 0.03]},
            "wall": {"size": [0.2, 0.02, 0.12], "xyz": [0.5, 0, 0.11]},
            "cube": {"size": [0.04, 0.04, 0.06], "xyz": [0.45, -0.2, 0.08], "mass": 0.1},
        },
        allow=[["tool", "cube"], ["cube", "table"]],
    )
    arm.call(SetBool, "simulated_arm/close_gripper", data=False)
    arm.move(poses=[down(-0.2, 0.11)], approach=0.08)
    arm.change_scene(attach="cube")
    arm.call(SetBool, "simulated_arm/close_gripper", data=True)
    arm.move(poses=[down(-0.2, 0.16)], straight=True)
    arm.move(poses=[down(0.2, 0.11)], approach=0.05, upright=True)
    arm.call(SetBool, "simulated_arm/close_gripper", data=False)
    arm.change_scene(detach="cube")
    arm.move(poses=[down(0.2, 0.19)], straight=True)
    arm.move(joints=start)
print("moved the cube over the wall")
