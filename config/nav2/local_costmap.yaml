# Optional: shows the radiation to Nav2's controller too. A controller that slows down in high
# cost then takes more dose, so read docs/howto/nav2.md first.
local_costmap:
  local_costmap:
    ros__parameters:
      filters: [radiation_filter]  # list your own filters here too
      radiation_filter:
        plugin: nav2_costmap_2d::KeepoutFilter
        filter_info_topic: /radiation/filter_info
