"""Stands in for ros_gz_bridge where that is not installed: `python relay.py config/bridge.yaml`.

It converts the fields that dg_nav reads. Gazebo's Python bindings are looked for under
DG_NAV_GAZEBO_PREFIX first.
"""

import array
import importlib
import os
import pkgutil
import sys
from pathlib import Path

import yaml
from rclpy.node import Node

from dg_nav.ros.running import run_node

MODULES = {"LaserScan": "laserscan", "BatteryState": "battery_state"}  # else the name in lower case


def copy(source, target, names):
    for name in names:
        setattr(target, name, getattr(source, name))


def copy_twist(source, target):
    copy(source.linear, target.linear, "xyz")
    copy(source.angular, target.angular, "xyz")


def copy_data(source, target):
    target.data = source.data


def copy_header(gz, ros):
    """Returns the header's named values, such as frames."""
    ros.header.stamp.sec, ros.header.stamp.nanosec = gz.header.stamp.sec, gz.header.stamp.nsec
    values = {pair.key: pair.value[0] for pair in gz.header.data}
    ros.header.frame_id = values.get("frame_id", "")
    return values


def copy_odometry(gz, ros):
    ros.child_frame_id = copy_header(gz, ros)["child_frame_id"]
    copy(gz.pose.position, ros.pose.pose.position, "xyz")
    copy(gz.pose.orientation, ros.pose.pose.orientation, "xyzw")
    copy_twist(gz.twist, ros.twist.twist)


def copy_scan(gz, ros):
    copy_header(gz, ros)
    copy(gz, ros, ["angle_min", "angle_max", "range_min", "range_max"])
    ros.angle_increment = gz.angle_step
    ros.ranges = array.array("f", gz.ranges)


def copy_battery(gz, ros):
    copy_header(gz, ros)
    copy(gz, ros, ["voltage", "current", "charge", "capacity", "percentage"])


CONVERTERS = {
    ("GZ_TO_ROS", "gz.msgs.Odometry", "nav_msgs/msg/Odometry"): copy_odometry,
    ("GZ_TO_ROS", "gz.msgs.LaserScan", "sensor_msgs/msg/LaserScan"): copy_scan,
    ("GZ_TO_ROS", "gz.msgs.BatteryState", "sensor_msgs/msg/BatteryState"): copy_battery,
    ("ROS_TO_GZ", "gz.msgs.Twist", "geometry_msgs/msg/Twist"): copy_twist,
    ("ROS_TO_GZ", "gz.msgs.Double", "std_msgs/msg/Float64"): copy_data,
    ("ROS_TO_GZ", "gz.msgs.Boolean", "std_msgs/msg/Bool"): copy_data,
}


class Relay(Node):
    def __init__(self):
        super().__init__("relay")
        self._gazebo = importlib.import_module("gz.transport14").Node()
        self._entries = yaml.safe_load(Path(sys.argv[1]).read_text())
        for entry in self._entries:
            self._carry(**entry)

    def on_exit(self):
        for entry in self._entries:
            self._gazebo.unsubscribe(entry["gz_topic_name"])

    def _carry(
        self, ros_topic_name, gz_topic_name, ros_type_name, gz_type_name, direction, frame_id=None
    ):
        convert = CONVERTERS[direction, gz_type_name, ros_type_name]
        name = gz_type_name.removeprefix("gz.msgs.")
        module = importlib.import_module(f"gz.msgs11.{MODULES.get(name, name.lower())}_pb2")
        gz_type = getattr(module, name)
        ros_type = pkgutil.resolve_name(ros_type_name.replace("/", "."))

        def forward(target_type, publisher):
            def callback(source):
                target = target_type()
                convert(source, target)
                if frame_id:
                    target.header.frame_id = frame_id
                publisher.publish(target)

            return callback

        if direction == "GZ_TO_ROS":
            publisher = self.create_publisher(ros_type, ros_topic_name, 10)
            self._gazebo.subscribe(gz_type, gz_topic_name, forward(ros_type, publisher))
        else:
            publisher = self._gazebo.advertise(gz_topic_name, gz_type)
            self.create_subscription(ros_type, ros_topic_name, forward(gz_type, publisher), 10)


if __name__ == "__main__":
    if prefix := os.environ.get("DG_NAV_GAZEBO_PREFIX"):
        sys.path.append(f"{prefix}/lib/python3.{sys.version_info.minor}/site-packages")
    run_node(Relay)
