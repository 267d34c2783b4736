"""Poses and velocities in the plane, in metres, radians and seconds."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np


def wrap(angle: float) -> float:
    """The same direction, between -pi and pi."""
    return math.remainder(angle, math.tau)


def to_complex(points: np.ndarray) -> np.ndarray:
    """Return points `[..., 2]` as complex numbers `[...]`."""
    return np.ascontiguousarray(points, float).view(complex)[..., 0]


def to_points(numbers: np.ndarray) -> np.ndarray:
    """Return complex numbers `[...]` as points `[..., 2]`."""
    return np.ascontiguousarray(numbers, complex)[..., None].view(float)


class Pose(NamedTuple):
    """A position and heading, which is also the transform from that body's frame to its parent."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def position(self) -> np.ndarray:
        return np.array([self.x, self.y])

    def compose(self, local: Pose) -> Pose:
        """A pose given in this body's frame, as its parent sees it."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * local.x - sin * local.y,
            self.y + sin * local.x + cos * local.y,
            wrap(self.yaw + local.yaw),
        )

    def inverse(self) -> Pose:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(-cos * self.x - sin * self.y, sin * self.x - cos * self.y, -self.yaw)

    def transform(self, points: np.ndarray) -> np.ndarray:
        """Points [..., 2] given in this body's frame, as its parent sees them."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return points @ np.array([[cos, sin], [-sin, cos]]) + (self.x, self.y)

    def distance_to(self, other: Pose) -> float:
        return math.hypot(other.x - self.x, other.y - self.y)


class Velocity(NamedTuple):
    """What a differential drive can be asked for."""

    linear: float = 0.0
    angular: float = 0.0


STOP = Velocity()
