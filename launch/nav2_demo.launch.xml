<?xml version="1.0"?>
<!-- The demo, driven by Nav2. Send more goals with RViz's 2D Goal Pose. -->
<launch>
  <arg name="world" default="demo" description="The world to cross">
    <choice value="demo"/>
    <choice value="arena"/>
    <choice value="drum_store"/>
    <choice value="plant_room"/>
    <choice value="outdoor"/>
  </arg>
  <arg name="aware" default="true" description="Give the planner the radiation mask"/>
  <arg name="send_goal" default="true" description="Send the robot across the world"/>
  <arg name="seed" default="0" description="Seed of the counting noise"/>
  <arg name="gui" default="false" description="Open Gazebo's window"/>
  <arg name="rviz" default="true" description="Open RViz"/>
  <arg name="domain" default="49" description="The demo's own ROS_DOMAIN_ID"/>
  <arg name="planner" default="smac_2d" description="Nav2's planner">
    <choice value="smac_2d"/>
    <choice value="navfn"/>
  </arg>
  <arg name="layer_params" default="$(find-pkg-share gazebo_radiation)/config/$(var world)_layer.yaml"
       description="The layer's parameters"/>
  <let name="demo_world" value="$(var world)"/> <!-- The sensors' file sets `world` anew. -->
  <let name="share" value="$(find-pkg-share gazebo_radiation)"/>
  <let name="nav2" value="$(var share)/config/nav2"/>
  <!-- Humble's own files go over the others. On later releases, those are just read twice. -->
  <let name="release" value="$(var nav2)"/>
  <let name="release" value="$(var nav2)/humble"
       if="$(eval &quot;'$(env ROS_DISTRO none)' == 'humble'&quot;)"/>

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
  <include file="$(var share)/launch/nav2_layer.launch.xml">
    <arg name="params_file" value="$(var layer_params)"/>
    <arg name="use_sim_time" value="true"/>
  </include>

  <!-- The bridge gives /clock, odom and the transform from map to base_link; the stage, the map. -->
  <node pkg="gazebo_radiation" exec="radiation_bridge" output="screen"/>
  <!-- It builds the world, and runs Gazebo's server. -->
  <node pkg="gazebo_radiation" exec="radiation_demo_stage" output="screen">
    <param name="world" value="$(var demo_world)"/>
    <param name="send_goal" value="$(var send_goal)"/>
  </node>

  <node pkg="nav2_planner" exec="planner_server" output="screen">
    <param from="$(var nav2)/demo.yaml"/>
    <param from="$(var nav2)/$(var planner).yaml"/>
    <param from="$(var release)/$(var planner).yaml"/>
    <param from="$(var nav2)/global_costmap.yaml"/>
    <param name="use_sim_time" value="true"/>
    <param name="radiation_filter.enabled" value="$(var aware)"/>
  </node>
  <!-- The controller logs every new path. -->
  <node pkg="nav2_controller" exec="controller_server" output="screen"
        ros_args="--log-level controller_server:=warn">
    <param from="$(var nav2)/demo.yaml"/>
    <param name="use_sim_time" value="true"/>
  </node>
  <node pkg="nav2_behaviors" exec="behavior_server" output="screen">
    <param from="$(var nav2)/demo.yaml"/>
    <param from="$(var release)/demo.yaml"/>
    <param name="use_sim_time" value="true"/>
  </node>
  <node pkg="nav2_bt_navigator" exec="bt_navigator" output="screen">
    <param from="$(var nav2)/demo.yaml"/>
    <param name="use_sim_time" value="true"/>
    <param name="default_nav_to_pose_bt_xml" value="$(var release)/replan_5hz.xml"/>
  </node>
  <node pkg="nav2_lifecycle_manager" exec="lifecycle_manager" name="lifecycle_manager_navigation"
        output="screen">
    <param name="autostart" value="true"/>
    <param name="node_names"
           value="[planner_server, controller_server, behavior_server, bt_navigator]"/>
    <param name="bond_timeout" value="20.0"/> <!-- s; Gazebo may keep every core busy -->
  </node>

  <node pkg="rviz2" exec="rviz2" args="-d $(var share)/config/demo.rviz" if="$(var rviz)">
    <param name="use_sim_time" value="true"/>
  </node>
</launch>
