"""Detects and tracks moving obstacles. Positions and velocities are complex, in the odom frame."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from dg_nav.navigation.geometry import to_complex
from dg_nav.navigation.perception.projected_scan import ProjectedScan

HISTORY_DURATION = 0.6  # seconds of scans and of observations that are compared
_FREE_MARGIN = 0.05  # metres around a hit that an earlier scan must have shown free
_OCCLUSION_DEPTH = 0.15  # metres by which the previous scan must have ended short of a hit
_MAX_HIT_COUNT = 60
_CLUSTER_RADIUS = 0.45  # metres; covers both legs of a person
_MIN_CLUSTER_SIZE = 3  # hits
_MIN_MOVING_HIT_COUNT = 2
_MAX_SPEED, _GATE_MARGIN = 2.0, 0.25  # m/s and metres, for association
_CONFIRMATION_COUNT = 3  # observations
_MIN_DISPLACEMENT, _MIN_SPEED = 0.12, 0.25  # metres and m/s
_TENTATIVE_TIMEOUT, _CONFIRMED_TIMEOUT = 0.3, 1.5  # seconds without an observation


class Track:
    """One obstacle. It is confirmed once it has moved consistently over several scans."""

    def __init__(self, time: float, position: complex) -> None:
        self.time, self.position, self.velocity = time, position, 0j
        self.is_confirmed = False
        self.observation_count = 1
        self._observations = deque([(time, position)])

    @property
    def is_new(self) -> bool:
        """Whether there are too few observations to tell motion from noise."""
        return self.observation_count < _CONFIRMATION_COUNT

    def predict_position(self, time: float) -> complex:
        return self.position + self.velocity * (time - self.time)

    def add_observation(self, time: float, position: complex, is_in_free_space: bool) -> None:
        observations = self._observations
        while len(observations) > 2 and observations[0][0] < time - HISTORY_DURATION:
            observations.popleft()
        first_time, first_position = observations[0]
        displacement = position - first_position
        step, residual = abs(position - self.position), abs(position - self.predict_position(time))
        self.time, self.position = time, position
        self.velocity = displacement / max(time - first_time, 1e-3)
        self.observation_count += 1
        observations.append((time, position))
        is_moving = abs(displacement) > _MIN_DISPLACEMENT and abs(self.velocity) > _MIN_SPEED
        is_predictable = residual < step  # the prediction beats assuming no motion
        self.is_confirmed |= is_moving and is_predictable and is_in_free_space and not self.is_new


class DynamicObstacleTracker:
    """Clusters hits in space that recent scans showed free, and associates them across scans.

    A cluster that emerges from behind a corner starts a track too, one scan earlier than its motion
    could show.
    """

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.last_motion_time = -math.inf  # of any confirmed track
        self._scans: deque[ProjectedScan] = deque()

    def process_scan(self, scan: ProjectedScan, new_hits: np.ndarray) -> None:
        """Process `scan`, whose `new_hits` `[n, 2]` are on neither the map nor a known obstacle."""
        while len(self._scans) > 2 and self._scans[0].time < scan.time - HISTORY_DURATION:
            self._scans.popleft()
        for cluster in self._detect_clusters(new_hits[:: len(new_hits) // _MAX_HIT_COUNT + 1]):
            self._associate_cluster(scan.time, *cluster)
        self._scans.append(scan)
        self.tracks = [
            track
            for track in self.tracks
            if scan.time - track.time
            < (_CONFIRMED_TIMEOUT if track.is_confirmed else _TENTATIVE_TIMEOUT)
        ]

    def _detect_clusters(self, hits: np.ndarray) -> list[tuple[complex, bool]]:
        """Return each cluster's centroid, and whether it has entered free space."""
        if len(hits) < _MIN_CLUSTER_SIZE or not self._scans:
            return []
        oldest, newest = self._scans[0], self._scans[-1]
        is_moving = oldest.was_free(hits, _FREE_MARGIN) | newest.was_free(hits, _FREE_MARGIN)
        is_emerging = newest.measure_range_error(hits) < -_OCCLUSION_DEPTH
        points, clusters = to_complex(hits), []
        is_unassigned = np.ones(len(points), bool)
        while (is_seed := is_unassigned & (is_moving | is_emerging)).sum() >= _MIN_MOVING_HIT_COUNT:
            seed = points[is_seed.argmax()]
            centre = points[is_unassigned & (abs(points - seed) < _CLUSTER_RADIUS)].mean()
            is_member = is_unassigned & (abs(points - centre) < _CLUSTER_RADIUS)
            is_unassigned &= ~is_member
            is_in_free_space = bool(is_moving[is_member].sum() >= _MIN_MOVING_HIT_COUNT)
            evidence = is_member if is_in_free_space else is_member & is_emerging
            if evidence.sum() >= _MIN_CLUSTER_SIZE:
                clusters.append((complex(points[is_member].mean()), is_in_free_space))
        return clusters

    def _associate_cluster(self, time: float, position: complex, is_in_free_space: bool) -> None:
        candidates = [
            track
            for track in self.tracks
            if 0 < time - track.time <= HISTORY_DURATION
            and abs(position - track.position) < _GATE_MARGIN + _MAX_SPEED * (time - track.time)
        ]
        if candidates:
            track = min(candidates, key=lambda track: abs(position - track.predict_position(time)))
            track.add_observation(time, position, is_in_free_space)
            if track.is_confirmed:
                self.last_motion_time = time
        else:
            self.tracks.append(Track(time, position))
