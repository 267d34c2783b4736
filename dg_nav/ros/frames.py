"""Which frame the navigator works in, and the transforms into it."""

from __future__ import annotations

import math
import time

from geometry_msgs.msg import PoseStamped, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from dg_nav.navigation import types
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Goal
from dg_nav.navigation.settings import Settings
from dg_nav.ros.conversions import pose_from_ros, time_from_ros, transform_from_ros
from dg_nav.ros.mailbox import Mailbox

try:
    import tf2_ros
except ImportError:  # the node then works in the odometry frame
    tf2_ros = None

_IDENTITY, _LATEST = TransformStamped(), Time()
_GONE_AFTER = 1.0  # seconds of silence after which odometry may come in another frame


def queue_depth(settings: Settings) -> int:
    """Messages that may wait for a tick. An observer may have to catch up with a fast bag."""
    return 5000 if settings.mode == "observe" else 100


class Frames:
    """Lookups never wait, since waiting would starve the control timer."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self.map = settings.map_frame.lstrip("/")
        self.odom, self.base = "odom", "base_footprint"  # until odometry names them
        self._in_map_frame = settings.needs_localization
        self._localized_at = math.nan
        self._named_at = -math.inf
        self._tf_odometry_frames: tuple[str, str] | None = None
        self._buffer = None
        self.mailboxes: list[Mailbox] = []
        if tf2_ros is not None:
            self._buffer = tf2_ros.Buffer(node=node)
            self._listener = tf2_ros.TransformListener(
                self._buffer, node, qos=queue_depth(settings)
            )
            self.mailboxes = [Mailbox(self._listener.tf_static_sub), Mailbox(self._listener.tf_sub)]

    @property
    def fixed(self) -> str:
        return self.map if self._in_map_frame else self.odom

    @property
    def remark(self) -> str:
        if self._buffer is None and self.fixed != self.odom:
            return "localization needs tf2_ros: source ROS before starting the navigator"
        return ""

    def header(self) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self.fixed)

    def forget(self) -> None:
        """Time has gone back, and tf2 would refuse every transform as older than those it holds."""
        if self._buffer is not None:
            self._buffer.clear()

    def follow(self, odometry: Odometry) -> bool:
        """Use the names that the base uses, with whatever prefix a namespace gave them.

        False for a message in another frame while the base still speaks: their poses do not mix.
        """
        frame, now = odometry.header.frame_id.lstrip("/"), time.monotonic()
        if frame != self.odom and now - self._named_at < _GONE_AFTER:
            return False
        if frame:
            self.odom, self._named_at = frame, now
        self.base = odometry.child_frame_id.lstrip("/") or self.base
        return True

    def _lookup(self, parent: str, child: str) -> TransformStamped | None:
        child = child.lstrip("/")  # ROS 1's spelling, which tf2 refuses
        if child == parent:
            return _IDENTITY
        if self._buffer is None or not child:
            return None
        try:
            return self._buffer.lookup_transform_core(parent, child, _LATEST)
        except tf2_ros.TransformException:
            return None

    def select_odometry(self, readings: list[types.Odometry]) -> list[types.Odometry]:
        """Return TF's pose of the base in place of the `odom` topic's `readings`, if TF has one.

        A localizer's transform applies to TF's pose, which may be an EKF's. The topic is still
        required, since an EKF keeps publishing after the base has stopped.
        """
        if not readings:
            return readings
        found = self._lookup(self.odom, self.base)
        if found is None or not (stamp := time_from_ros(found.header.stamp)):
            return [] if self._tf_odometry_frames == (self.odom, self.base) else readings
        self._tf_odometry_frames = self.odom, self.base
        return [types.Odometry(stamp, transform_from_ros(found.transform))]

    def localization(self) -> Pose | None:
        """The odometry frame's pose on the map, if a localizer has spoken since the last call."""
        found = self._lookup(self.map, self.odom)
        if found is None:
            return None
        stamp = time_from_ros(found.header.stamp)
        if stamp == self._localized_at and stamp != 0:  # a static transform's is 0, and never ages
            return None
        self._in_map_frame, self._localized_at = True, stamp
        return transform_from_ros(found.transform)

    def lidar(self, frame: str) -> tuple[Pose, bool]:
        """The lidar's pose on the base, and whether it hangs upside down."""
        found = self._lookup(self.base, frame)
        if found is None:
            return self._settings.body.lidar, False
        q = found.transform.rotation
        return transform_from_ros(found.transform), q.x * q.x + q.y * q.y > 0.5

    def pose_of(self, frame: str) -> Pose | None:
        """Where another frame is in the fixed one."""
        found = self._lookup(self.fixed, frame)
        return found and transform_from_ros(found.transform)

    def goal(self, message: PoseStamped, role: str = "goal") -> Goal:
        frame, pose = message.header.frame_id, pose_from_ros(message.pose)
        if not all(map(math.isfinite, (*pose, message.pose.position.z))):
            return Goal(pose, f"the {role} is not finite")
        if (parent := self.pose_of(frame)) is None:
            return Goal(pose, f"the {role}'s frame '{frame}' is unknown: send it in '{self.fixed}'")
        return Goal(parent.compose(pose))
