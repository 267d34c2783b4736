"""What the robot's sensors report, free of any message type."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from dg_nav.navigation.geometry import Pose


@dataclass(frozen=True)
class Odometry:
    """The base's pose in the odometry frame at the time `stamp`."""

    stamp: float
    pose: Pose


@dataclass(frozen=True, eq=False)
class Scan:
    """One lidar sweep, with the fields of a LaserScan and the lidar's pose on the base."""

    stamp: float
    ranges: np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    mount: Pose = field(default_factory=Pose)
    time_increment: float = 0.0  # seconds between consecutive beams


class HazardKind(Enum):
    BUMP = "bump"
    CLIFF = "cliff"
    LIFTED = "lifted"


@dataclass(frozen=True)
class Hazard:
    """Something felt at the edge of the body, `bearing` radians left of straight ahead."""

    kind: HazardKind
    bearing: float = 0.0
