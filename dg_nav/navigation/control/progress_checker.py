"""Detects a trip that makes no progress, from the robot's motion alone."""

from __future__ import annotations

from dg_nav.navigation.geometry import Pose

_STUCK_TIMEOUT, _STUCK_RADIUS = 45.0, 0.3  # seconds and metres
_LOOP_TIMEOUT = 120.0  # seconds without a new cell, plus the time to retrace the visited ones
_MAX_SLOWDOWN = 10.0  # factor by which a surface may slow that retracing


class ProgressChecker:
    def __init__(self, seconds_per_cell: float) -> None:
        self._seconds_per_cell = seconds_per_cell
        self._visited_cells: set[int] = set()
        self._reference_pose: Pose | None = None
        self._stuck_time = self._revisit_time = 0.0

    def check_progress(self, dt: float, pose: Pose, cell: int) -> str | None:
        """Record one cycle of `dt` seconds, and return why the trip must fail, or None."""
        self._stuck_time += dt
        self._revisit_time += dt
        if self._reference_pose is None or pose.distance_to(self._reference_pose) > _STUCK_RADIUS:
            self._reference_pose, self._stuck_time = pose, 0.0
        if cell not in self._visited_cells:
            self._visited_cells.add(cell)
            self._revisit_time = 0.0
        if self._stuck_time > _STUCK_TIMEOUT:
            return f"the robot has been stuck for {_STUCK_TIMEOUT:.0f} s"
        retrace_time = len(self._visited_cells) * self._seconds_per_cell * _MAX_SLOWDOWN
        if self._revisit_time > _LOOP_TIMEOUT + retrace_time:
            return "the robot is going round in circles"
        return None
