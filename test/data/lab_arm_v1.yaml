# An arm file of format version 1. Every later release must read it as it stands.
format_version: 1
name: lab_scara
convention: standard
units: {length: mm, angle: deg, inertia: kg*cm^2}
base: {name: pedestal, xyz: [0, 0, 50]}
tool: {name: nozzle, xyz: [0, 0, 30.5]}
joints:
  - name: shoulder
    a: 325
    d: 387.5
    lower: -150
    upper: 150
    max_velocity: 360
    max_effort: 60
    mass: 4.2
    centre: [-160, 0, 0]
    inertia: {ixx: 40, iyy: 400, izz: 420}
  - {name: elbow, a: 225, alpha: 180, theta: 90, reversed: true, lower: -140, upper: 140}
  - {name: quill, type: prismatic, d: 100, lower: 0, upper: 200, max_velocity: 1100}
  - {name: roll}
