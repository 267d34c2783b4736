"""Turns each cycle's sensor data into a pose, obstacles and sensor faults."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.obstacle_layer import CLEARING_MARGIN, OBSTACLE_RANGE, ObstacleLayer
from dg_nav.navigation.perception.deskewer import Deskewer
from dg_nav.navigation.perception.dynamic_obstacle_tracker import (
    HISTORY_DURATION,
    DynamicObstacleTracker,
)
from dg_nav.navigation.perception.pose_refiner import PoseRefiner
from dg_nav.navigation.perception.pose_tracker import PoseTracker
from dg_nav.navigation.perception.projected_scan import ProjectedScan
from dg_nav.navigation.perception.scan_filter import SelfReturnFilter, sanitize_ranges
from dg_nav.navigation.perception.scan_map_consistency import has_walls_in_range
from dg_nav.navigation.perception.scan_monitor import ScanMonitor
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.types import Scan

MISMATCH_FAULT = "the scan does not match the map: give the pose with RViz's 2D Pose Estimate"
_RECENT_SCAN_COUNT = 4
_PARKED_DELAY, _PARKED_OBSTACLE_PERIOD = 10.0, 0.5  # seconds
_MIN_TURN_RATE = 0.5  # rad/s at which the robot's own returns stand out
_WALL_TOLERANCE, _WALL_TOLERANCE_SLOPE = 0.04, 0.025  # metres, plus metres per metre of range
_MAX_MARKING_ERROR = 0.06  # metres across the beam


class PerceptionPipeline:
    """Call `process_inputs` once per control cycle.

    Attributes:
        recent_scans: the last few usable scans, oldest first.
        base_fault: why commands would not reach the base.
    """

    def __init__(self, settings: Settings) -> None:
        self._robot_radius = settings.robot_radius
        self.pose_tracker = PoseTracker(settings)
        self.scan_monitor = ScanMonitor(settings)
        self.obstacle_tracker = DynamicObstacleTracker()
        self.recent_scans: deque[ProjectedScan] = deque(maxlen=_RECENT_SCAN_COUNT)
        self.base_fault = ""
        self._self_filter = SelfReturnFilter(settings.robot_radius)
        self.deskewer = Deskewer()
        self._pose_refiner = PoseRefiner()
        self._obstacle_time = -math.inf

    @property
    def is_mismatched(self) -> bool:
        """Whether the scan contradicts the pose, so that nothing may be learned."""
        return self._pose_refiner.is_mismatched

    def process_inputs(
        self, now: float, inputs: Inputs, floor: Floor, obstacles: ObstacleLayer, has_task: bool
    ) -> None:
        """Process `inputs`, and write what the scan shows into `obstacles`."""
        tracker = self.pose_tracker
        self.base_fault = inputs.base_fault
        if inputs.localization is not None and not tracker.in_map_frame:
            self._pose_refiner.reset_state()
        tracker.record_inputs(now, inputs.odometry, inputs.localization)
        if tracker.odometry.reset is not None:
            self._discard_scans()
        scan = None if inputs.scan is None else self._project_scan(now, inputs.scan, floor)
        if scan is not None:
            self.recent_scans.append(scan)
        tracker.set_transform(self._refine_transform(now, floor))
        if tracker.jumped:
            obstacles.clear_scanned()
        is_parked = now - tracker.odometry.motion_time > _PARKED_DELAY and not has_task
        if is_parked and now - self._obstacle_time < _PARKED_OBSTACLE_PERIOD:
            return
        if scan is not None and tracker.from_odom is not None:
            self._obstacle_time = now
            self._update_obstacles(now, scan, tracker.from_odom, floor, obstacles)

    def get_sensor_fault(self, now: float) -> str | None:
        """Return why the robot must not move at all, or None."""
        return (
            self.pose_tracker.get_odometry_fault(now)
            or self.scan_monitor.get_fault(now)
            or self.pose_tracker.get_localization_fault(now)
            or self.base_fault
            or None
        )

    def get_mismatch_fault(self) -> str | None:
        return MISMATCH_FAULT if self.is_mismatched else None

    def get_fault(self, now: float) -> str | None:
        """Return why the robot must not follow a path, or None."""
        return self.get_sensor_fault(now) or self.get_mismatch_fault()

    def _discard_scans(self) -> None:
        self.recent_scans.clear()
        self.obstacle_tracker = DynamicObstacleTracker()
        self.scan_monitor.require_new_scan()
        self.deskewer.discard_reference()

    def _project_scan(self, now: float, scan: Scan, floor: Floor) -> ProjectedScan | None:
        """Return `scan` filtered and deskewed, or None if it is unusable."""
        odometry, from_odom = self.pose_tracker.odometry, self.pose_tracker.from_odom
        if not self.scan_monitor.check_header(now, scan, odometry.stamp):
            return None
        ranges = sanitize_ranges(scan)
        turn_rate = self.deskewer.measure_turn_rate(scan, odometry)
        self._self_filter.filter_ranges(scan, ranges, is_turning=turn_rate > _MIN_TURN_RATE)
        projected = self.deskewer.project_scan(now, scan, ranges, odometry, turn_rate)

        def check_map() -> bool | None:
            if floor.wall_index is None or from_odom is None:
                return None
            return has_walls_in_range(projected, from_odom, floor.wall_index, scan.range_max)

        return projected if self.scan_monitor.check_returns(now, projected, check_map) else None

    def _refine_transform(self, now: float, floor: Floor) -> Pose | None:
        tracker, refiner = self.pose_tracker, self._pose_refiner
        localization, odom = tracker.localization, tracker.odom
        if not (localization and odom and floor.wall_index and self.recent_scans):
            refiner.reset_state()
            return localization
        refiner.add_motion(tracker.odometry.motion)
        return refiner.refine_transform(
            now, odom, localization, self.recent_scans[-1], floor.wall_index
        )

    def _update_obstacles(
        self,
        now: float,
        scan: ProjectedScan,
        from_odom: Pose,
        floor: Floor,
        obstacles: ObstacleLayer,
    ) -> None:
        in_range = scan.hit_ranges < OBSTACLE_RANGE
        odom_hits, ranges = scan.hits[in_range], scan.hit_ranges[in_range]
        if self.is_mismatched:  # nothing can be placed on the map, but tracks must stay current
            self.obstacle_tracker.process_scan(scan, odom_hits)
            return
        hits, errors = from_odom.transform(odom_hits), ranges * scan.bearing_error
        tolerances = _WALL_TOLERANCE + _WALL_TOLERANCE_SLOPE * ranges + errors
        is_unmapped = floor.fixed_clearance[floor.raster.pixels(hits)] > tolerances
        is_marked = is_unmapped & (errors < _MAX_MARKING_ERROR)

        def measure_overshoot(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return scan.measure_overshoot(from_odom.inverse().transform(points), CLEARING_MARGIN)

        pose = self.pose_tracker.pose
        assert pose is not None
        ages = np.zeros(len(hits))
        ages[is_marked] = obstacles.integrate_scan(
            now, hits[is_marked], measure_overshoot, pose, self._robot_radius
        )
        self.obstacle_tracker.process_scan(
            scan, odom_hits[is_unmapped & (ages < 1.5 * HISTORY_DURATION)]
        )
