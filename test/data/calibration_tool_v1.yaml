format: robot_kinematics calibration
version: 1
robot: ur5e
tip: tcp
frames:
  tcp:
    parent: tool0
    xyz: [0.009969022913, 5.4489353e-05, 0.149946844813]
    rpy: [0.0, 0.0, 0.0]
joints: {}
model:
  shoulder_pan_joint:
    xyz: [0.0, 0.0, 0.1625]
    rpy: [0.0, 0.0, 3.14159265359]
  shoulder_lift_joint:
    xyz: [0.0, 0.0, 0.0]
    rpy: [1.570796326795, 0.0, 0.0]
  elbow_joint:
    xyz: [-0.425, 0.0, 0.0]
    rpy: [0.0, 0.0, 0.0]
  wrist_1_joint:
    xyz: [-0.3922, 0.0, 0.1333]
    rpy: [0.0, 0.0, 0.0]
  wrist_2_joint:
    xyz: [0.0, -0.0997, 0.0]
    rpy: [1.570796326795, 0.0, 0.0]
  wrist_3_joint:
    xyz: [0.0, 0.0996, 0.0]
    rpy: [-1.570796326795, 0.0, 0.0]
  tool0_joint:
    xyz: [0.0, 0.0, 0.0]
    rpy: [0.0, 0.0, 0.0]
report:
  poses: 8
  outliers: []
  held_out_error: {position: 0.000254664}
  error_before: {position: 0.000195097}
  uncertainty: {position: 0.000111281}
  frames:
    tcp:
      xyz_sd: [4.9099e-05, 4.7478e-05, 8.7856e-05]
      rotation_sd: [0.0, 0.0, 0.0]
    spot:
      parent: base_link
      xyz: [0.571378809852, 0.123490049598, 0.334763652023]
      rpy: [0.0, 0.0, 0.0]
      xyz_sd: [4.8187e-05, 4.807e-05, 8.8038e-05]
      rotation_sd: [0.0, 0.0, 0.0]
  joints: {}
