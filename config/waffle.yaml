# TurtleBot 3 Waffle and Waffle Pi.
/**/dg_nav:
  ros__parameters:
    robot: waffle
    robot_radius: 0.22
    wheel_separation: 0.287
    max_speed: 0.26
    max_turn_rate: 1.82
    max_acceleration: 1.0
    max_turn_acceleration: 3.2
    lidar_pose: [-0.064, 0.0, 0.0]
    cmd_vel_type: auto  # Twist on Humble, TwistStamped since
    battery_empty: 28.0  # the scale is explained in burger.yaml
    battery_full: 117.0
    auto_resume: false  # it is charged by hand
