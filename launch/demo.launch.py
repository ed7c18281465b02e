"""Starts the four nodes and a simulated arm, out of reach of any real one."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from robot_kinematics.ros.launching import ARM_NODES, isolation, node_arguments, nodes, viewer

NODES = ("simulated_arm", *ARM_NODES)


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "config",
                default_value="demo",
                description="A parameter file, or the name of a shipped one.",
            ),
            DeclareLaunchArgument(
                "model", default_value="ur5e", description="A model file or built-in arm."
            ),
            DeclareLaunchArgument("rviz", default_value="false", description="true to open RViz."),
            DeclareLaunchArgument(
                "domain_id",
                default_value="",
                description="The ROS domain, on this machine only. Empty: one that is free.",
            ),
            *node_arguments(NODES),
            OpaqueFunction(function=isolation),
            OpaqueFunction(function=lambda context: nodes(context, NODES)),
            OpaqueFunction(function=viewer),
        ]
    )
