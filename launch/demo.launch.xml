<?xml version="1.0"?>
<!-- The demo in real time, to watch. Send more goals with RViz's 2D Goal Pose. -->
<launch>
  <arg name="world" default="demo" description="The world to cross">
    <choice value="demo"/>
    <choice value="arena"/>
    <choice value="drum_store"/>
    <choice value="plant_room"/>
    <choice value="outdoor"/>
  </arg>
  <arg name="aware" default="true" description="Steer by the radiation mask"/>
  <arg name="send_goal" default="true" description="Send the robot across the world"/>
  <arg name="seed" default="0" description="Seed of the counting noise"/>
  <arg name="gui" default="false" description="Open Gazebo's window"/>
  <arg name="rviz" default="true" description="Open RViz"/>
  <arg name="domain" default="49" description="The demo's own ROS_DOMAIN_ID"/>
  <let name="demo_world" value="$(var world)"/> <!-- The sensors' file sets `world` anew. -->
  <let name="share" value="$(find-pkg-share gazebo_radiation)"/>

  <!-- The demo publishes cmd_vel, which no real robot must hear. -->
  <set_env name="ROS_DOMAIN_ID" value="$(var domain)"/>
  <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="LOCALHOST"/>
  <set_env name="ROS_LOCALHOST_ONLY" value="1"
           if="$(eval &quot;'$(env ROS_DISTRO none)' == 'humble'&quot;)"/> <!-- Later ones warn of it. -->
  <set_env name="GZ_PARTITION" value="gzrad-demo-$(var domain)"/>
  <set_env name="GZ_IP" value="127.0.0.1"/>

  <executable name="gazebo_gui" cmd="gz sim -g" output="screen" if="$(var gui)"/>

  <let name="shown_in" value=""/>
  <let name="shown_in" value="map" if="$(var rviz)"/>
  <include file="$(var share)/launch/sensors.launch.xml">
    <arg name="world" value=""/>
    <arg name="seed" value="$(var seed)"/>
    <arg name="map_frame" value="$(var shown_in)"/>
  </include>
  <include file="$(var share)/launch/layer.launch.xml">
    <arg name="params_file" value="$(var share)/config/$(var demo_world)_layer.yaml"/>
  </include>

  <node pkg="gazebo_radiation" exec="radiation_bridge" output="screen"/>
  <node pkg="gazebo_radiation" exec="radiation_navigator" output="screen">
    <param name="aware" value="$(var aware)"/>
  </node>
  <!-- It builds the world, and runs Gazebo's server. -->
  <node pkg="gazebo_radiation" exec="radiation_demo_stage" output="screen">
    <param name="world" value="$(var demo_world)"/>
    <param name="send_goal" value="$(var send_goal)"/>
  </node>

  <node pkg="rviz2" exec="rviz2" args="-d $(var share)/config/demo.rviz" if="$(var rviz)">
    <param name="use_sim_time" value="true"/>
  </node>
</launch>
