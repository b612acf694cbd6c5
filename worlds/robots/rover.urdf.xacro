<?xml version="1.0"?>
<!-- A round robot on two wheels and two skids. base_link is on the floor, under the axle. -->
<robot name="rover" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="detector.xacro"/>

  <!-- Forward and to one side, so that the robot prefers one way round (West et al. 2022). -->
  <xacro:arg name="detector_xyz" default="0.2 0.1 0.3"/>
  <xacro:arg name="dose_rate" default="true"/> <!-- µSv/h; false for cps -->
  <xacro:arg name="dead_time" default=""/> <!-- with its unit, such as "100 us" -->
  <!-- The skids are clear of the floor, so that the wheels carry the weight. More on rough ground. -->
  <xacro:arg name="skid_clearance" default="0.0005"/>
  <xacro:arg name="lidar" default="false"/>
  <!-- A camera and a collimated counter on a lift, in place of the detector. With the lidar. -->
  <xacro:arg name="inspector" default="false"/>
  <xacro:arg name="start_rendering" default="true"/> <!-- false if the world has a Sensors system -->

  <xacro:property name="body_radius" value="0.25"/>
  <xacro:property name="wheel_radius" value="0.08"/>
  <xacro:property name="track" value="0.32"/>

  <xacro:macro name="ball_inertia" params="mass radius z:=0">
    <xacro:property name="moment" value="${0.4 * mass * radius ** 2}"/>
    <inertial>
      <origin xyz="0 0 ${z}"/>
      <mass value="${mass}"/>
      <inertia ixx="${moment}" iyy="${moment}" izz="${moment}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <link name="base_link">
    <xacro:ball_inertia mass="10" radius="0.2" z="0.08"/>
    <collision>
      <origin xyz="0 0 0.12"/>
      <geometry><cylinder radius="${body_radius}" length="0.14"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.12"/>
      <geometry><cylinder radius="${body_radius}" length="0.14"/></geometry>
      <material name="blue"><color rgba="0.1 0.35 0.7 1"/></material>
    </visual>
    <visual>
      <origin xyz="$(arg detector_xyz)"/>
      <geometry><sphere radius="0.03"/></geometry>
      <material name="yellow"><color rgba="0.95 0.8 0.1 1"/></material>
    </visual>
  </link>

  <xacro:macro name="wheel" params="name y">
    <link name="${name}">
      <xacro:ball_inertia mass="1" radius="${wheel_radius}"/>
      <!-- A sphere touches the floor at one point, so the robot turns as it is told. -->
      <collision><geometry><sphere radius="${wheel_radius}"/></geometry></collision>
      <visual>
        <origin rpy="${pi / 2} 0 0"/>
        <geometry><cylinder radius="${wheel_radius}" length="0.04"/></geometry>
        <material name="black"><color rgba="0.1 0.1 0.1 1"/></material>
      </visual>
    </link>
    <joint name="${name}_joint" type="continuous">
      <parent link="base_link"/>
      <child link="${name}"/>
      <origin xyz="0 ${y} ${wheel_radius}"/>
      <axis xyz="0 1 0"/>
    </joint>
  </xacro:macro>
  <xacro:wheel name="left_wheel" y="${track / 2}"/>
  <xacro:wheel name="right_wheel" y="${-track / 2}"/>

  <xacro:macro name="skid" params="name x">
    <link name="${name}">
      <xacro:ball_inertia mass="0.1" radius="0.03"/>
      <collision><geometry><sphere radius="0.03"/></geometry></collision>
    </link>
    <joint name="${name}_joint" type="fixed">
      <parent link="base_link"/>
      <child link="${name}"/>
      <origin xyz="${x} 0 ${0.03 + $(arg skid_clearance)}"/>
    </joint>
    <gazebo reference="${name}"><mu1>0</mu1><mu2>0</mu2></gazebo>
  </xacro:macro>
  <xacro:skid name="front_skid" x="0.2"/>
  <xacro:skid name="rear_skid" x="-0.2"/>

  <xacro:if value="$(arg inspector)">
    <link name="lift"><xacro:ball_inertia mass="0.2" radius="0.1" z="0.3"/></link>
    <joint name="lift_joint" type="prismatic">
      <parent link="base_link"/>
      <child link="lift"/>
      <axis xyz="0 0 1"/>
      <limit lower="-0.01" upper="1.01" effort="100" velocity="1"/>
    </joint>
    <gazebo>
      <plugin filename="gz-sim-joint-position-controller-system"
              name="gz::sim::systems::JointPositionController">
        <joint_name>lift_joint</joint_name>
        <topic>/model/robot/cmd_lift</topic>
        <use_velocity_commands>true</use_velocity_commands>
        <cmd_max>0.25</cmd_max>
      </plugin>
    </gazebo>
    <xacro:radiation_detector_with name="gamma" link="lift" xyz="$(arg detector_xyz)" update_rate="5">
      <settings>
        <frame_id>base_link</frame_id>
        <sensitivity type="gaussian" fwhm="38 deg"/>
        <effective_area>1 cm2</effective_area>
        <background>20 cps</background>
      </settings>
    </xacro:radiation_detector_with>
    <gazebo reference="lift">
      <sensor name="camera" type="rgbd_camera">
        <pose>0.1 0 0.45 0 0 0</pose>
        <update_rate>1</update_rate>
        <topic>/model/robot/camera</topic>
        <camera>
          <horizontal_fov>1.3</horizontal_fov>
          <image><width>640</width><height>480</height></image>
          <clip><near>0.15</near><far>5</far></clip>
        </camera>
      </sensor>
    </gazebo>
  </xacro:if>
  <xacro:unless value="$(arg inspector)">
    <xacro:if value="$(arg dose_rate)">
      <xacro:radiation_detector name="gamma" link="base_link" xyz="$(arg detector_xyz)"
                                unit="uSv/h" calibration="10 cps/(uSv/h)"
                                dead_time="$(arg dead_time)"/>
    </xacro:if>
    <xacro:unless value="$(arg dose_rate)">
      <xacro:radiation_detector name="gamma" link="base_link" xyz="$(arg detector_xyz)"
                                dead_time="$(arg dead_time)"/>
    </xacro:unless>
  </xacro:unless>

  <xacro:if value="$(arg lidar)">
    <gazebo reference="base_link">
      <sensor name="lidar" type="gpu_lidar">
        <pose>0 0 0.25 0 0 0</pose>
        <update_rate>1</update_rate>
        <topic>/model/robot/scan</topic>
        <lidar>
          <scan>
            <horizontal>
              <samples>720</samples> <min_angle>${-pi}</min_angle> <max_angle>${pi}</max_angle>
            </horizontal>
          </scan>
          <range><min>0.1</min><max>10</max></range>
        </lidar>
      </sensor>
    </gazebo>
    <xacro:if value="$(arg start_rendering)">
      <gazebo>
        <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
          <render_engine>ogre2</render_engine>
        </plugin>
      </gazebo>
    </xacro:if>
  </xacro:if>

  <gazebo>
    <plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
      <left_joint>left_wheel_joint</left_joint>
      <right_joint>right_wheel_joint</right_joint>
      <wheel_separation>${track}</wheel_separation>
      <wheel_radius>${wheel_radius}</wheel_radius>
      <odom_topic>wheel_odometry</odom_topic>
      <odom_publish_frequency>1</odom_publish_frequency>
    </plugin>
    <!-- Odometry with no drift, in the map's frame. It stands in for localisation. -->
    <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
      <odom_frame>map</odom_frame>
      <robot_base_frame>base_link</robot_base_frame>
      <odom_publish_frequency>20</odom_publish_frequency>
    </plugin>
  </gazebo>
</robot>
