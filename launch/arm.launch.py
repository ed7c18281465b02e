"""Starts the four nodes beside a running driver."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from robot_kinematics.ros.launching import ARM_NODES, node_arguments, nodes


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "config",
                default_value="default",
                description="A parameter file, or the name of a shipped one such as ur.",
            ),
            DeclareLaunchArgument(
                "model",
                default_value="",
                description="A model file or built-in arm. Empty: the config's, or the driver's.",
            ),
            DeclareLaunchArgument(
                "use_sim_time",
                default_value="",
                description="true to follow /clock. Empty: as the config says, or false.",
            ),
            *node_arguments(ARM_NODES),
            OpaqueFunction(function=lambda context: nodes(context, ARM_NODES)),
        ]
    )
