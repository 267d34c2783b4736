# For the TurtleBot 4's own computer, on Jazzy: what its republisher relays from the Create 3.
# The stock list leaves out hazard_detection. docs/deployment.md says how to install this one.
/**/create3_repub:
  ros__parameters:
    robot_publishers: [
      hazard_detection, irobot_create_msgs/msg/HazardDetectionVector,
      odom, nav_msgs/msg/Odometry,
      battery_state, sensor_msgs/msg/BatteryState,
      dock_status, irobot_create_msgs/msg/DockStatus,
      tf, tf2_msgs/msg/TFMessage,
      tf_static, tf2_msgs/msg/TFMessage,
      # Not used by dg_nav, but relayed by the stock list.
      imu, sensor_msgs/msg/Imu,
      interface_buttons, irobot_create_msgs/msg/InterfaceButtons,
      wheel_status, irobot_create_msgs/msg/WheelStatus
    ]
    robot_subscriptions: [
      cmd_vel, geometry_msgs/msg/Twist,
      cmd_vel_stamped, geometry_msgs/msg/TwistStamped,
      cmd_audio, irobot_create_msgs/msg/AudioNoteVector,
      cmd_lightring, irobot_create_msgs/msg/LightringLeds
    ]
    robot_services: [
      e_stop, irobot_create_msgs/srv/EStop,
      reset_pose, irobot_create_msgs/srv/ResetPose,
      robot_power, irobot_create_msgs/srv/RobotPower
    ]
    robot_actions: [
      dock, irobot_create_msgs/action/Dock,
      undock, irobot_create_msgs/action/Undock,
      # Not used by dg_nav, but relayed by the stock list.
      audio_note_sequence, irobot_create_msgs/action/AudioNoteSequence,
      drive_arc, irobot_create_msgs/action/DriveArc,
      drive_distance, irobot_create_msgs/action/DriveDistance,
      led_animation, irobot_create_msgs/action/LedAnimation,
      navigate_to_position, irobot_create_msgs/action/NavigateToPosition,
      rotate_angle, irobot_create_msgs/action/RotateAngle,
      wall_follow, irobot_create_msgs/action/WallFollow
    ]
