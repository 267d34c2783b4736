"""Removes invalid ranges, and returns from the robot's own structure."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from scipy import ndimage

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.types import Scan

_BIN_COUNT = 180  # of bearing in the lidar's frame
_MAX_POST_BINS = 10  # a wider return inside the footprint is an obstacle
_FOOTPRINT_MARGIN = 0.03  # metres by which range noise may put a post outside the footprint
_INITIAL_SCAN_COUNT = 10
_MIN_PRESENCE = 0.3  # fraction of scans in which a post returns


def sanitize_ranges(scan: Scan) -> np.ndarray:
    """Return the ranges with NaN for each beam that has no return.

    Drivers report that as 0, NaN or +inf, none of which is evidence of free space. -inf is a
    return below `range_min` (REP 117).
    """
    ranges = scan.ranges
    is_valid = (ranges > 0) & (ranges >= scan.range_min) & (ranges <= scan.range_max)
    ranges = np.where(is_valid & np.isfinite(ranges), ranges, np.nan)
    ranges[scan.ranges == -np.inf] = scan.range_min
    return ranges


class SelfReturnFilter:
    """Masks narrow returns inside the footprint that stay at one bearing, such as a shelf's posts.

    The mask is learned at start-up and while the robot turns, when nothing else keeps its bearing.
    """

    def __init__(self, robot_radius: float) -> None:
        self._robot_radius = robot_radius
        self._presence = np.zeros(_BIN_COUNT)
        self._is_masked = np.zeros(_BIN_COUNT, bool)
        self._scan_count = 0

    def filter_ranges(self, scan: Scan, ranges: np.ndarray, is_turning: bool) -> None:
        """Set the robot's own returns in `ranges` to NaN."""
        edges = _compute_footprint_ranges(scan.mount, self._robot_radius)
        beams = np.flatnonzero(ranges < edges.max() + _FOOTPRINT_MARGIN)
        angles = scan.angle_min + scan.angle_increment * beams
        bins = np.floor(angles * (_BIN_COUNT / math.tau)).astype(np.intp) % _BIN_COUNT
        excess = ranges[beams] - edges[bins]
        if is_turning or self._scan_count < _INITIAL_SCAN_COUNT:
            self._update_mask(bins[excess < is_turning * _FOOTPRINT_MARGIN / 2])
        ranges[beams[self._is_masked[bins] & (excess < _FOOTPRINT_MARGIN)]] = np.nan

    def _update_mask(self, bins: np.ndarray) -> None:
        self._scan_count += 1
        if not (len(bins) or self._presence.any()):
            return
        is_present = np.bincount(bins, minlength=_BIN_COUNT) > 0
        self._presence += (is_present - self._presence) / min(self._scan_count, _INITIAL_SCAN_COUNT)
        self._presence[self._presence < 0.01] = 0
        # Dilation closes the gaps between beams, and covers a post's edges.
        is_persistent = ndimage.maximum_filter1d(self._presence > _MIN_PRESENCE, 3, mode="wrap")
        is_wide = ndimage.grey_opening(is_persistent, _MAX_POST_BINS + 3, mode="wrap")
        self._is_masked = is_persistent & ~is_wide


@lru_cache(maxsize=1)
def _compute_footprint_ranges(mount: Pose, radius: float) -> np.ndarray:
    """Return the distance from the lidar to the edge of the footprint in each bin."""
    bearings = mount.yaw + (np.arange(_BIN_COUNT) + 0.5) * (math.tau / _BIN_COUNT)
    centre = -complex(mount.x, mount.y) * np.exp(-1j * bearings)
    return centre.real + np.sqrt(np.maximum(radius**2 - centre.imag**2, 0))
