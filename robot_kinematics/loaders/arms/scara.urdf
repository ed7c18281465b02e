<?xml version="1.0"?>
<!-- A SCARA with the published lengths and travel of the Adept Cobra 600.
     Masses, speeds and efforts are round figures, not the maker's.
     The shapes are a sketch too. -->
<robot name="scara">
  <link name="base_link">
    <collision>
      <origin xyz="0 0 0.1735" />
      <geometry><cylinder radius="0.09" length="0.347" /></geometry>
    </collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="base_link" />
    <child link="link1" />
    <origin xyz="0 0 0.387" />
    <axis xyz="0 0 1" />
    <limit lower="-0.872664625997165" upper="0.872664625997165" velocity="3" effort="100" />
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0.1625 0 0" />
      <mass value="6" />
      <inertia ixx="0.0027" ixy="0" ixz="0" iyy="0.0541625" iyz="0" izz="0.0541625" />
    </inertial>
    <collision>
      <origin xyz="0 0 0" />
      <geometry><cylinder radius="0.08" length="0.08" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.1625 0 0" />
      <geometry><box size="0.325 0.12 0.08" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.325 0 0" />
      <geometry><cylinder radius="0.06" length="0.08" /></geometry>
    </collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1" />
    <child link="link2" />
    <origin xyz="0.325 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.53588974175501" upper="1.53588974175501" velocity="3" effort="60" />
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.1375 0 0" />
      <mass value="5" />
      <inertia ixx="0.00225" ixy="0" ixz="0" iyy="0.032635417" iyz="0" izz="0.032635417" />
    </inertial>
    <collision>
      <origin xyz="0 0 0.1" />
      <geometry><cylinder radius="0.06" length="0.12" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.1375 0 0.1" />
      <geometry><box size="0.275 0.1 0.12" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.275 0 0.1" />
      <geometry><cylinder radius="0.05" length="0.12" /></geometry>
    </collision>
  </link>
  <joint name="joint3" type="prismatic">
    <parent link="link2" />
    <child link="quill" />
    <origin xyz="0.275 0 0" />
    <axis xyz="0 0 -1" />
    <limit lower="0" upper="0.21" velocity="0.5" effort="200" />
  </joint>
  <link name="quill">
    <inertial>
      <origin xyz="0 0 0.1" />
      <mass value="1" />
      <inertia ixx="0.0075" ixy="0" ixz="0" iyy="0.0075" iyz="0" izz="0.0001" />
    </inertial>
    <collision>
      <origin xyz="0 0 0.2" />
      <geometry><cylinder radius="0.01" length="0.38" /></geometry>
    </collision>
  </link>
  <joint name="joint4" type="continuous">
    <parent link="quill" />
    <child link="flange" />
    <axis xyz="0 0 -1" />
    <limit velocity="6" effort="10" />
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.0001" iyz="0" izz="0.0001" />
    </inertial>
    <collision>
      <origin xyz="0 0 0.005" />
      <geometry><cylinder radius="0.02" length="0.01" /></geometry>
    </collision>
  </link>
  <joint name="tool0_joint" type="fixed">
    <parent link="flange" />
    <child link="tool0" />
    <origin rpy="3.14159265358979 0 0" />
  </joint>
  <link name="tool0" />
</robot>
