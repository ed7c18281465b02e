format: robot_kinematics identified parameters
version: 1
robot: planar2
joints: {joint1: 0.0, joint2: 0.5}
payload:
  frame: tool0
  mass: 0.5
  mass_sd: 0.002
  centre: [0.0, 0.0, 0.0]
  centre_sd: [0.001, 0.001, 0.1]
  inertia: [0.001, 0.0, 0.0, 0.001, 0.0, 0.001]
  inertia_sd: [0.01, 0.01, 0.01, 0.01, 0.01, 0.001]
bodies:
  joint1: {mass: 2.0, centre: [0.25, 0.0, 0.0], inertia: [0.001, 0.0, 0.0, 0.04, 0.0, 0.04]}
  joint2: {mass: 1.0, centre: [0.2, 0.0, 0.0], inertia: [0.001, 0.0, 0.0, 0.02, 0.0, 0.02]}
drives:
  joint1: {coulomb: 0.5, coulomb_sd: 0.01, viscous: 0.2, viscous_sd: 0.01, rotor_inertia: 0.03}
  joint2: {coulomb: 0.3, viscous: 0.1}
held_out_error: {joint1: 0.02, joint2: 0.01}
