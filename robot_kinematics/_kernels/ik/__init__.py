"""Inverse kinematics by descent."""
