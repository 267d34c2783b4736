import math

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion
from hypothesis import given, settings
from hypothesis import strategies as st
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.ros import conversions

PLAN = OccupancyMap(np.array([[0, 100, -1], [0, 0, 50]], np.int8), 0.05, Pose(-1, 2, 1.56))


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e3, 1e3), st.floats(-1e3, 1e3), st.floats(-3.14, 3.14))
def test_a_pose_survives_the_round_trip(x, y, yaw):
    pose = Pose(x, y, yaw)
    assert conversions.pose_from_ros(conversions.pose_to_ros(pose)) == pytest.approx(pose)


@pytest.mark.parametrize(
    ("xyzw", "yaw"),
    [
        ((0, 0, 1, 1), math.pi / 2),  # not normalised
        ((0, 0, -1, -1), math.pi / 2),
        ((0, 0, 0, 0), 0),  # left blank
        ((1, 1, 0, 0), math.pi / 2),  # upside down
        ((0, 0, 1, math.inf), math.nan),
    ],
)
def test_the_yaw_of_a_quaternion(xyzw, yaw):
    quaternion = Quaternion(**dict(zip("xyzw", map(float, xyzw), strict=True)))
    assert conversions.yaw_from_ros(quaternion) == pytest.approx(yaw, nan_ok=True)


def test_nanoseconds_carry_into_seconds():
    stamp = conversions.time_to_ros(1.9999999999)
    assert (stamp.sec, stamp.nanosec) == (2, 0)
    assert conversions.time_from_ros(conversions.time_to_ros(12.05)) == pytest.approx(12.05)


def test_only_an_unstamped_reading_takes_the_present_time():
    header = Header(stamp=conversions.time_to_ros(3.0))
    assert conversions.odometry_from_ros(Odometry(header=header), 7.0).stamp == 3.0
    assert conversions.odometry_from_ros(Odometry(), 7.0).stamp == 7.0
    assert conversions.scan_from_ros(LaserScan(header=header), 7.0, Pose()).stamp == 3.0
    assert conversions.scan_from_ros(LaserScan(), 7.0, Pose()).stamp == 7.0


def test_a_lidar_that_hangs_upside_down_sweeps_the_other_way():
    message = LaserScan(angle_min=-1.0, angle_increment=0.5, ranges=[0.0, 2.0, math.inf])
    scan = conversions.scan_from_ros(message, 1.0, Pose(), upside_down=True)
    assert (scan.angle_min, scan.angle_increment) == (1.0, -0.5)
    assert scan.ranges.tolist() == [0.0, 2.0, math.inf]


def test_a_map_is_sent_row_by_row_and_comes_back_the_same():
    message = conversions.map_to_ros(PLAN, Header())
    assert (message.info.width, list(message.data)) == (3, [0, 100, -1, 0, 0, 50])
    message.info.resolution = float(np.float32(0.05))  # as it comes off the wire
    back = conversions.map_from_ros(message)
    assert back.pixels.tolist() == PLAN.pixels.tolist()
    assert (back.resolution, back.origin) == (0.05, pytest.approx(PLAN.origin))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda info: setattr(info, "height", 3), "6 pixels, not 3x3"),
        (lambda info: setattr(info, "resolution", -0.05), "resolution"),
        (lambda info: setattr(info, "resolution", math.nan), "resolution"),
        (lambda info: setattr(info.origin.position, "x", math.nan), "origin"),
        (lambda info: setattr(info.origin.position, "x", -1e30), "origin"),
    ],
)
def test_a_malformed_map_is_refused(spoil, cause):
    message = conversions.map_to_ros(PLAN, Header())
    spoil(message.info)
    with pytest.raises(ValueError, match=cause):
        conversions.map_from_ros(message)


def test_an_empty_map_is_refused():
    with pytest.raises(ValueError, match="empty"):
        conversions.map_from_ros(OccupancyGrid())
