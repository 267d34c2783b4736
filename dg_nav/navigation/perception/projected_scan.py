"""A scan in the odom frame, and visibility queries against it."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from scipy.ndimage import grey_opening

from dg_nav.navigation.geometry import to_complex, to_points

_OPEN_SPACE_BEAM_COUNT = 9  # dropouts come in shorter runs
_MIN_OPENING_WIDTH = 0.4  # metres
_MAX_GAP_BEAM_COUNT = 3  # a wider gap between the last beam and the first is outside the view


class ProjectedScan:
    """The beams of one scan, in order of increasing bearing in the odom frame.

    Args:
        time: when the middle beam was measured, on the navigator's clock.
        origins: `[beam]`, the lidar's complex position when each beam was measured.
        bearings: `[beam]`, monotonic, in radians.
        ranges: `[beam]`, in metres; NaN where there is no return.
        turn_rate: of the base during the scan, in rad/s.
        bearing_error: bound on the error of `bearings`, in radians.

    Attributes:
        hits, hit_ranges: `[hit, 2]` and `[hit]`, for the beams with a return.
        origin: the lidar's complex position in mid-scan.
    """

    def __init__(
        self,
        time: float,
        origins: np.ndarray,
        bearings: np.ndarray,
        ranges: np.ndarray,
        turn_rate: float = 0.0,
        bearing_error: float = 0.0,
    ) -> None:
        if bearings[-1] < bearings[0]:
            origins, bearings, ranges = origins[::-1], bearings[::-1], ranges[::-1]
        self.time, self.turn_rate, self.bearing_error = time, turn_rate, bearing_error
        self.origin = complex(origins[len(origins) // 2])
        self.bearings, self.ranges = bearings, ranges
        has_return = ~np.isnan(ranges)
        self.hit_ranges = ranges[has_return]
        self.hits = to_points(
            origins[has_return] + self.hit_ranges * np.exp(1j * bearings[has_return])
        )

    @cached_property
    def min_range(self) -> float:
        return float(self.hit_ranges.min(initial=math.inf))

    @cached_property
    def occlusion_edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The complex near and far hit of each jump between neighbours that can hide a person."""
        hits, ranges = to_complex(self.hits), self.hit_ranges
        after = np.flatnonzero(abs(hits - np.roll(hits, 1)) > _MIN_OPENING_WIDTH)
        is_near_first = ranges[after - 1] < ranges[after]
        # The occluding surface extends to the previous or the next jump.
        opposite = np.where(is_near_first, np.roll(after, 1), np.roll(after, -1) - 1)
        near, far = hits[after - is_near_first], hits[after - ~is_near_first]
        is_wide = abs(near - hits[opposite]) > _MIN_OPENING_WIDTH
        return near[is_wide], far[is_wide]

    def sample_hits(self, count: int, max_range: float) -> np.ndarray:
        """Return the hits within `max_range` of about `count` evenly spaced beams."""
        stride = max(round(len(self.ranges) / count), 1)
        return self.hits[self.hit_ranges < max_range][::stride]

    def measure_overshoot(self, points: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Compare `points` `[n, 2]` with the beams that pass within `margin` metres of each.

        Returns:
            How far past each point the shortest of those beams ends, in metres: negative if the
            point is occluded or out of view, NaN if none of them has a return. And the fraction of
            those beams that have no return.
        """
        distances, first, last = self._find_beams(points, margin)
        shortest = np.fmin.reduceat(self._ring_ranges, np.stack([first, last], 1).ravel())[::2]
        missing_count = self._missing_counts[last] - self._missing_counts[first]
        return shortest - distances, missing_count / (last - first)

    def measure_range_error(self, points: np.ndarray) -> np.ndarray:
        """Return the interpolated range towards each point less its distance; NaN if unknown."""
        offsets = to_complex(points) - self.origin
        angles = (np.angle(offsets) - self.bearings[0]) % math.tau
        return np.interp(angles, self._ring_angles, self._ring_ranges) - np.abs(offsets)

    def was_free(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Return which of `points` `[n, 2]` had `margin` metres of free space around them.

        A long run of beams without a return counts as space that is open beyond the lidar's range.
        """
        overshoot, _ = self.measure_overshoot(points, margin)
        if (is_unknown := np.isnan(overshoot)).any():
            _, first, _ = self._find_beams(points[is_unknown], margin)
            overshoot[is_unknown] = np.where(self._is_open[first], np.inf, 0.0)
        return overshoot > 2 * margin

    def _find_beams(
        self, points: np.ndarray, margin: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each point's distance, and the bounds of the slice of the ring that covers it."""
        offsets = to_complex(points) - self.origin
        distances = np.abs(offsets)
        half_width = np.arctan2(margin, distances) + self.bearing_error
        start = (np.angle(offsets) - half_width - self.bearings[0]) % math.tau
        first = self._ring_angles.searchsorted(start, "right") - 1
        last = self._ring_angles.searchsorted(start + 2 * half_width) + 1
        return distances, first, np.minimum(last, len(self._ring_angles) - 1)

    @cached_property
    def _revolution(self) -> tuple[np.ndarray, np.ndarray]:
        """Angles from the first beam, and ranges. A sector out of view is one beam of range 0."""
        angles = self.bearings - self.bearings[0]
        count = int(angles.searchsorted(math.tau))
        angles, ranges = angles[:count], self.ranges[:count]
        if count == 1 or math.tau - angles[-1] > _MAX_GAP_BEAM_COUNT * angles[1]:
            return np.append(angles, (angles[-1] + math.tau) / 2), np.append(ranges, 0.0)
        return angles, ranges

    # The ring is two revolutions, so that no sector wraps around.

    @cached_property
    def _ring_angles(self) -> np.ndarray:
        angles = self._revolution[0]
        return np.concatenate([angles, angles + math.tau])

    @cached_property
    def _ring_ranges(self) -> np.ndarray:
        return np.concatenate([self._revolution[1]] * 2)

    @cached_property
    def _missing_counts(self) -> np.ndarray:
        return np.concatenate([[0], np.isnan(self._ring_ranges).cumsum()])

    @cached_property
    def _is_open(self) -> np.ndarray:
        return grey_opening(np.isnan(self._ring_ranges), _OPEN_SPACE_BEAM_COUNT, mode="wrap")
