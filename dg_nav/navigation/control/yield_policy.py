"""Decides when the robot stops for a moving obstacle, and when it stops waiting for it."""

from __future__ import annotations

import cmath
import math
from enum import Enum, auto

import numpy as np

from dg_nav.navigation.body import Body
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import Pose, to_points
from dg_nav.navigation.mapping.obstacle_layer import Mark, ObstacleLayer
from dg_nav.navigation.perception.dynamic_obstacle_tracker import Track
from dg_nav.navigation.perception.projected_scan import ProjectedScan

_PREDICTION_TIMES = np.linspace(0.0, 2.0, 21)  # seconds
_CLEARANCE = 0.45  # metres from the body to a track, which is on the obstacle's near surface
_VELOCITY_ERROR = 0.2  # fraction of a track's speed
_WALKING_SPEED = 1.5  # m/s assumed for a track whose velocity is not yet known
_DETECTION_TIME = 0.3  # seconds until a new track is confirmed
_HOLD_TIME = 0.3  # seconds after the last conflict
_WAIT_TIMEOUT = 8.0  # seconds of yielding within `_WAIT_RADIUS`, after which it takes a detour
_WAIT_RADIUS = 1.0  # metres
_PERSON_OUTLINE, _MARK_SPACING = 0.2 * 1j ** np.arange(4), 0.1  # metres
_OCCUPIED_DURATION = 600.0  # seconds after a moving obstacle for which more are expected
_CORNER_DISTANCE = 0.55  # metres from the body, ahead and to the side
_CORNER_BRAKING_TIME = 0.21  # seconds


def compute_corner_speed(
    body: Body, state: RobotState, scan: ProjectedScan, last_motion_time: float
) -> float:
    """Return the speed limit for passing the end of a wall after recent traffic; otherwise inf."""
    speed = body.max_acceleration * _CORNER_BRAKING_TIME
    if speed >= body.max_speed or state.now > last_motion_time + _OCCUPIED_DURATION:
        return math.inf
    origin, to_base = complex(state.odom.x, state.odom.y), cmath.rect(1.0, -state.odom.yaw)
    near, far = ((each - origin) * to_base for each in scan.occlusion_edges)
    max_distance = body.radius + _CORNER_DISTANCE
    is_close = (near.real > 0) & (near.real < max_distance) & (abs(near.imag) < max_distance)
    opens_ahead = abs(np.angle(far)) < abs(np.angle(near))
    return speed if (is_close & opens_ahead).any() else math.inf


class YieldDecision(Enum):
    PROCEED = auto()
    BRAKE = auto()  # something has appeared close by, and may be moving
    YIELD = auto()


class YieldPolicy:
    """Yields to a track that would meet the front of the robot, both at constant velocity."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._release_time = -math.inf
        self._wait_pose, self._wait_time = Pose(), 0.0
        self._traffic: list[complex] = []  # track positions during the wait, in the odom frame

    def assess_tracks(self, state: RobotState, tracks: list[Track]) -> YieldDecision:
        """Return whether the robot may move forwards."""
        decisions = {self._assess_track(state, track) for track in tracks}
        if YieldDecision.YIELD in decisions:
            self._release_time = state.now + _HOLD_TIME
        if state.now < self._release_time:
            return YieldDecision.YIELD
        return YieldDecision.BRAKE if YieldDecision.BRAKE in decisions else YieldDecision.PROCEED

    def record_wait(self, state: RobotState, tracks: list[Track], obstacles: ObstacleLayer) -> None:
        """Count one cycle of yielding. After a long wait, mark where the traffic was."""
        if state.odom.distance_to(self._wait_pose) > _WAIT_RADIUS:
            self.reset_wait()
            self._wait_pose = state.odom
        self._wait_time += state.dt
        self._traffic += [track.position for track in tracks if track.is_confirmed]
        if self._wait_time > _WAIT_TIMEOUT:
            outlines = np.add.outer(self._traffic, _PERSON_OUTLINE)
            positions = np.unique(np.round(outlines / _MARK_SPACING)) * _MARK_SPACING
            points = state.odom.inverse().transform(to_points(positions))
            points = points[np.hypot(*points.T) > self._body.radius + _CLEARANCE / 3]
            obstacles.add_marks(state.now, state.pose.transform(points), Mark.TRAFFIC)
            self.reset_wait()

    def reset_wait(self) -> None:
        self._wait_time, self._traffic = 0.0, []

    def _assess_track(self, state: RobotState, track: Track) -> YieldDecision:
        body, to_base = self._body, cmath.rect(1.0, -state.odom.yaw)
        origin = complex(state.odom.x, state.odom.y)
        if not track.is_confirmed:
            offset = (track.position - origin) * to_base
            stopping_time = state.latency + body.max_speed / body.max_acceleration
            max_distance = body.radius + _WALKING_SPEED * (_DETECTION_TIME + stopping_time)
            is_close = abs(offset) < max_distance and offset.real > -body.radius - _CLEARANCE
            return YieldDecision.BRAKE if is_close and track.is_new else YieldDecision.PROCEED
        velocity = track.velocity * to_base
        offset = (track.predict_position(state.now) - origin) * to_base
        offsets = offset + (velocity - body.max_speed) * _PREDICTION_TIMES
        errors = _VELOCITY_ERROR * abs(velocity) * (_PREDICTION_TIMES + state.now - track.time)
        is_conflict = abs(offsets) < body.radius + _CLEARANCE + errors
        is_conflict &= offsets.real > -body.radius - errors
        return YieldDecision.YIELD if is_conflict.any() else YieldDecision.PROCEED
