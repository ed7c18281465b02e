"""Torque control: gravity compensation and joint impedance."""
