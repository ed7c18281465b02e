# For demo.launch.py and `robot-kinematics demo`: the controller commands the simulated arm.
/**/twist_controller:
  ros__parameters:
    command_topic: simulated_arm/position_commands
    wrench_topic: simulated_arm/wrench

/**/simulated_arm:
  ros__parameters:
    lag: 0.02
