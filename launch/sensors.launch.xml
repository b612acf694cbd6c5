<?xml version="1.0"?>
<!-- Publishes the radiation detectors of a Gazebo world. It may start before Gazebo. -->
<launch>
  <arg name="namespace" default="" description="The namespace of the node and its relative topics"/>
  <arg name="world" default="" description="The world's name, if Gazebo runs more than one"/>
  <arg name="config" default="" description="YAML file of sources, materials and detectors"/>
  <arg name="seed" default="0" description="Seed of the counting noise"/>
  <arg name="noise" default="true" description="Whether readings have counting noise"/>
  <arg name="transport" default="true" description="Whether scatter is found by Monte Carlo transport"/>
  <arg name="frame_prefix" default="" description="Put before the frame of every reading"/>
  <arg name="publish_clock" default="false" description="Publish /clock, if no bridge does"/>
  <arg name="world_file" default="" description="A world to use with poses from ROS, not Gazebo"/>
  <arg name="world_frame" default="world" description="The frame of the world's origin"/>
  <arg name="map_frame" default="" description="A frame, such as map, to tie world_frame to on TF"/>
  <arg name="map_x" default="0" description="The x of that frame's origin in the world, in m"/>
  <arg name="map_y" default="0" description="The y of that frame's origin in the world, in m"/>
  <arg name="map_yaw" default="0" description="That frame's heading in the world, in rad"/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock"/>

  <node pkg="gazebo_radiation" exec="radiation_sensors" namespace="$(var namespace)" output="screen">
    <param name="world" value="$(var world)" type="str"/>
    <param name="config" value="$(var config)" type="str"/>
    <param name="seed" value="$(var seed)" type="int"/>
    <param name="noise" value="$(var noise)" type="bool"/>
    <param name="transport" value="$(var transport)" type="bool"/>
    <param name="frame_prefix" value="$(var frame_prefix)" type="str"/>
    <param name="publish_clock" value="$(var publish_clock)" type="bool"/>
    <param name="world_file" value="$(var world_file)" type="str"/>
    <param name="world_frame" value="$(var world_frame)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)" type="bool"/>
  </node>

  <!-- The truth and the markers are in world_frame. RViz needs a way from there to its own frame. -->
  <node pkg="tf2_ros" exec="static_transform_publisher" namespace="$(var namespace)"
        args="--frame-id $(var world_frame) --child-frame-id $(var map_frame) --x $(var map_x) --y $(var map_y) --yaw $(var map_yaw)"
        if="$(eval &quot;'$(var map_frame)' not in ('', '$(var world_frame)')&quot;)"/>
</launch>
