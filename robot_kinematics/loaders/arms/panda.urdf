<?xml version="1.0"?>
<!-- Franka Emika Panda with its hand, from the maker's published DH table, limits and masses.
     The shapes enclose the maker's drawings of the links. -->
<robot name="panda">
  <link name="panda_link0">
    <collision>
      <origin xyz="-0.0293 0.0007 0.07" />
      <geometry><cylinder radius="0.103" length="0.144" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1262 -0.0009 0.006" rpy="0.024 -1.464 0" />
      <geometry><cylinder radius="0.077" length="0.058" /></geometry>
    </collision>
  </link>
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
    <collision>
      <origin xyz="-0.0001 -0.065 -0.0076" rpy="-1.571 0.892 0" />
      <geometry><cylinder radius="0.065" length="0.132" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0003 -0.0325 -0.067" rpy="0.023 0.003 0" />
      <geometry><cylinder radius="0.058" length="0.054" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0002 -0.005 -0.1428" rpy="0.022 0.004 0" />
      <geometry><cylinder radius="0.062" length="0.104" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="-0.0005 -0.0045 0.0649" />
      <geometry><cylinder radius="0.062" length="0.134" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0003 -0.0684 0.0302" rpy="-1.425 -0.002 0" />
      <geometry><cylinder radius="0.06" length="0.08" /></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.1488 0.0008" rpy="-1.502 -0.053 0" />
      <geometry><cylinder radius="0.06" length="0.103" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0.0755 0.0542 -0.0058" rpy="1.527 1.108 0" />
      <geometry><cylinder radius="0.066" length="0.119" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0015 0.0002 -0.0877" rpy="-0.008 0.05 0" />
      <geometry><cylinder radius="0.058" length="0.078" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0177 -0.004 -0.0398" rpy="1.32 1.419 0" />
      <geometry><cylinder radius="0.034" length="0.101" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0321 0.0071 -0.0424" rpy="-0.146 0.876 0" />
      <geometry><cylinder radius="0.05" length="0.041" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="-0.005 0.0064 0.0481" rpy="-0.056 -0.08 0" />
      <geometry><cylinder radius="0.064" length="0.127" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0766 0.0693 -0.0006" rpy="-1.449 -1.526 0" />
      <geometry><cylinder radius="0.058" length="0.126" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0309 0.0634 0.0329" rpy="0.024 -0.412 0" />
      <geometry><cylinder radius="0.006" length="0.073" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0.0002 0.0066 -0.2125" rpy="-0.008 0.002 0" />
      <geometry><cylinder radius="0.063" length="0.098" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0005 0.0729 -0.002" rpy="1.571 -1.343 0" />
      <geometry><cylinder radius="0.056" length="0.118" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0002 0.0856 -0.1023" rpy="-0.192 0.011 0" />
      <geometry><cylinder radius="0.037" length="0.121" /></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0004 0.061 -0.1711" rpy="-0.793 -0.016 0" />
      <geometry><cylinder radius="0.043" length="0.058" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0.0871 -0.0096 0.0009" rpy="1.57 -0.151 0" />
      <geometry><cylinder radius="0.047" length="0.085" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0783 0.057 -0.0003" rpy="1.562 -0.495 0" />
      <geometry><cylinder radius="0.054" length="0.051" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0102 0.0037 0.0202" rpy="0.017 0.028 0" />
      <geometry><cylinder radius="0.06" length="0.076" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0.0555 0.0315 0.0813" rpy="0.045 -0.033 0" />
      <geometry><cylinder radius="0.03" length="0.036" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0004 -0.0029 0.0794" />
      <geometry><cylinder radius="0.054" length="0.058" /></geometry>
    </collision>
    <collision>
      <origin xyz="0.0294 0.0572 0.0827" rpy="-0.526 1.409 0" />
      <geometry><cylinder radius="0.021" length="0.069" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0 -0.002 0.02" />
      <geometry><box size="0.064 0.206 0.092" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0 0.013 0.027" />
      <geometry><box size="0.022 0.028 0.056" /></geometry>
    </collision>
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
    <collision>
      <origin xyz="0 -0.013 0.027" />
      <geometry><box size="0.022 0.028 0.056" /></geometry>
    </collision>
  </link>
</robot>
