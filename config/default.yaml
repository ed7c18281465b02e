# For any arm. The nodes follow robot_description and joint_states, and command nothing until a
# controller's topic is named. docs/nodes.md lists every parameter.
/**:
  ros__parameters:
    base: ""  # empty: the evident chain
    tip: ""
    # frames:
    #   camera: {parent: tool0, xyz: [0.0, 0.05, 0.02], rpy: [0.0, 0.0, 1.5708]}
    # sensor_frames: [camera]
