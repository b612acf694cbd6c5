# Nav2's stock planner. To it, the hottest cell is worth five clean ones, whatever its parameters.
planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner
