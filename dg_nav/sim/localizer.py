"""Simulates the error of a particle-filter localizer such as AMCL."""

from __future__ import annotations

import math

import numpy as np

from dg_nav.navigation.geometry import Pose, wrap

MAX_POSITION_ERROR = 0.2  # metres
_MAX_YAW_ERROR = 0.08  # radians
_DEVIATIONS = np.array([0.064, 0.064, 0.03])  # x, y, yaw; the median position error is 7.5 cm
_CORRELATION = 0.9  # of the errors of consecutive updates
_JUMP_PROBABILITY = 0.02  # per update, of an error that is independent of the previous one
_UPDATE_DISTANCE, _UPDATE_ANGLE = 0.1, 0.1  # metres and radians, as in config/amcl.yaml


class SimulatedLocalizer:
    """Corrects the transform from odom to map only after odometry has moved."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 1])
        self._error = self._rng.normal(0.0, _DEVIATIONS)
        self._last_odom: Pose | None = None
        self._transform = Pose()

    def estimate_transform(self, true_pose: Pose, odom: Pose) -> Pose:
        """Return the estimated pose of the odom frame in the map."""
        last = self._last_odom
        if (
            last is None
            or last.distance_to(odom) > _UPDATE_DISTANCE
            or abs(wrap(odom.yaw - last.yaw)) > _UPDATE_ANGLE
        ):
            self._last_odom = odom
            self._transform = self._draw_estimate(true_pose).compose(odom.inverse())
        return self._transform

    def _draw_estimate(self, true_pose: Pose) -> Pose:
        correlation = 0.0 if self._rng.random() < _JUMP_PROBABILITY else _CORRELATION
        innovation = math.sqrt(1 - correlation**2) * self._rng.normal(0.0, _DEVIATIONS)
        self._error = correlation * self._error + innovation
        x, y, yaw = self._error.tolist()
        scale = min(MAX_POSITION_ERROR / math.hypot(x, y), 1.0)
        yaw = min(max(yaw, -_MAX_YAW_ERROR), _MAX_YAW_ERROR)
        return Pose(true_pose.x + scale * x, true_pose.y + scale * y, true_pose.yaw + yaw)
