# Franka FR3, with franka_ros2. Names are from franka_fr3_moveit_config, whose launch file starts
# fr3_arm_controller, a trajectory controller that commands torques. Do not send positions or
# velocities straight to the hardware interface: it needs a smooth command every millisecond.
/**:
  ros__parameters:
    base: fr3_link0
    tip: fr3_link8  # fr3_hand_tcp with the hand
    joint_states_topic: franka/joint_states  # joint_states is a copy at 30 Hz
    extra_joint_states_topics: [franka_gripper/joint_states]  # the fingers
    output: trajectory
    command_topic: fr3_arm_controller/joint_trajectory
    command_joints:
      [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
    max_velocity: 1.0
    max_acceleration: 2.5
    max_jerk: 100.0
    limit_margin: 0.05  # The arm's own speed limit shrinks near a position limit.
    following_tolerance: 0.05
