"""Finds the tool point, a camera's pose and the arm's geometry from measurements."""
