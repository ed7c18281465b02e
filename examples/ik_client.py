"""Asks ik_server for the joints that lift the tool by 5 cm.

Beside `scripts/demo --serve`, run `scripts/python examples/ik_client.py --demo`.
"""

import sys

from robot_kinematics.ros.environment import join_demo

if "--demo" in sys.argv:
    join_demo()

import rclpy
from robot_kinematics_interfaces.srv import GetPose, SolveIK

rclpy.init()
node = rclpy.create_node("ik_client")


def call(kind, name, request):
    client = node.create_client(kind, name)
    client.wait_for_service()
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future)
    if not future.result().success:
        raise SystemExit(future.result().message)
    return future.result()


target = call(GetPose, "ik_server/get_pose", GetPose.Request()).pose
target.pose.position.z += 0.05
solution = call(SolveIK, "ik_server/solve_ik", SolveIK.Request(target=target)).solution
print(dict(zip(solution.name, solution.position)))
rclpy.shutdown()
