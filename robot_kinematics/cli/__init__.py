"""The robot-kinematics command."""
