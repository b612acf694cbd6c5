# A planner that goes further round radiation than NavFn does. See docs/howto/nav2.md.
planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_smac_planner::SmacPlanner2D
      cost_travel_multiplier: 25.0  # the hottest cell is worth 26 clean ones
