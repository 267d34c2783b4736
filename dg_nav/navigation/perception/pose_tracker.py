"""The robot's pose in the navigator's frame."""

from __future__ import annotations

import math

from dg_nav.navigation.geometry import Pose, wrap
from dg_nav.navigation.perception.odometry_buffer import (
    JUMP_DISTANCE,
    OdometryBuffer,
    is_valid_pose,
)
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.types import Odometry

_JUMP_ANGLE = 0.15  # radians


class PoseTracker:
    """Composes odometry with the transform from the odom frame to the navigator's frame.

    That frame is the map's from the first localization on, and odom until then.

    Attributes:
        localization: the localizer's transform; None until the required first one.
        from_odom: the transform in use, which scan matching may have refined.
        jumped: whether the pose changed discontinuously in this cycle.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.odometry = OdometryBuffer()
        self.in_map_frame = settings.needs_localization
        self.localization = self.from_odom = None if self.in_map_frame else Pose()
        self.jumped = False
        self._localization_time = -math.inf

    @property
    def odom(self) -> Pose | None:
        return self.odometry.pose

    @property
    def pose(self) -> Pose | None:
        return self.from_odom and self.odom and self.from_odom.compose(self.odom)

    def record_inputs(
        self, now: float, readings: list[Odometry], localization: Pose | None
    ) -> None:
        """Record one control cycle's odometry and localization. `set_transform` must follow."""
        self.odometry.add_readings(now, readings)
        self.jumped = self.odometry.is_discontinuous
        if localization is not None and is_valid_pose(localization):
            self.in_map_frame, self.localization, self._localization_time = True, localization, now

    def set_transform(self, from_odom: Pose | None) -> None:
        """Use `from_odom` from now on, and set `jumped` if that moves the pose far."""
        if from_odom is self.from_odom:
            return
        before, self.from_odom = self.pose, from_odom
        if before and (after := self.pose):
            self.jumped |= before.distance_to(after) > JUMP_DISTANCE
            self.jumped |= abs(wrap(after.yaw - before.yaw)) > _JUMP_ANGLE

    def get_odometry_fault(self, now: float) -> str | None:
        if self.odom is None:
            return "no odometry yet: start the robot's base, or remap odom"
        is_stale = now - self.odometry.receive_time > self._settings.odom_timeout
        return "odometry is stale" if is_stale else None

    def get_localization_fault(self, now: float) -> str | None:
        if self.from_odom is None:
            return "waiting for an initial pose: give one with RViz's 2D Pose Estimate"
        is_stale = now - self._localization_time > self._settings.localization_timeout
        if self.in_map_frame and is_stale:
            return "localization is lost: nothing publishes the transform from map to odom"
        return None
