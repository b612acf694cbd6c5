# Parameters of the radiation_layer node, at their defaults. See docs/reference/layer.md.
/**/radiation_layer:
  ros__parameters:
    # A real detector: "geiger field=data unit=cpm frame=base_link duration=1s"
    readings: [radiation/gamma]
    odometry: [odom]
    silence_timeout: 5.0     # s
    responses: [""]          # such as "geiger dead_time=190us paralysable=false efficiency=0.25"
    overload_rate: auto      # or about half the highest rate that the detector can show
    corrected_path: ""       # a nav_msgs/Path of the robot's past poses, after loop closures
    pose_graph: slam_toolbox/graph_visualization

    estimator: sources       # or interpolation, or gaussian_process: see docs/reference/prediction.md
    source_height: auto      # for sources; or their z, such as 0.1 m
    detect_changes: auto     # on, but for interpolation; or always, or never

    weighting: gaussian      # or inverse_distance
    radius: 0.5              # m; more than the robot covers between two readings
    footprint: "[]"          # a polygon around the detector, in place of the radius
    scale: 0.15              # m; for gaussian
    power: 2.0               # for inverse_distance
    half_life: 0.0           # s; 0 forgets nothing. For interpolation

    lower_threshold: 10 cps  # no cost up to here
    upper_threshold: 50 cps  # the highest cost from here on
    cost_curve: linear       # or logarithmic, or proportional, which steers best
    ceiling: auto            # for proportional; 5 times the upper threshold, or a rate
    headroom: 0.0            # for proportional; 3 keeps the ceiling above a robot in a hot zone
    lane: false              # for NavFn: see docs/howto/nav2.md
    lethal: false
    robot_radius: 0.3        # m; for lethal and lane
    robot_frames: [base_link]

    frame: map
    resolution: 0.05         # m; until a map arrives
    keep_unknown: true
    other_masks: [""]
    merge: maximum           # or addition, or overwrite
    publish_period: 0.2      # s

    speed_mask: false        # see docs/howto/precautions.md
    unsurveyed_speed: 30.0   # percent of full speed

    autosave_file: auto      # a file's name resumes that file; none saves nothing
    save_file: ""
    load_file: ""
