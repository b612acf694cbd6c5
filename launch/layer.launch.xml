<?xml version="1.0"?>
<!-- Turns readings, simulated or real, into a cost mask for Nav2's keepout filter. -->
<launch>
  <arg name="params_file" default="$(find-pkg-share gazebo_radiation)/config/layer.yaml"
       description="The layer's parameters"/>
  <arg name="map_topic" default="map" description="The map whose grid the mask takes"/>
  <arg name="odom_topic" default="odom" description="The robot's odometry"/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock"/>

  <node pkg="gazebo_radiation" exec="radiation_layer" name="radiation_layer" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="map" to="$(var map_topic)"/>
    <remap from="odom" to="$(var odom_topic)"/>
  </node>
</launch>
