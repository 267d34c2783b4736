"""Decides whether the lidar is working."""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Callable

import numpy as np

from dg_nav.navigation.perception.projected_scan import ProjectedScan
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.types import Scan

_MAX_CLOCK_OFFSET = 1.0  # seconds between the stamps of a scan and of odometry
_GAP_TOLERANCE = 1.5  # times the longest recent gap between scans
_MAX_TIMEOUT_FACTOR = 2.5  # times `scan_timeout`
_HISTORY_LENGTH = 20  # scans
_MIN_BEAM_COUNT = 10
_COVER_MARGIN = 0.06  # metres past `robot_radius` within which a return may be a cover on the lidar
# Fractions of the beams that return from further away.
_MAX_EMPTY_FRACTION = 0.02  # a dead laser may still give spurious returns
_MIN_OCCUPIED_FRACTION = 0.1  # so many returns cannot leave the lidar's range between two scans
_MIN_ENCLOSED_FRACTION = 0.5  # the same where the map has no wall nearby
_FRACTION_HISTORY_LENGTH = 5  # scans


class ScanMonitor:
    """Rejects unusable scans, and reports a fault when no usable one has come in time."""

    def __init__(self, settings: Settings) -> None:
        self._timeout, self._is_required = settings.scan_timeout, settings.use_scan
        self._fault = "no scan yet: start the lidar, remap scan, or set use_scan to false"
        self._stamp = math.nan
        self._receive_time = self._accept_time = -math.inf
        self._gaps: deque[float] = deque([0.0], maxlen=_HISTORY_LENGTH)
        self._return_fractions: deque[float] = deque([0.0], maxlen=_FRACTION_HISTORY_LENGTH)
        self._min_range = settings.robot_radius + _COVER_MARGIN
        self._is_blind = False

    @property
    def speed_fraction(self) -> float:
        """The fraction of top speed that keeps the distance between two scans within its bound."""
        return 0.0 if self._is_blind else self._timeout / max(self._timeout, *self._gaps)

    def check_header(self, now: float, scan: Scan, odometry_stamp: float) -> bool:
        """Return whether `scan` is new, well formed and on odometry's clock."""
        angles = (scan.angle_min, scan.angle_increment)
        if len(scan.ranges) < _MIN_BEAM_COUNT or scan.stamp == self._stamp:
            return False
        is_finite = all(map(math.isfinite, (*angles, scan.range_min)))
        if not (is_finite and scan.angle_increment and scan.range_max > scan.range_min):
            self._fault = (
                f"the scan is invalid: angle_min {scan.angle_min:g}, angle_increment "
                f"{scan.angle_increment:g}, range_min {scan.range_min:g}, "
                f"range_max {scan.range_max:g}"
            )
            return False
        self._stamp = scan.stamp
        if not abs(scan.stamp - odometry_stamp) <= _MAX_CLOCK_OFFSET:
            self._fault = "the scan's time is not odometry's: synchronise the clocks"
            return False
        if (gap := now - self._receive_time) < _MAX_TIMEOUT_FACTOR * self._timeout:
            self._gaps.append(gap)
        self._receive_time = now
        return True

    def check_returns(
        self, now: float, scan: ProjectedScan, has_walls_in_range: Callable[[], bool | None]
    ) -> bool:
        """Return False if `scan` is empty although the map or recent scans have surfaces in range.

        In a hall with nothing in range, an empty scan is correct. `has_walls_in_range` returns None
        without a map.
        """
        fraction = np.count_nonzero(scan.hit_ranges > self._min_range) / len(scan.ranges)
        self._is_blind = False
        if fraction < _MAX_EMPTY_FRACTION:
            expects_walls = has_walls_in_range()
            threshold = _MIN_OCCUPIED_FRACTION if expects_walls is None else _MIN_ENCLOSED_FRACTION
            self._is_blind = expects_walls or statistics.median(self._return_fractions) > threshold
        if self._is_blind:
            self._fault = "the scan shows nothing: the lidar is covered or has stopped"
            return False
        self._return_fractions.append(fraction)
        self._accept_time, self._fault = now, "the scan is stale"
        return True

    def require_new_scan(self) -> None:
        """Require a new scan, since the odom frame has moved."""
        self._accept_time = -math.inf

    def get_fault(self, now: float) -> str | None:
        age = now - self._accept_time
        if not self._is_required or age <= self._timeout:
            return None
        timeout = min(_GAP_TOLERANCE * max(self._gaps), _MAX_TIMEOUT_FACTOR * self._timeout)
        return self._fault if age > timeout or self._is_blind else None
