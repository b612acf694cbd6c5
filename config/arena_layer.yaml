# The layer in the demo, in the world arena. Other parameters keep their defaults: see layer.yaml.
/**/radiation_layer:
  ros__parameters:
    lower_threshold: 5 µSv/h
    upper_threshold: 100 µSv/h
    cost_curve: proportional
    headroom: 3.0
