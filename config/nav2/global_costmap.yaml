# Makes Nav2's planner avoid radiation. Merge it into your Nav2 parameters. See docs/howto/nav2.md.
global_costmap:
  global_costmap:
    ros__parameters:
      update_frequency: 5.0        # Hz; at the stock 1 Hz, a reading may wait a second
      filters: [radiation_filter]  # list your own filters here too
      radiation_filter:
        plugin: nav2_costmap_2d::KeepoutFilter
        filter_info_topic: /radiation/filter_info
