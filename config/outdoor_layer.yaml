# The layer in the demo, in the world outdoor. Other parameters keep their defaults: see layer.yaml.
/**/radiation_layer:
  ros__parameters:
    lower_threshold: 1 µSv/h
    upper_threshold: 10 µSv/h
    cost_curve: proportional
    headroom: 3.0
