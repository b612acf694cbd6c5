# The settings to start from, for a robot that steers by the layer. layer.yaml has all the others.
/**/radiation_layer:
  ros__parameters:
    readings: [radiation/gamma]
    cost_curve: proportional  # so that the cheapest path is that of the least dose
    lower_threshold: 10 cps   # Both are of your detector's kind: count rates or dose rates.
    upper_threshold: 50 cps   # the rate that you call hot
    headroom: 3.0             # so that a robot in a hot zone still sees where it is hotter
    lane: false               # true with NavFn, the stock planner
