# Nav2 for the demo's rover. Other files in this folder add the planner and the radiation.
# The rover's odometry has no drift and is in the map's frame, so there is no odom frame.
bt_navigator:
  ros__parameters:
    navigators: [navigate_to_pose]
    navigate_to_pose:
      plugin: nav2_bt_navigator::NavigateToPoseNavigator
    default_server_timeout: 1000     # ms; Gazebo may keep every core busy
    wait_for_service_timeout: 10000  # ms

planner_server:
  ros__parameters:
    expected_planner_frequency: 5.0
    costmap_update_timeout: 5.0

controller_server:
  ros__parameters:
    enable_stamped_cmd_vel: false  # as the bridge takes it; the default is true from Kilted on
    controller_frequency: 10.0
    costmap_update_timeout: 5.0
    failure_tolerance: 1.0
    progress_checker_plugins: [progress_checker]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
    goal_checker_plugins: [goal_checker]
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.15
      yaw_goal_tolerance: 3.15  # any heading
    controller_plugins: [FollowPath]
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.4
      rotate_to_heading_angular_vel: 1.5
      transform_tolerance: 0.5
      inflation_cost_scaling_factor: 5.0

behavior_server:
  ros__parameters:
    enable_stamped_cmd_vel: false
    local_frame: map
    behavior_plugins: [backup, wait]
    backup:
      plugin: nav2_behaviors::BackUp
    wait:
      plugin: nav2_behaviors::Wait

global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: 0.3
      resolution: 0.05
      track_unknown_space: true
      plugins: [static_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.9
        cost_scaling_factor: 5.0

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: map
      rolling_window: true
      width: 3
      height: 3
      robot_radius: 0.25
      resolution: 0.05
      plugins: [static_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.9
        cost_scaling_factor: 5.0
