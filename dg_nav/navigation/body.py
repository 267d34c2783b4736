"""The robot's size and limits."""

from __future__ import annotations

from typing import NamedTuple

from dg_nav.navigation.geometry import Pose


class Body(NamedTuple):
    """A round differential-drive robot with one lidar."""

    radius: float
    max_speed: float
    max_turn_rate: float
    max_acceleration: float
    max_turn_acceleration: float
    lidar: Pose
    wheel_separation: float


BURGER = Body(
    radius=0.105,
    max_speed=0.21,
    max_turn_rate=2.6,
    max_acceleration=1.0,
    max_turn_acceleration=3.2,
    lidar=Pose(-0.032, 0.0, 0.0),
    wheel_separation=0.16,
)
