"""Inverse kinematics: one solution, all solutions, and paths."""
