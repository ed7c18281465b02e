# UFACTORY xArm 6, with xarm_ros2. Names are from its xarm_controller/config/xarm6_controllers.yaml.
# Launch the driver with report_type:=dev, as its default reports joints too seldom for jogging.
# For an xArm 5 or 7, change the controller's name and the list of joints.
/**:
  ros__parameters:
    base: link_base
    tip: link_eef
    joint_states_topic: xarm/joint_states  # joint_states is a slower copy
    rate: 50.0  # The controller runs at 150 Hz, and each point must outlast one of its cycles.
    output: trajectory
    command_topic: xarm6_traj_controller/joint_trajectory
    command_joints: [joint1, joint2, joint3, joint4, joint5, joint6]
    max_velocity: 1.0
    max_acceleration: 3.0
