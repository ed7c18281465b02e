"""Teleoperation: from twists, poses and joint jogs to joint commands."""
