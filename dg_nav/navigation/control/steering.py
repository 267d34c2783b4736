"""Velocities that take a differential drive to a point or a heading, within its limits."""

from __future__ import annotations

import math

from dg_nav.navigation.body import Body
from dg_nav.navigation.geometry import Pose, Velocity, wrap

_LATENCY_MARGIN = 0.08  # seconds allowed for the error of the latency estimate
_TURN_GAIN = 5.0  # rad/s per radian of heading error
# Any turn lowers the speed at the wheel limit, by a whole step where the driver truncates it.
_HEADING_DEADBAND = 0.015  # radians


def compute_stoppable_speed(
    distance: float, deceleration: float, lag: float = _LATENCY_MARGIN
) -> float:
    """Return the speed v for which v * lag + v^2 / (2 * deceleration) = distance."""
    coasting = deceleration * lag
    return math.sqrt(coasting**2 + 2 * deceleration * max(distance, 0)) - coasting


def compute_turn_rate(body: Body, angle: float) -> float:
    """Return the turn rate from which the robot can come to rest after `angle` radians."""
    rate = min(
        body.max_turn_rate,
        _TURN_GAIN * abs(angle),
        compute_stoppable_speed(abs(angle), 0.9 * body.max_turn_acceleration),
    )
    return math.copysign(rate, angle)


def steer_to_point(
    body: Body, pose: Pose, x: float, y: float, *, max_error: float, distance_left: float
) -> Velocity:
    """Return the velocity towards (x, y) that can stop within `distance_left` metres.

    The robot turns in place while its heading error exceeds `max_error` radians.
    """
    error = wrap(math.atan2(y - pose.y, x - pose.x) - pose.yaw)
    speed = min(body.max_speed, compute_stoppable_speed(distance_left, 0.7 * body.max_acceleration))
    # At a higher speed the robot would orbit a nearby point.
    speed = min(speed, 1.5 * math.hypot(x - pose.x, y - pose.y) / max(abs(error), 1e-3))
    alignment = min(max(2 * (1 - abs(error) / max_error), 0), 1)
    turn_rate = compute_turn_rate(body, error) if abs(error) > _HEADING_DEADBAND else 0.0
    return Velocity(speed * alignment, turn_rate)


def limit_acceleration(body: Body, previous: Velocity, target: Velocity, dt: float) -> Velocity:
    """Return the nearest velocity to `target` that is reachable from `previous` in `dt` seconds."""
    return Velocity(
        _clamp(target.linear, body.max_acceleration * dt, previous.linear),
        _clamp(target.angular, body.max_turn_acceleration * dt, previous.angular),
    )


def limit_wheel_speeds(body: Body, velocity: Velocity) -> Velocity:
    """Return `velocity` with neither wheel above `max_speed`. The turn rate has priority."""
    half_track = body.wheel_separation / 2
    angular = _clamp(velocity.angular, body.max_speed / half_track)
    max_linear = max(body.max_speed - abs(angular) * half_track, 0.0)
    return Velocity(_clamp(velocity.linear, max_linear), angular)


def _clamp(value: float, limit: float, centre: float = 0.0) -> float:
    return min(max(value, centre - limit), centre + limit)
