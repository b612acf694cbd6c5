# The layer in the demo. The thresholds are 4% and 20% of the bare source's rate at 1 m, as in
# West et al. (2022). The other parameters keep their defaults: see layer.yaml.
/**/radiation_layer:
  ros__parameters:
    lower_threshold: 1 µSv/h
    upper_threshold: 5 µSv/h
    cost_curve: proportional
    headroom: 3.0
