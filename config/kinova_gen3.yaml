# Kinova Gen3 with 7 joints, with ros2_kortex; for 6, remove joint_7. Names are from its
# kortex_description/arms/gen3/7dof/config/ros2_controllers.yaml.
launch:
  ros__parameters:
    twist_controller_name: jog  # The driver has a twist_controller of its own.

/**:
  ros__parameters:
    base: base_link
    tip: end_effector_link
    rate: 100.0
    output: trajectory
    command_topic: joint_trajectory_controller/joint_trajectory
    command_joints: [joint_1, joint_2, joint_3, joint_4, joint_5, joint_6, joint_7]
    max_velocity: 0.8
    max_acceleration: 2.0
