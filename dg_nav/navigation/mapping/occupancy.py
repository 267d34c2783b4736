"""A floor plan as pixels, laid out as in an OccupancyGrid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dg_nav.navigation.geometry import Pose

FREE, OCCUPIED, UNKNOWN = 0, 100, -1


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """`pixels[row, column]` is 0 to 100, or UNKNOWN. Row 0 is the lowest y.

    `origin` is the outer corner of pixel [0, 0], and its yaw turns the whole map.
    """

    pixels: np.ndarray
    resolution: float
    origin: Pose
    free_up_to: int = 49  # the highest value that is free; some SLAM systems grade their pixels
