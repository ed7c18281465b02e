"""Joint motions in time."""
