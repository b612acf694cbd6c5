# The layer in the demo, in the world drum_store. Other parameters keep their defaults: see layer.yaml.
/**/radiation_layer:
  ros__parameters:
    lower_threshold: 2 µSv/h
    upper_threshold: 50 µSv/h
    cost_curve: proportional
    headroom: 3.0
