"""Backs away from a hazard, or from an obstacle that the lidar does not show."""

from __future__ import annotations

import numpy as np

from dg_nav.navigation.body import Body
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import Pose, Velocity, wrap
from dg_nav.navigation.mapping.obstacle_layer import Mark, ObstacleLayer
from dg_nav.navigation.types import Hazard, HazardKind

_DISTANCE, _SPEED = 0.1, 0.08  # metres and m/s; a Create 3 reverses only over ground just covered
_MAX_ATTEMPTS = 4
_BLOCKED_TIMEOUT = 2.0  # seconds for which the collision monitor allows no speed
_MIN_SPEED = 0.01  # m/s; some drivers truncate anything slower to 0
_STALL_COMMANDED, _STALL_TRAVELLED = 0.6, 0.02  # metres; even a very slow surface allows more
_PROBE_TURN_RATE, _PROBE_ANGLE = 0.4, 0.25  # rad/s and radians


class BackUpRecovery:
    """Marks the cause of a hazard or stall as an obstacle, and reverses a short distance.

    A stall is either an obstacle or a base that ignores commands, as under a twist_mux lock. The
    robot adds a turn to its command: only in the first case does it rotate without advancing.
    """

    def __init__(self, body: Body) -> None:
        self._radius = body.radius
        self._stall_pose = Pose()
        self._probe_yaw: float | None = None
        self.reset_state()

    @property
    def failure(self) -> str | None:
        is_stuck = self._attempt_count > _MAX_ATTEMPTS
        return "the robot is stuck: backing away does not free it" if is_stuck else None

    @property
    def is_reversing(self) -> bool:
        return self._time_left > 0

    @property
    def is_probing(self) -> bool:
        return self._probe_yaw is not None

    def reset_state(self) -> None:
        self._time_left = self._commanded_distance = self._blocked_time = 0.0
        self._attempt_count = 0  # since the robot last advanced
        self._probe_yaw = None

    def override_velocity(self, target: Velocity) -> Velocity:
        """Return the velocity that replaces the path follower's `target`."""
        if self.is_reversing:
            return Velocity(-_SPEED)
        is_probing = self.is_probing and target.linear > 0
        return target._replace(angular=_PROBE_TURN_RATE) if is_probing else target

    def handle_hazard(
        self, now: float, hazard: Hazard, pose: Pose, obstacles: ObstacleLayer
    ) -> None:
        """Mark a line across the hazard's bearing, since its exact position is unknown."""
        if self.is_reversing:
            return
        is_cliff = hazard.kind is HazardKind.CLIFF
        across = np.arange(-0.2, 0.21, 0.04) if is_cliff else np.arange(-0.08, 0.09, 0.04)
        line = np.c_[np.full(len(across), self._radius + 0.01), across]
        points = pose.compose(Pose(yaw=hazard.bearing)).transform(line)
        obstacles.add_marks(now, points, Mark.CLIFF if is_cliff else Mark.BUMP)
        self._start_reversing()

    def record_cycle(
        self,
        state: RobotState,
        target_speed: float,
        speed: float,
        is_enclosed: bool,
        obstacles: ObstacleLayer,
    ) -> None:
        """Record one cycle, in which the collision monitor reduced `target_speed` to `speed`.

        `is_enclosed` says that the robot has no path, and too little clearance where it stands.
        """
        self._time_left -= state.dt
        is_blocked = target_speed > _MIN_SPEED > speed or (is_enclosed and not self.is_reversing)
        self._blocked_time = self._blocked_time + state.dt if is_blocked else 0.0
        self._commanded_distance += max(speed, 0) * state.dt
        if state.odom.distance_to(self._stall_pose) > _STALL_TRAVELLED:
            self._stall_pose, self._commanded_distance, self._probe_yaw = state.odom, 0.0, None
            self._attempt_count *= speed <= 0
        if self._probe_yaw is not None:
            if abs(turn := wrap(self._probe_yaw - state.odom.yaw)) > _PROBE_ANGLE:
                self.handle_hazard(state.now, Hazard(HazardKind.BUMP, turn), state.pose, obstacles)
        elif self._commanded_distance > _STALL_COMMANDED:
            self._probe_yaw = state.odom.yaw
        if self._blocked_time > _BLOCKED_TIMEOUT:
            self._start_reversing()

    def _start_reversing(self) -> None:
        self._time_left, self._attempt_count = _DISTANCE / _SPEED, self._attempt_count + 1
        self._commanded_distance, self._blocked_time, self._probe_yaw = 0.0, 0.0, None
