import pytest
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan
from support.processes import start_module

from dg_nav.ros.topics import RELIABLE_SCAN


@pytest.mark.parametrize("reliability", [ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE])
def test_reliable_subscription_receives_unchanged_scan(ros, reliability):
    scan = LaserScan(angle_increment=0.5, ranges=[1.0, 2.5])
    qos = QoSProfile(depth=1, reliability=reliability)
    publisher = ros.node.create_publisher(LaserScan, "filtered_scan", qos)
    ros.node.create_timer(0.1, lambda: publisher.publish(scan))
    received = ros.record(LaserScan, RELIABLE_SCAN)
    with start_module("dg_nav.ros.scan_relay", parameters={"scan_topic": "filtered_scan"}):
        ros.spin_until(lambda: received)
    assert received[0] == scan
