<?xml version="1.0"?>
<!-- Universal Robots UR5e, from the maker's published lengths, limits and masses.
     The shapes enclose the maker's drawings of the links. -->
<robot name="ur5e">
  <link name="base_link">
    <collision>
      <origin xyz="0 0 0.03" />
      <geometry><cylinder radius="0.076" length="0.062" /></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.08" />
      <geometry><cylinder radius="0.063" length="0.04" /></geometry>
    </collision>
  </link>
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
    <collision>
      <origin xyz="0.0005 -0.0012 0.0026" rpy="-0.022 -0.005 0" />
      <geometry><cylinder radius="0.063" length="0.138" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0001 -0.0484 -0.0005" rpy="1.568 -1.465 0" />
      <geometry><cylinder radius="0.06" length="0.055" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="-0.0005 0.0001 0.1418" rpy="0.001 0.005 0" />
      <geometry><cylinder radius="0.063" length="0.139" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.4219 -0.0006 0.1338" rpy="-0.006 -0.023 0" />
      <geometry><cylinder radius="0.064" length="0.153" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.209 0 0.1378" rpy="0 1.57 0" />
      <geometry><cylinder radius="0.06" length="0.376" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="-0.0027 -0.0008 0.0112" rpy="0 -0.002 0" />
      <geometry><cylinder radius="0.064" length="0.102" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.3901 0 0.0055" />
      <geometry><cylinder radius="0.043" length="0.114" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0878 -0.0005 0.0056" rpy="-0.01 1.474 0" />
      <geometry><cylinder radius="0.052" length="0.098" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.2519 0 0.0066" rpy="0 -1.57 0" />
      <geometry><cylinder radius="0.04" length="0.24" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="-0.0001 0.0014 -0.0016" rpy="-1.571 1.309 0" />
      <geometry><cylinder radius="0.041" length="0.112" /></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0003 -0.0458" />
      <geometry><cylinder radius="0.039" length="0.058" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0 -0.0018 -0.0011" rpy="1.571 -1.263 0" />
      <geometry><cylinder radius="0.042" length="0.112" /></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.0007 -0.0322" />
      <geometry><cylinder radius="0.039" length="0.03" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="-0.0001 -0.0027 -0.0229" />
      <geometry><cylinder radius="0.042" length="0.047" /></geometry>
    </collision>
  </link>
  <joint name="tool0_joint" type="fixed">
    <parent link="wrist_3_link" />
    <child link="tool0" />
  </joint>
  <link name="tool0" />
</robot>
