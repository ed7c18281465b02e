# Quick teleoperation, for a hand, a leader arm or a policy. Only limits are here, so copy them into
# your arm's file once it has moved safely with the gentle defaults. The tool may then go four times
# as fast: keep people out of its reach. Where the model's own limits are lower, they still hold.
/**:
  ros__parameters:
    max_linear_speed: 1.0
    max_angular_speed: 3.0
    max_velocity: 3.0
    max_acceleration: 15.0
    collision_margin: 0.03
    state_timeout: 0.1
    pose_timeout: 0.25
