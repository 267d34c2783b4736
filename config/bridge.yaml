# Topics for ros_gz_bridge. The Gazebo names are set in dg_nav/sim/sdf.py.

# To the navigator. The pose in `odom` is the true one, so it shows every push.
- ros_topic_name: odom
  gz_topic_name: /dg_nav/odom
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS

- ros_topic_name: scan
  gz_topic_name: /dg_nav/scan
  ros_type_name: sensor_msgs/msg/LaserScan
  gz_type_name: gz.msgs.LaserScan
  direction: GZ_TO_ROS
  frame_id: base_scan  # SDF has no element for this that every Gazebo release accepts

# Between Gazebo and dg_nav.ros.sim.gazebo, which offers cmd_vel, battery_state and /clock.
- ros_topic_name: gazebo/battery
  gz_topic_name: /model/robot/battery/battery/state
  ros_type_name: sensor_msgs/msg/BatteryState
  gz_type_name: gz.msgs.BatteryState
  direction: GZ_TO_ROS

- ros_topic_name: gazebo/wheels
  gz_topic_name: /dg_nav/wheels
  ros_type_name: geometry_msgs/msg/Twist
  gz_type_name: gz.msgs.Twist
  direction: ROS_TO_GZ

- ros_topic_name: gazebo/carpet_x
  gz_topic_name: /dg_nav/carpet_x
  ros_type_name: std_msgs/msg/Float64
  gz_type_name: gz.msgs.Double
  direction: ROS_TO_GZ

- ros_topic_name: gazebo/carpet_y
  gz_topic_name: /dg_nav/carpet_y
  ros_type_name: std_msgs/msg/Float64
  gz_type_name: gz.msgs.Double
  direction: ROS_TO_GZ

- ros_topic_name: gazebo/doors
  gz_topic_name: /dg_nav/doors
  ros_type_name: std_msgs/msg/Float64
  gz_type_name: gz.msgs.Double
  direction: ROS_TO_GZ

- ros_topic_name: gazebo/start_charging
  gz_topic_name: /model/robot/battery/battery/recharge/start
  ros_type_name: std_msgs/msg/Bool
  gz_type_name: gz.msgs.Boolean
  direction: ROS_TO_GZ

- ros_topic_name: gazebo/stop_charging
  gz_topic_name: /model/robot/battery/battery/recharge/stop
  ros_type_name: std_msgs/msg/Bool
  gz_type_name: gz.msgs.Boolean
  direction: ROS_TO_GZ
