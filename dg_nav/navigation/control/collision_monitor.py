"""Limits the speed so that the robot can always stop short of an obstacle.

Scans are used in the odom frame, so a wrong map or pose cannot hide what they show.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from dg_nav.navigation.body import Body
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.control.steering import compute_stoppable_speed
from dg_nav.navigation.geometry import Pose, Velocity, to_points
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.perception.projected_scan import ProjectedScan

MIN_GAP = 0.015  # metres between the body and any obstacle
_MIN_REACTION_TIME, _REACTION_MARGIN = 0.25, 0.1  # seconds; the margin is added to the latency
_STEP_LENGTH = 0.01  # metres
_MAX_CURVATURE = 4.0  # radians per metre


def limit_velocity(
    body: Body,
    velocity: Velocity,
    state: RobotState,
    scans: Iterable[ProjectedScan],
    floor: Floor,
    obstacles: ObstacleLayer,
) -> Velocity:
    """Return `velocity`, slowed for `scans`, the map and `obstacles`.

    The turn rate is not limited, since the footprint is a circle.
    """
    if not velocity.linear:
        return velocity
    reaction_time = max(_MIN_REACTION_TIME, state.latency + _REACTION_MARGIN)
    steps, pose = _sample_stopping_distance(body, reaction_time), state.pose
    min_distance = body.radius + MIN_GAP
    lookahead = min_distance + steps[-1]
    hits = _select_hits(scans, state.odom, lookahead)
    points = _select_points(obstacles.points, pose, lookahead)
    is_clear = floor.least_clearance(pose.x, pose.y, steps[-1]) > floor.fit
    if is_clear and not (len(hits) or len(points)):
        return velocity

    trajectory = _project_trajectory(velocity, steps)
    on_map = pose.transform(trajectory)
    clearance = floor.fixed_clearance[floor.raster.pixels(on_map)]
    is_blocked = (clearance < min(body.radius, clearance[0])) | (clearance <= 0)
    is_blocked |= _find_approaches(state.odom.transform(trajectory), hits, min_distance)
    is_blocked |= _find_approaches(on_map, points, min_distance)
    is_blocked = is_blocked.reshape(2, -1).any(axis=0)
    if not is_blocked.any():
        return velocity
    free_distance = steps[max(is_blocked.argmax() - 1, 0)]
    speed = compute_stoppable_speed(free_distance, body.max_acceleration, reaction_time)
    return velocity._replace(linear=min(max(velocity.linear, -speed), speed))


def can_rotate(body: Body, odom: Pose, scan: ProjectedScan) -> bool:
    """Return whether `scan` has no return inside the circle that the body sweeps."""
    return not len(_select_hits([scan], odom, body.radius))


@lru_cache(maxsize=32)
def _sample_stopping_distance(body: Body, reaction_time: float) -> np.ndarray:
    distance = body.max_speed * (reaction_time + body.max_speed / body.max_acceleration)
    return np.arange(0, distance + 2 * _STEP_LENGTH, _STEP_LENGTH)


def _project_trajectory(velocity: Velocity, steps: np.ndarray) -> np.ndarray:
    """Return points straight ahead, in case the base does not turn, and then along the arc."""
    travel = math.copysign(1, velocity.linear) * steps
    turn = travel * min(max(velocity.angular / velocity.linear, -_MAX_CURVATURE), _MAX_CURVATURE)
    arc = travel * np.sinc(turn / math.tau) * np.exp(0.5j * turn)
    return to_points(np.concatenate([travel, arc]))


def _select_hits(scans: Iterable[ProjectedScan], odom: Pose, radius: float) -> np.ndarray:
    position = complex(odom.x, odom.y)
    near = [
        _select_points(scan.hits, odom, radius)
        for scan in scans
        if scan.min_range - abs(scan.origin - position) < radius + 0.05
    ]
    return np.concatenate(near) if near else np.empty((0, 2))


def _select_points(points: np.ndarray, pose: Pose, radius: float) -> np.ndarray:
    return points[np.hypot(points[:, 0] - pose.x, points[:, 1] - pose.y) < radius]


def _find_approaches(trajectory: np.ndarray, points: np.ndarray, distance: float) -> np.ndarray:
    """Return which poses of `trajectory` are within `distance` of a point, and approaching it."""
    dx, dy = trajectory[:, :1] - points[:, 0], trajectory[:, 1:] - points[:, 1]
    squared = dx * dx + dy * dy
    return (squared < np.minimum(distance * distance, squared[0])).any(axis=1)
