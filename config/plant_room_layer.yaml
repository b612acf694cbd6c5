# The layer in the demo, in the world plant_room. Other parameters keep their defaults: see layer.yaml.
/**/radiation_layer:
  ros__parameters:
    lower_threshold: 50 cps
    upper_threshold: 1000 cps
    cost_curve: proportional
    headroom: 3.0
