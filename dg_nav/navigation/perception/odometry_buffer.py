"""Recent odometry, for interpolation at the times of a scan's beams."""

from __future__ import annotations

import bisect
import math
from collections import deque

import numpy as np

from dg_nav.checks import FARTHEST
from dg_nav.navigation.geometry import Pose, wrap
from dg_nav.navigation.types import Odometry

JUMP_DISTANCE = 0.15  # metres of instantaneous change that cannot be motion
_MAX_SPEED = 3.0  # m/s; a faster change of position is a reset
_MIN_MOTION = 0.02  # metres; a smaller change may be the noise of a stationary robot
_HISTORY_DURATION = 1.5  # seconds
_MAX_HISTORY_LENGTH = 400
_MAX_REORDERING = 0.3  # seconds; a reading that is older still means that the clock was set back
_MIN_VELOCITY_SPAN = 0.04  # seconds
_MAX_EXTRAPOLATION = 0.1  # seconds past the newest reading


def is_valid_pose(pose: Pose) -> bool:
    """Return False if a coordinate is NaN or too large to be a measurement."""
    return abs(pose.x) <= FARTHEST and abs(pose.y) <= FARTHEST and abs(pose.yaw) <= FARTHEST


class OdometryBuffer:
    """Validates and stores odometry.

    Attributes:
        pose: the newest valid pose in the odom frame.
        stamp: its time, on the base's clock.
        receive_time, motion_time: when the last valid reading came, and the position last changed.
        motion, elapsed: the displacement in this cycle, in the base frame, and its seconds.
        is_discontinuous: whether the pose or the stamp jumped in this cycle.
        reset: how the odom frame moved in this cycle, if odometry was reset.
    """

    def __init__(self) -> None:
        self.pose: Pose | None = None
        self.stamp = math.nan
        self.receive_time = self.motion_time = -math.inf
        self.motion, self.elapsed = Pose(), 0.0
        self.is_discontinuous = False
        self.reset: Pose | None = None
        self._stamps: deque[float] = deque(maxlen=_MAX_HISTORY_LENGTH)
        self._poses: deque[tuple[complex, float]] = deque(maxlen=_MAX_HISTORY_LENGTH)
        self._rest_pose = Pose()

    def add_readings(self, now: float, readings: list[Odometry]) -> None:
        """Append one control cycle's readings, oldest first."""
        self.is_discontinuous, self.reset = False, None
        previous_pose, previous_stamp = self.pose, self.stamp
        for reading in readings:
            if is_valid_pose(reading.pose):
                self._append_reading(now, reading)
        self.motion, self.elapsed = Pose(), 0.0
        if previous_pose and self.pose and not self.is_discontinuous:
            self.motion = previous_pose.inverse().compose(self.pose)
            self.elapsed = self.stamp - previous_stamp

    def interpolate_poses(self, stamps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the complex positions and the unwrapped yaws at `stamps`, in the same shape."""
        times, (positions, yaws) = list(self._stamps), map(list, zip(*self._poses, strict=True))
        if (index := bisect.bisect(times, times[-1] - _MIN_VELOCITY_SPAN) - 1) >= 0:
            ratio = _MAX_EXTRAPOLATION / (times[-1] - times[index])
            for values in (times, positions, yaws):
                values.append(values[-1] + ratio * (values[-1] - values[index]))
        return np.interp(stamps, times, positions), np.interp(stamps, times, yaws)

    def _append_reading(self, now: float, reading: Odometry) -> None:
        pose, yaw = reading.pose, reading.pose.yaw
        if self.pose is not None:
            elapsed = reading.stamp - self.stamp
            if -_MAX_REORDERING < elapsed < 0 or (elapsed == 0 and pose == self.pose):
                return  # out of order, or repeated by a frozen driver
            is_reset = self.pose.distance_to(pose) > JUMP_DISTANCE + _MAX_SPEED * max(elapsed, 0)
            if is_reset:
                self.reset = pose.compose(self.pose.inverse())
            yaw = self._poses[-1][1] + wrap(pose.yaw - self.pose.yaw)
            if is_reset or elapsed < 0:
                self.is_discontinuous = True
                self._stamps.clear()
                self._poses.clear()
        self._stamps.append(reading.stamp)
        self._poses.append((complex(pose.x, pose.y), yaw))
        while self._stamps[0] < reading.stamp - _HISTORY_DURATION:
            self._stamps.popleft()
            self._poses.popleft()
        self.pose, self.stamp, self.receive_time = pose, reading.stamp, now
        if pose.distance_to(self._rest_pose) > _MIN_MOTION:
            self._rest_pose, self.motion_time = pose, now
