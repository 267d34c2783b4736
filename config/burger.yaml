# TurtleBot 3 Burger.
/**/dg_nav:
  ros__parameters:
    robot: burger
    robot_radius: 0.105
    wheel_separation: 0.16
    max_speed: 0.21  # the firmware clamps above this
    max_turn_rate: 2.6
    max_acceleration: 1.0
    max_turn_acceleration: 3.2
    lidar_pose: [-0.032, 0.0, 0.0]
    cmd_vel_type: auto  # Twist on Humble, TwistStamped since
    # `percentage` is 0 at 10.5 V and 100 at 12.3 V. The motors cut out at 11.0 V; full is 12.6 V.
    battery_empty: 28.0
    battery_full: 117.0
    auto_resume: false  # it is charged by hand
