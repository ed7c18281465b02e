<?xml version="1.0"?>
<!-- Unimation PUMA 560, from the DH table and masses published by Corke and Armstrong-Helouvry.
     As published, the inertias of links 1 and 3 are no real body's. Speeds and efforts are unknown.
     The shapes are a sketch, not the maker's. -->
<robot name="puma560">
  <link name="base_link">
    <collision>
      <origin xyz="0 0 0.285" />
      <geometry><cylinder radius="0.085" length="0.57" /></geometry>
    </collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="base_link" />
    <child link="link1" />
    <axis xyz="0 0 1" />
    <limit lower="-2.79252680319093" upper="2.79252680319093" velocity="0" effort="0" />
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 0.67183" />
      <mass value="0" />
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0.35" />
    </inertial>
    <collision>
      <origin xyz="0 -0.045 0.672" rpy="1.5707963267949 0 0" />
      <geometry><cylinder radius="0.085" length="0.26" /></geometry>
    </collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1" />
    <child link="link2" />
    <origin xyz="0 0 0.67183" rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.785398163397448" upper="3.92699081698724" velocity="0" effort="0" />
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.068 0.006 0.2275" />
      <mass value="17.4" />
      <inertia ixx="0.13" ixy="0" ixz="0" iyy="0.524" iyz="0" izz="0.539" />
    </inertial>
    <collision>
      <origin xyz="0.14 0 0.245" />
      <geometry><box size="0.7 0.2 0.1" /></geometry>
    </collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2" />
    <child link="link3" />
    <origin xyz="0.4318 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-3.92699081698724" upper="0.785398163397448" velocity="0" effort="0" />
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0 0.07 0.16415" />
      <mass value="4.8" />
      <inertia ixx="0.066" ixy="0" ixz="0" iyy="0.0125" iyz="0" izz="0.086" />
    </inertial>
    <collision>
      <origin xyz="0 0 0.13" />
      <geometry><box size="0.1 0.08 0.46" /></geometry>
    </collision>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link3" />
    <child link="link4" />
    <origin xyz="0.0203 0 0.15005" rpy="-1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.91986217719376" upper="2.96705972839036" velocity="0" effort="0" />
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0 0 0.4508" />
      <mass value="0.82" />
      <inertia ixx="0.0018" ixy="0" ixz="0" iyy="0.0018" iyz="0" izz="0.0013" />
    </inertial>
    <collision>
      <origin xyz="0 0 0.385" />
      <geometry><cylinder radius="0.04" length="0.05" /></geometry>
    </collision>
  </link>
  <joint name="joint5" type="revolute">
    <parent link="link4" />
    <child link="link5" />
    <origin xyz="0 0 0.4318" rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.74532925199433" upper="1.74532925199433" velocity="0" effort="0" />
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.34" />
      <inertia ixx="0.0003" ixy="0" ixz="0" iyy="0.0003" iyz="0" izz="0.0004" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry><sphere radius="0.035" /></geometry>
    </collision>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link5" />
    <child link="link6" />
    <origin rpy="-1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-4.64257581030492" upper="4.64257581030492" velocity="0" effort="0" />
  </joint>
  <link name="link6">
    <inertial>
      <origin xyz="0 0 0.032" />
      <mass value="0.09" />
      <inertia ixx="0.00015" ixy="0" ixz="0" iyy="0.00015" iyz="0" izz="4e-05" />
    </inertial>
  </link>
  <joint name="tool0_joint" type="fixed">
    <parent link="link6" />
    <child link="tool0" />
  </joint>
  <link name="tool0" />
</robot>
