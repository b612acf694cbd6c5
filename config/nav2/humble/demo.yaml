# For Humble, after ../demo.yaml. It names these plugins with a slash, and has no local_frame.
# Its navigator always loads the stock tree for several poses, which needs the spin.
behavior_server:
  ros__parameters:
    global_frame: map
    behavior_plugins: [backup, spin, wait]
    backup:
      plugin: nav2_behaviors/BackUp
    spin:
      plugin: nav2_behaviors/Spin
    wait:
      plugin: nav2_behaviors/Wait
