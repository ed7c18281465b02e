"""A force sensor on the wrist: its readings, its faults, and limits on contact."""
