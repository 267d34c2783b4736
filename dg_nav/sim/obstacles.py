"""Things that are not on the map: boxes, doors and people. Any of them may move."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

import numpy as np

from dg_nav.sim.outline import polygon

_CIRCLE = polygon(np.exp(1j * np.linspace(0.0, math.tau, 48, endpoint=False)))
_SQUARE = polygon(np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2)


@dataclass
class Disc:
    """A round obstacle, centred on (x, y) and moving at (vx, vy) metres a second."""

    x: float
    y: float
    radius: float
    vx: float = 0.0
    vy: float = 0.0
    dropout_rate: float = 0.0  # fraction of a realistic lidar's beams that it absorbs or deflects

    def distance(self, point: complex) -> float:
        """How far `point` is from the surface; negative inside."""
        return abs(point - complex(self.x, self.y)) - self.radius

    def outline(self) -> np.ndarray:
        return _CIRCLE * self.radius + complex(self.x, self.y)


@dataclass
class Box:
    """A rectangle, centred on (x, y), with its `length` along `yaw`, moving at (vx, vy)."""

    x: float
    y: float
    length: float
    width: float
    yaw: float = 0.0
    vx: float = 0.0
    vy: float = 0.0

    def distance(self, point: complex) -> float:
        """How far `point` is from the surface; negative inside."""
        local = (point - complex(self.x, self.y)) * cmath.rect(1.0, -self.yaw)
        along, across = abs(local.real) - self.length / 2, abs(local.imag) - self.width / 2
        return math.hypot(along, across) if along > 0 and across > 0 else max(along, across)

    def outline(self) -> np.ndarray:
        local = _SQUARE.real * self.length + 1j * _SQUARE.imag * self.width
        return local * cmath.rect(1.0, self.yaw) + complex(self.x, self.y)


Obstacle = Disc | Box
