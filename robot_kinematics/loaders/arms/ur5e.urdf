<?xml version="1.0"?>
<!-- Universal Robots UR5e, from the maker's published lengths, limits and masses. -->
<robot name="ur5e">
  <link name="base_link" />
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link" />
    <child link="shoulder_link" />
    <origin xyz="0 0 0.1625" rpy="0 0 3.14159265358979" />
    <axis xyz="0 0 1" />
    <limit lower="-6.28318530717959" upper="6.28318530717959" velocity="3.14159265358979" effort="150" />
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0 -0.00193 -0.02561" />
      <mass value="3.761" />
      <inertia ixx="0.0102675" ixy="0" ixz="0" iyy="0.0102675" iyz="0" izz="0.00666" />
    </inertial>
  </link>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link" />
    <child link="upper_arm_link" />
    <origin rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-6.28318530717959" upper="6.28318530717959" velocity="3.14159265358979" effort="150" />
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.2125 0 0.11336" />
      <mass value="8.058" />
      <inertia ixx="0.0151074" ixy="0" ixz="0" iyy="0.133885835" iyz="0" izz="0.133885835" />
    </inertial>
  </link>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link" />
    <child link="forearm_link" />
    <origin xyz="-0.425 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-3.14159265358979" upper="3.14159265358979" velocity="3.14159265358979" effort="150" />
  </joint>
  <link name="forearm_link">
    <inertial>
      <origin xyz="-0.2422 0 0.0265" />
      <mass value="2.846" />
      <inertia ixx="0.004095" ixy="0" ixz="0" iyy="0.031209368" iyz="0" izz="0.031209368" />
    </inertial>
  </link>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link" />
    <child link="wrist_1_link" />
    <origin xyz="-0.3922 0 0.1333" />
    <axis xyz="0 0 1" />
    <limit lower="-6.28318530717959" upper="6.28318530717959" velocity="3.14159265358979" effort="28" />
  </joint>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 -0.01634 -0.0018" />
      <mass value="1.37" />
      <inertia ixx="0.0025599" ixy="0" ixz="0" iyy="0.0025599" iyz="0" izz="0.0021942" />
    </inertial>
  </link>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link" />
    <child link="wrist_2_link" />
    <origin xyz="0 -0.0997 0" rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-6.28318530717959" upper="6.28318530717959" velocity="3.14159265358979" effort="28" />
  </joint>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0.01634 -0.0018" />
      <mass value="1.3" />
      <inertia ixx="0.0025599" ixy="0" ixz="0" iyy="0.0025599" iyz="0" izz="0.0021942" />
    </inertial>
  </link>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link" />
    <child link="wrist_3_link" />
    <origin xyz="0 0.0996 0" rpy="-1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-6.28318530717959" upper="6.28318530717959" velocity="3.14159265358979" effort="28" />
  </joint>
  <link name="wrist_3_link">
    <inertial>
      <origin xyz="0 0 -0.001159" />
      <mass value="0.365" />
      <inertia ixx="9.8904e-05" ixy="0" ixz="0" iyy="9.8904e-05" iyz="0" izz="0.000132117" />
    </inertial>
  </link>
  <joint name="tool0_joint" type="fixed">
    <parent link="wrist_3_link" />
    <child link="tool0" />
  </joint>
  <link name="tool0" />
</robot>
