"""Kinematics and dynamics of rigid bodies."""
