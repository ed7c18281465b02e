default_velocity_scaling_factor: 0.1
joint_limits:
  shoulder_pan_joint:
    has_position_limits: true
    min_position: -1.5
    max_position: 2.25
    has_velocity_limits: true
    max_velocity: 1.25
    has_acceleration_limits: true
    max_acceleration: 5
    has_jerk_limits: true
    max_jerk: 3750.5
  elbow_joint:
    has_velocity_limits: true
    max_velocity: 99.5
    has_acceleration_limits: false
    max_acceleration: 0
  finger_joint:
    has_velocity_limits: true
    max_velocity: 0.1
