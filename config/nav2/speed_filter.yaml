# Optional, after global_costmap.yaml: makes Nav2 obey the layer's speed mask.
# Launch nav2_layer.launch.xml with speed_mask:=true. See docs/howto/nav2.md.
global_costmap:
  global_costmap:
    ros__parameters:
      filters: [radiation_filter, radiation_speed_filter]
      radiation_speed_filter:
        plugin: nav2_costmap_2d::SpeedFilter
        filter_info_topic: /radiation/speed_filter_info
        speed_limit_topic: /speed_limit  # where the controller server listens
