# SO-101. It has no official ROS driver; names are from so101_bringup in so101-ros-physical-ai
# (config/ros2_control/follower_split_controllers.yaml). Launch follower_split.launch.py with
# arm_controller:=arm_forward_controller, and these nodes with namespace:=follower.
/**:
  ros__parameters:
    base: base_link
    tip: gripper_frame_link
    output: position
    command_topic: arm_forward_controller/commands
    command_joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll]
    max_velocity: 1.5  # The URDF's 10 rad/s is a placeholder.
    max_acceleration: 4.0
    max_linear_speed: 0.15
    following_tolerance: 0.1  # Hobby servos have backlash.
