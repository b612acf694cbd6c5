# For Humble, after ../navfn.yaml. It names this plugin with a slash.
planner_server:
  ros__parameters:
    GridBased:
      plugin: nav2_navfn_planner/NavfnPlanner
