"""Corrects a scan for the motion of the base during the lidar's revolution.

LaserScan specifies that the stamp is the time of the first range. The drivers of all TurtleBot
lidars list the ranges in reverse order of time, and some stamp the end of the revolution. So the
timing is estimated from the scans themselves.
"""

from __future__ import annotations

import math

import numpy as np

from dg_nav.navigation.geometry import to_points
from dg_nav.navigation.perception.odometry_buffer import OdometryBuffer
from dg_nav.navigation.perception.projected_scan import ProjectedScan
from dg_nav.navigation.types import Scan

_MAX_SCAN_DURATION = 0.5  # seconds; a `time_increment` that implies more is ignored
_UNCALIBRATED_TIMING_ERROR, _TIMING_ERROR = 0.2, 0.02  # seconds

# Hypotheses: the seconds from the stamp to mid-scan, and +1 or -1 for the order of the ranges.
_OFFSETS, _ORDERS = (each.ravel() for each in np.meshgrid(np.linspace(-0.3, 0.3, 31), (1, -1)))
_MAX_REFERENCE_TURN_RATE, _MIN_TEST_TURN_RATE = 0.1, 0.4  # rad/s
_MAX_REFERENCE_AGE = 2.0  # seconds
_TEST_BEAM_COUNT = 40
_MAX_RESIDUAL = 0.15  # metres
_SCORE_DECAY = 0.95  # per test
_INITIAL_TEST_COUNT = 20
_TEST_PERIOD = 5.0  # seconds between tests after the initial ones


class Deskewer:
    """Projects scans into the odom frame, with the timing that best explains those taken in turns.

    Each hypothesis is scored against a recent scan without rotation, which any timing projects
    correctly.

    Attributes:
        timing: the seconds from the stamp to mid-scan, and 1 if the first range is the oldest or
            else -1. None before the first turn.
    """

    def __init__(self) -> None:
        self._residuals = np.zeros(len(_OFFSETS))
        self.timing: tuple[float, int] | None = None
        self._reference: ProjectedScan | None = None
        self._test_count, self._test_time = 0, -math.inf

    def discard_reference(self) -> None:
        """Call when the odom frame has moved."""
        self._reference = None

    def measure_turn_rate(self, scan: Scan, odometry: OdometryBuffer) -> float:
        """Return the magnitude of the base's turn rate around the scan's time, in rad/s."""
        half_span = max(_get_duration(scan) / 2, 0.05) + self._get_timing_error()
        middle = scan.stamp + self._get_timing(scan, odometry)[0]
        _, yaws = odometry.interpolate_poses(np.array([middle - half_span, middle + half_span]))
        return abs(float(yaws[1] - yaws[0])) / (2 * half_span)

    def project_scan(
        self, now: float, scan: Scan, ranges: np.ndarray, odometry: OdometryBuffer, turn_rate: float
    ) -> ProjectedScan:
        """Return `scan` in the odom frame. `ranges` are its own, with NaN for no return."""
        is_test_due = self._test_count < _INITIAL_TEST_COUNT or now > self._test_time + _TEST_PERIOD
        if turn_rate > _MIN_TEST_TURN_RATE and is_test_due:
            self._test_hypotheses(now, scan, ranges, odometry)
        offset, order = self._get_timing(scan, odometry)
        origins, bearings = _locate_beams(scan, np.arange(len(ranges)), odometry, offset, order)
        time = now - max(odometry.stamp - scan.stamp - offset, 0.0)
        projected = ProjectedScan(
            time, origins, bearings, ranges, turn_rate, turn_rate * self._get_timing_error()
        )
        if turn_rate < _MAX_REFERENCE_TURN_RATE:
            self._reference = projected
        return projected

    def _get_timing_error(self) -> float:
        return _UNCALIBRATED_TIMING_ERROR if self.timing is None else _TIMING_ERROR

    def _get_timing(self, scan: Scan, odometry: OdometryBuffer) -> tuple[float, int]:
        if self.timing is not None:
            return self.timing
        half_duration = _get_duration(scan) / 2
        is_stamped_at_end = scan.stamp + half_duration > odometry.stamp
        return -half_duration if is_stamped_at_end else half_duration, 1

    def _test_hypotheses(
        self, now: float, scan: Scan, ranges: np.ndarray, odometry: OdometryBuffer
    ) -> None:
        reference, beams = self._reference, np.flatnonzero(ranges > 0)
        if reference is None or now - reference.time > _MAX_REFERENCE_AGE:
            return
        if min(len(beams), len(reference.hits)) < _TEST_BEAM_COUNT:
            return
        beams = beams[:: len(beams) // _TEST_BEAM_COUNT]
        origins, bearings = _locate_beams(
            scan, beams, odometry, _OFFSETS[:, None], _ORDERS[:, None]
        )
        hits = to_points((origins + ranges[beams] * np.exp(1j * bearings)).ravel())
        errors = np.fmin(abs(reference.measure_range_error(hits)), _MAX_RESIDUAL)
        residuals = errors.reshape(len(_OFFSETS), -1).mean(axis=1)
        self._residuals = _SCORE_DECAY * self._residuals + residuals
        best = self._residuals.argmin()
        self.timing = float(_OFFSETS[best]), int(_ORDERS[best])
        self._test_count, self._test_time = self._test_count + 1, now


def _get_duration(scan: Scan) -> float:
    duration = abs(scan.time_increment) * len(scan.ranges)
    return duration if duration <= _MAX_SCAN_DURATION else 0.0


def _locate_beams(
    scan: Scan,
    beams: np.ndarray,
    odometry: OdometryBuffer,
    offset: float | np.ndarray,
    order: int | np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the complex origins and the bearings of the beams with these indices."""
    phases = beams / len(scan.ranges) - 0.5
    positions, yaws = odometry.interpolate_poses(
        scan.stamp + offset + order * _get_duration(scan) * phases
    )
    origins = positions + complex(scan.mount.x, scan.mount.y) * np.exp(1j * yaws)
    return origins, yaws + (scan.mount.yaw + scan.angle_min + scan.angle_increment * beams)
