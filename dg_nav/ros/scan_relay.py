"""Republishes the scan with reliable QoS for AMCL: `python -m dg_nav.ros.scan_relay`.

Kilted's AMCL requests sensor-data QoS, but message_filters keeps only its history and depth. The
subscription is then reliable, accepts no QoS override, and matches no best-effort lidar driver.
"""

from __future__ import annotations

from typing import Any

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from dg_nav.ros.running import run_node
from dg_nav.ros.topics import RELIABLE_SCAN


class ScanRelay(Node):
    """A best-effort subscription matches any driver, and a reliable publisher any AMCL."""

    def __init__(self) -> None:
        super().__init__("dg_nav_scan_relay")
        scan_topic: Any = self.declare_parameter("scan_topic", "scan").value
        publisher = self.create_publisher(LaserScan, RELIABLE_SCAN, qos_profile_sensor_data.depth)
        self.create_subscription(
            LaserScan,
            scan_topic,
            lambda serialized: publisher.publish(serialized),
            qos_profile_sensor_data,
            raw=True,
        )


def main() -> None:
    run_node(ScanRelay)


if __name__ == "__main__":
    main()
