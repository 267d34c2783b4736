"""The node on the recording of a real TurtleBot 3 Burger."""

import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import BatteryState, LaserScan
from support.processes import start_module

from dg_nav.navigation.insight.footing import Footing
from dg_nav.navigation.interface import Inputs, State
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.perception import deskewer
from dg_nav.navigation.profiles import profile_settings
from dg_nav.navigation.settings import PERIOD
from dg_nav.navigation.storage.memory import load_memory
from dg_nav.ros import conversions

MESSAGE_TYPES = {
    "/odom": Odometry,
    "/scan": LaserScan,
    "/battery_state": BatteryState,
    "/cmd_vel": TwistStamped,
}
PLAYBACK_RATE = 12


@pytest.fixture(scope="module")
def recording(test_data):
    """The seconds since the start, the topic and the message of each record."""
    with Reader(test_data / "recordings/tb3_burger") as reader:
        return [
            ((nanoseconds - reader.start_time) / 1e9, topic, deserialize_message(bytes(data), kind))
            for connection, nanoseconds, data in reader.messages()
            if (kind := MESSAGE_TYPES.get(topic := connection.topic))
        ]


def test_observing_node_reports_no_sensor_fault_and_no_slow_cell(ros, recording, tmp_path):
    file, diagnostics = tmp_path / "memory.dgnav", []
    parameters = {"mode": "observe", "memory_file": file, "battery_full": 117.0}
    ros.node.create_subscription(DiagnosticArray, "/diagnostics", diagnostics.append, 1000)
    publishers = {
        topic: ros.node.create_publisher(kind, topic, 1000) for topic, kind in MESSAGE_TYPES.items()
    }
    with start_module("dg_nav.ros.navigator", parameters=parameters) as process:
        ros.spin_until(lambda: all(p.get_subscription_count() for p in publishers.values()), 90)
        ros.spin_until(lambda: diagnostics)
        start_time = time.monotonic()
        for seconds, topic, message in recording:
            time.sleep(max(start_time + seconds / PLAYBACK_RATE - time.monotonic(), 0))
            publishers[topic].publish(message)
        ros.spin_until(lambda: diagnostics[-1].status[1].message == "odometry is stale", 60)
        assert process.stop() == 0

    sensors = [
        [status for status in each.status if status.name.endswith(("odometry", "scan", "battery"))]
        for each in diagnostics
    ]
    is_healthy = [all(status.level == DiagnosticStatus.OK for status in each) for each in sensors]
    healthy = np.flatnonzero(is_healthy)
    assert len(healthy) >= 105  # one message per second of the recording
    assert (np.diff(healthy) == 1).all()
    statistics = Footing(load_memory(file).experience.outcomes())
    assert len(statistics.places) >= 30
    assert not (statistics.slow | statistics.unreliable).any()
    assert statistics.pace.max() < 1.4


def test_navigator_never_faults_and_finds_the_drivers_scan_timing(recording, monkeypatch):
    monkeypatch.setattr(deskewer, "_MIN_TEST_TURN_RATE", 0.25)  # the recorded turns are all slow
    navigator, inputs, reasons = Navigator(profile_settings("burger")), Inputs(), []
    for seconds, topic, message in recording:
        while seconds > len(reasons) * PERIOD:
            status = navigator.step(len(reasons) * PERIOD, inputs).status
            assert status.state is State.IDLE
            inputs = Inputs()
            reasons.append(status.reason)
        if topic == "/odom":
            inputs.odometry.append(conversions.odometry_from_ros(message, 0.0))
        elif topic == "/scan":
            inputs.scan = conversions.scan_from_ros(message, 0.0, navigator.settings.body.lidar)
        elif topic == "/battery_state":
            inputs.battery = conversions.battery_from_ros(message)
    assert set(reasons[20:]) == {""}
    offset, order = navigator.perception.deskewer.timing
    assert (offset, order) == (pytest.approx(-0.05, abs=0.03), -1)
