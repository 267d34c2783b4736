"""Ray casts that compare a scan with the map."""

from __future__ import annotations

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.wall_index import WallIndex
from dg_nav.navigation.perception.projected_scan import ProjectedScan

_BEAM_COUNT = 60
_MAX_RANGE = 6.0  # metres of each beam that are compared
_RELIABLE_RANGE = 3.0  # metres within which a working lidar returns from a wall
_PENETRATION_DEPTH = 0.3  # metres past a wall that a beam must end
_MIN_WALL_OCCUPANCY = 65  # map_server's default `occupied_thresh`
_MIN_WALL_FRACTION = 0.1


def measure_penetration(
    scan: ProjectedScan, from_odom: Pose, walls: WallIndex, *, is_unknown_solid: bool
) -> float:
    """Return the fraction of the returns that lie behind a mapped wall.

    People and new furniture shorten beams, and so cannot raise it.
    """
    beams = np.flatnonzero(~np.isnan(scan.ranges))
    beams = beams[:: len(beams) // _BEAM_COUNT + 1]
    steps, pixels = _sample_map(scan, beams, from_odom, walls, _MAX_RANGE)
    is_solid = (pixels >= _MIN_WALL_OCCUPANCY) | ((pixels < 0) & is_unknown_solid)
    is_passed = steps < scan.ranges[beams, None] - _PENETRATION_DEPTH
    return float((is_solid & is_passed).any(axis=1).mean())


def has_walls_in_range(
    scan: ProjectedScan, from_odom: Pose, walls: WallIndex, range_max: float
) -> bool:
    """Return whether the map has walls so close that a working lidar must show them."""
    beams = np.arange(0, len(scan.ranges), len(scan.ranges) // _BEAM_COUNT + 1)
    max_range = min(_RELIABLE_RANGE, 0.8 * range_max)
    _, pixels = _sample_map(scan, beams, from_odom, walls, max_range)
    return bool((pixels >= _MIN_WALL_OCCUPANCY).any(axis=1).mean() > _MIN_WALL_FRACTION)


def _sample_map(
    scan: ProjectedScan, beams: np.ndarray, from_odom: Pose, walls: WallIndex, max_range: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return distances `[step]` from the lidar, and the occupancy `[beam, step]` at them."""
    steps = np.arange(0, max_range, 0.8 * walls.occupancy.resolution)
    x, y, _ = from_odom.compose(Pose(scan.origin.real, scan.origin.imag))
    return steps, walls.sample_pixels(complex(x, y), scan.bearings[beams] + from_odom.yaw, steps)
