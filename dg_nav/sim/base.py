"""Simulates what a real base does to commands, and how its odometry drifts."""

from __future__ import annotations

import math

import numpy as np

from dg_nav.navigation.body import Body
from dg_nav.navigation.geometry import Pose, Velocity
from dg_nav.sim.hardware import BaseModel


def apply_firmware_limits(command: Velocity, model: BaseModel, body: Body) -> Velocity:
    """Truncate `command` as the driver does, and clamp each wheel separately."""
    linear, angular = command
    if model.command_resolution:
        scale = 1 / model.command_resolution
        linear, angular = (math.trunc(value * scale) / scale for value in command)
    offset = angular * body.wheel_separation / 2
    left, right = (
        min(max(linear + side * offset, -body.max_speed), body.max_speed) for side in (-1, 1)
    )
    return Velocity((left + right) / 2, (right - left) / body.wheel_separation)


class DriftingOdometry:
    """Integrates the true motion with systematic errors, whose signs are drawn once."""

    def __init__(self, model: BaseModel, start: Pose, rng: np.random.Generator) -> None:
        self.pose = start
        signs = rng.choice([-1.0, 1.0], 3).tolist()
        self._distance_scale = 1 + signs[0] * model.distance_error
        self._turn_scale = 1 + signs[1] * model.turn_error
        self._heading_drift = signs[2] * model.heading_drift

    def integrate_motion(self, before: Pose, after: Pose) -> None:
        """Add the motion between two true poses."""
        x, y, yaw = before.inverse().compose(after)
        turn = self._turn_scale * yaw + self._heading_drift * x
        step = Pose(self._distance_scale * x, self._distance_scale * y, turn)
        self.pose = self.pose.compose(step)
