# TurtleBot 4, Standard and Lite.
/**/dg_nav:
  ros__parameters:
    robot: turtlebot4
    robot_radius: 0.175
    wheel_separation: 0.233
    max_speed: 0.306  # the limit while the base's own safety features are on
    max_turn_rate: 1.9
    max_acceleration: 0.9
    max_turn_acceleration: 3.2
    lidar_pose: [-0.04, 0.0, 1.5708]  # the Standard's; TF gives the Lite's
    cmd_vel_type: auto  # Twist on Humble, TwistStamped since
    use_hazards: true  # on Jazzy the robot needs turtlebot4_republisher.yaml for these
    dock_actions: true
    battery_empty: 0.12  # off the dock, it powers down here
    battery_full: 1.0
    auto_resume: true
