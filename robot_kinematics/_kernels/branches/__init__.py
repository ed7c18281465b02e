"""Every solution of a six-joint inverse kinematics problem."""
