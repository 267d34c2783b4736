"""Simulates a rotating lidar on a moving base."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.types import Scan
from dg_nav.sim.hardware import LidarModel
from dg_nav.sim.obstacles import Disc
from dg_nav.sim.scene import Scene

_HISTORY_LENGTH = 64  # poses; covers one revolution at any step length in use


class RotatingLidar:
    """Measures each beam at its own time, and reports the revolution as the driver would."""

    def __init__(
        self, model: LidarModel, mount: Pose, scene: Scene, rng: np.random.Generator
    ) -> None:
        self._model, self._mount, self._scene, self._rng = model, mount, scene, rng
        self._history: deque[tuple[float, ...]] = deque(maxlen=_HISTORY_LENGTH)
        self._start_revolution(0.0)

    def record_pose(self, time: float, base: Pose) -> None:
        """Append the true pose of the base at `time`."""
        self._history.append((time, *base.compose(self._mount)))

    def poll_scan(self, time: float) -> Scan | None:
        """Return the revolution that has ended by `time`, or None if there is no new one."""
        if time - self._start_time > 2 * self._period:  # earlier revolutions were never read
            self._start_revolution(time - self._model.period)
        end_time = self._start_time + self._period
        if time < end_time:
            return None
        scan = self._measure_scan(time)
        self._start_revolution(end_time)
        return scan

    def _start_revolution(self, time: float) -> None:
        self._start_time = time
        self._period = self._model.period * self._rng.normal(1.0, self._model.period_jitter)

    def _measure_scan(self, time: float) -> Scan:
        model, period = self._model, self._period
        beam_count = round(model.beam_count * period / model.period)
        increment = math.tau / beam_count
        angle_min = self._rng.uniform(0, increment)
        phases = np.arange(beam_count) / beam_count
        beam_times = self._start_time + period * (phases[::-1] if model.is_clockwise else phases)

        times, x, y, yaw = np.array(self._history).T
        origins = np.interp(beam_times, times, x + 1j * y)
        bearings = np.interp(beam_times, times, np.unwrap(yaw)) + angle_min + math.tau * phases
        directions = np.exp(1j * bearings)
        # One cast from the mid-scan position. Only the parallax across each beam is neglected.
        origin, age = origins[beam_count // 2], time - self._start_time - period / 2
        ranges = self._scene.cast_rays(complex(origin), bearings, model.range_max, age)
        is_lost = self._draw_dropouts(origin + np.minimum(ranges, model.range_max) * directions)
        ranges -= ((origins - origin) / directions).real

        range_min, range_max = model.reported_limits or (model.range_min, model.range_max)
        return Scan(
            stamp=self._start_time + period * model.is_stamped_at_end,
            ranges=self._corrupt_ranges(ranges, is_lost),
            angle_min=angle_min,
            angle_increment=increment,
            range_min=range_min,
            range_max=range_max,
            mount=self._mount,
            time_increment=period / beam_count,
        )

    def _draw_dropouts(self, points: np.ndarray) -> np.ndarray:
        """Return which beams, ending at the complex `points`, get no return."""
        rates = np.full(len(points), self._model.dropout_rate)
        for obstacle in self._scene.obstacles:
            if isinstance(obstacle, Disc) and obstacle.dropout_rate:
                is_hit = abs(points - complex(obstacle.x, obstacle.y)) < obstacle.radius + 1e-3
                rates[is_hit] = obstacle.dropout_rate
        return self._rng.random(len(points)) < rates

    def _corrupt_ranges(self, ranges: np.ndarray, is_lost: np.ndarray) -> np.ndarray:
        model, rng = self._model, self._rng
        deviation = model.noise[0] + model.noise[1] * np.minimum(ranges, model.range_max)
        ranges = ranges + deviation * rng.standard_normal(len(ranges))
        for _ in range(rng.binomial(len(ranges), model.spurious_rate)):
            ranges[rng.integers(len(ranges))] = rng.uniform(model.range_min, model.range_max)
        is_invalid = is_lost | (ranges < model.range_min) | (ranges > model.range_max)
        return np.where(is_invalid, model.invalid_range, ranges)
