# Parameters of the radiation_layer node, at their defaults. See docs/layer.md.
/**/radiation_layer:
  ros__parameters:
    readings: [radiation/gamma]
    lower_threshold: 10 cps  # no cost up to here
    upper_threshold: 50 cps  # the highest cost from here on
    radius: 0.5              # m; more than the robot covers between two readings
    scale: 0.15              # m
    frame: map
    resolution: 0.05         # m; until a map arrives
    keep_unknown: true
    publish_period: 0.2      # s
