"""Bounds on the distances between bodies."""
