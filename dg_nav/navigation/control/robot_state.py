"""The controller's inputs in one cycle."""

from __future__ import annotations

from typing import NamedTuple

from dg_nav.navigation.geometry import Pose, Velocity


class RobotState(NamedTuple):
    now: float
    dt: float
    pose: Pose
    odom: Pose
    command: Velocity  # the previous cycle's
    stationary_time: float  # seconds since the position last changed
    cell: int | None
    latency: float = 0.0  # seconds from a command until odometry shows its effect
    pending_distance: float = 0.0  # metres commanded within `latency`
    pending_turn: float = 0.0  # radians commanded within `latency`

    @property
    def steering_pose(self) -> Pose:
        """The pose, with the heading that the commands in flight will give it."""
        return Pose(self.pose.x, self.pose.y, self.pose.yaw + self.pending_turn)
