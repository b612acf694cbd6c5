# For Humble, after ../smac_2d.yaml. It names this plugin with a slash.
planner_server:
  ros__parameters:
    GridBased:
      plugin: nav2_smac_planner/SmacPlanner2D
