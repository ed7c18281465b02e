# Universal Robots, with ur_robot_driver. Names are from its config/ur_controllers.yaml, with no
# tf_prefix. The driver loads forward_position_controller inactive: deactivate the trajectory
# controller and activate it. Keep the pendant's speed slider at 100%, and limit the speed here.
/**:
  ros__parameters:
    base: base_link
    tip: tool0
    output: position
    command_topic: forward_position_controller/commands
    command_joints:
      [shoulder_pan_joint, shoulder_lift_joint, elbow_joint,
       wrist_1_joint, wrist_2_joint, wrist_3_joint]
    max_velocity: 1.5
    max_acceleration: 4.0
    following_tolerance: 0.01
