"""Fits a payload, masses or friction to recorded torques, and plans the motion to record."""
