"""Between ROS messages and the plain types of `dg_nav.navigation`."""

from __future__ import annotations

import array
import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from nav_msgs import msg as nav
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Header

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.map_file import MAX_OFFSET
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.types import Odometry, Scan

REWOUND = 1.0  # seconds; odometry that goes back further is not just out of order


def time_from_ros(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def time_to_ros(seconds: float) -> Time:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def yaw_from_ros(q: geometry.Quaternion) -> float:
    """The heading of a quaternion, which need not be normalised. NaN if it is not finite."""
    if not math.isfinite(q.x + q.y + q.z + q.w):
        return math.nan
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)


def yaw_to_ros(yaw: float) -> geometry.Quaternion:
    return geometry.Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def pose_from_ros(pose: geometry.Pose) -> Pose:
    return Pose(pose.position.x, pose.position.y, yaw_from_ros(pose.orientation))


def pose_to_ros(pose: Pose) -> geometry.Pose:
    position = geometry.Point(x=float(pose.x), y=float(pose.y))
    return geometry.Pose(position=position, orientation=yaw_to_ros(pose.yaw))


def transform_from_ros(transform: geometry.Transform) -> Pose:
    return Pose(transform.translation.x, transform.translation.y, yaw_from_ros(transform.rotation))


def odometry_from_ros(message: nav.Odometry, now: float) -> Odometry:
    """An unstamped message counts as measured `now`."""
    return Odometry(time_from_ros(message.header.stamp) or now, pose_from_ros(message.pose.pose))


def scan_from_ros(message: LaserScan, now: float, mount: Pose, upside_down: bool = False) -> Scan:
    """An unstamped message counts as measured `now`."""
    sense = -1 if upside_down else 1
    return Scan(
        stamp=time_from_ros(message.header.stamp) or now,
        ranges=np.array(message.ranges, dtype=float),
        angle_min=sense * message.angle_min,
        angle_increment=sense * message.angle_increment,
        range_min=message.range_min,
        range_max=message.range_max,
        mount=mount,
        time_increment=message.time_increment,
    )


def battery_from_ros(message: BatteryState) -> float | None:
    """Return `percentage`, or None for the all-zero message of a base that is still starting."""
    is_placeholder = not (message.present or message.percentage or message.voltage)
    return None if is_placeholder else message.percentage


def map_from_ros(
    message: nav.OccupancyGrid, free_up_to: int = OccupancyMap.free_up_to
) -> OccupancyMap:
    info = message.info
    if len(message.data) != info.width * info.height:
        raise ValueError(f"the map has {len(message.data)} pixels, not {info.width}x{info.height}")
    if not message.data:
        raise ValueError("the map is empty")
    resolution = float(f"{info.resolution:.7g}")  # a float32, in which 0.05 is 0.0500000007
    if not 0 < resolution < math.inf:
        raise ValueError(f"the map's resolution must be a positive number, not {resolution:g}")
    origin = pose_from_ros(info.origin)
    if not all(abs(each) <= MAX_OFFSET for each in origin):
        raise ValueError(f"the map's origin must be finite, and within {MAX_OFFSET:g} m")
    pixels = np.array(message.data, dtype=np.int8).reshape(info.height, info.width)
    return OccupancyMap(pixels, resolution, origin, free_up_to)


def map_to_ros(occupancy: OccupancyMap, header: Header) -> nav.OccupancyGrid:
    height, width = occupancy.pixels.shape
    info = nav.MapMetaData(
        resolution=float(occupancy.resolution),
        width=width,
        height=height,
        origin=pose_to_ros(occupancy.origin),
    )
    data = array.array("b", occupancy.pixels.astype(np.int8).tobytes())
    return nav.OccupancyGrid(header=header, info=info, data=data)


def path_to_ros(points: np.ndarray, header: Header) -> nav.Path:
    poses = [geometry.PoseStamped(header=header, pose=pose_to_ros(Pose(x, y))) for x, y in points]
    return nav.Path(header=header, poses=poses)
