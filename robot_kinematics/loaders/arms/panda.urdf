<?xml version="1.0"?>
<!-- Franka Emika Panda with its hand, from the maker's published DH table, limits and masses. -->
<robot name="panda">
  <link name="panda_link0" />
  <joint name="panda_joint1" type="revolute">
    <parent link="panda_link0" />
    <child link="panda_link1" />
    <origin xyz="0 0 0.333" />
    <axis xyz="0 0 1" />
    <limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87" />
  </joint>
  <link name="panda_link1">
    <inertial>
      <origin xyz="0.003875 0.002081 -0.04762" />
      <mass value="4.970684" />
      <inertia ixx="0.70337" ixy="-0.000139" ixz="0.006772" iyy="0.70661" iyz="0.019169" izz="0.009117" />
    </inertial>
  </link>
  <joint name="panda_joint2" type="revolute">
    <parent link="panda_link1" />
    <child link="panda_link2" />
    <origin rpy="-1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.7628" upper="1.7628" velocity="2.175" effort="87" />
  </joint>
  <link name="panda_link2">
    <inertial>
      <origin xyz="-0.003141 -0.02872 0.003495" />
      <mass value="0.646926" />
      <inertia ixx="0.007962" ixy="-0.003925" ixz="0.010254" iyy="0.02811" iyz="0.000704" izz="0.025995" />
    </inertial>
  </link>
  <joint name="panda_joint3" type="revolute">
    <parent link="panda_link2" />
    <child link="panda_link3" />
    <origin xyz="0 -0.316 0" rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87" />
  </joint>
  <link name="panda_link3">
    <inertial>
      <origin xyz="0.027518 0.039252 -0.066502" />
      <mass value="3.228604" />
      <inertia ixx="0.037242" ixy="-0.004761" ixz="-0.011396" iyy="0.036155" iyz="-0.012805" izz="0.01083" />
    </inertial>
  </link>
  <joint name="panda_joint4" type="revolute">
    <parent link="panda_link3" />
    <child link="panda_link4" />
    <origin xyz="0.0825 0 0" rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-3.0718" upper="-0.0698" velocity="2.175" effort="87" />
  </joint>
  <link name="panda_link4">
    <inertial>
      <origin xyz="-0.05317 0.104419 0.027454" />
      <mass value="3.587895" />
      <inertia ixx="0.025853" ixy="0.007796" ixz="-0.001332" iyy="0.019552" iyz="0.008641" izz="0.028323" />
    </inertial>
  </link>
  <joint name="panda_joint5" type="revolute">
    <parent link="panda_link4" />
    <child link="panda_link5" />
    <origin xyz="-0.0825 0.384 0" rpy="-1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12" />
  </joint>
  <link name="panda_link5">
    <inertial>
      <origin xyz="-0.011953 0.041065 -0.038437" />
      <mass value="1.225946" />
      <inertia ixx="0.035549" ixy="-0.002117" ixz="-0.004037" iyy="0.029474" iyz="0.000229" izz="0.008627" />
    </inertial>
  </link>
  <joint name="panda_joint6" type="revolute">
    <parent link="panda_link5" />
    <child link="panda_link6" />
    <origin rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.0175" upper="3.7525" velocity="2.61" effort="12" />
  </joint>
  <link name="panda_link6">
    <inertial>
      <origin xyz="0.060149 -0.014117 -0.010517" />
      <mass value="1.666555" />
      <inertia ixx="0.001964" ixy="0.000109" ixz="-0.001158" iyy="0.004354" iyz="0.000341" izz="0.005433" />
    </inertial>
  </link>
  <joint name="panda_joint7" type="revolute">
    <parent link="panda_link6" />
    <child link="panda_link7" />
    <origin xyz="0.088 0 0" rpy="1.5707963267949 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12" />
  </joint>
  <link name="panda_link7">
    <inertial>
      <origin xyz="0.010517 -0.004252 0.061597" />
      <mass value="0.735522" />
      <inertia ixx="0.012516" ixy="-0.000428" ixz="-0.001196" iyy="0.010027" iyz="-0.000741" izz="0.004815" />
    </inertial>
  </link>
  <joint name="panda_joint8" type="fixed">
    <parent link="panda_link7" />
    <child link="panda_link8" />
    <origin xyz="0 0 0.107" />
  </joint>
  <link name="panda_link8" />
  <joint name="panda_hand_joint" type="fixed">
    <parent link="panda_link8" />
    <child link="panda_hand" />
    <origin rpy="0 0 -0.785398163397448" />
  </joint>
  <link name="panda_hand">
    <inertial>
      <origin xyz="-0.01 0 0.03" />
      <mass value="0.73" />
      <inertia ixx="0.001" ixy="0" ixz="0" iyy="0.0025" iyz="0" izz="0.0017" />
    </inertial>
  </link>
  <joint name="panda_hand_tcp_joint" type="fixed">
    <parent link="panda_hand" />
    <child link="panda_hand_tcp" />
    <origin xyz="0 0 0.1034" />
  </joint>
  <link name="panda_hand_tcp" />
  <joint name="panda_finger_joint1" type="prismatic">
    <parent link="panda_hand" />
    <child link="panda_leftfinger" />
    <origin xyz="0 0 0.0584" />
    <axis xyz="0 1 0" />
    <limit lower="0" upper="0.04" velocity="0.2" effort="100" />
  </joint>
  <link name="panda_leftfinger">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.015" />
      <inertia ixx="2.375e-06" ixy="0" ixz="0" iyy="2.375e-06" iyz="0" izz="7.5e-07" />
    </inertial>
  </link>
  <joint name="panda_finger_joint2" type="prismatic">
    <parent link="panda_hand" />
    <child link="panda_rightfinger" />
    <origin xyz="0 0 0.0584" />
    <axis xyz="0 -1 0" />
    <limit lower="0" upper="0.04" velocity="0.2" effort="100" />
    <mimic joint="panda_finger_joint1" multiplier="1" offset="0" />
  </joint>
  <link name="panda_rightfinger">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.015" />
      <inertia ixx="2.375e-06" ixy="0" ixz="0" iyy="2.375e-06" iyz="0" izz="7.5e-07" />
    </inertial>
  </link>
</robot>
