<?xml version="1.0"?>
<!-- The textbook two-link arm: two uniform rods of 0.5 m and 0.4 m, moving in the base's x-y plane. -->
<robot name="planar2">
  <link name="base_link">
    <collision>
      <origin xyz="0 0 -0.05" />
      <geometry><cylinder radius="0.05" length="0.06" /></geometry>
    </collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="base_link" />
    <child link="link1" />
    <axis xyz="0 0 1" />
    <limit lower="-3.14159265358979" upper="3.14159265358979" velocity="2" effort="50" />
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0.25 0 0" />
      <mass value="2" />
      <inertia ixx="0.0009" ixy="0" ixz="0" iyy="0.042116667" iyz="0" izz="0.042116667" />
    </inertial>
    <collision>
      <origin xyz="0.25 0 0" rpy="0 1.5707963267949 0" />
      <geometry><cylinder radius="0.02" length="0.5" /></geometry>
    </collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1" />
    <child link="link2" />
    <origin xyz="0.5 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-3.14159265358979" upper="3.14159265358979" velocity="2" effort="50" />
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.2 0 0" />
      <mass value="1" />
      <inertia ixx="0.00045" ixy="0" ixz="0" iyy="0.013558333" iyz="0" izz="0.013558333" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry><sphere radius="0.03" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.2 0 0" rpy="0 1.5707963267949 0" />
      <geometry><cylinder radius="0.02" length="0.4" /></geometry>
    </collision>
  </link>
  <joint name="tool0_joint" type="fixed">
    <parent link="link2" />
    <child link="tool0" />
    <origin xyz="0.4 0 0" />
  </joint>
  <link name="tool0" />
</robot>
