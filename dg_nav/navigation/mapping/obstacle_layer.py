"""Obstacles that the map does not show. Without a map, those include the walls."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum

import numpy as np

from dg_nav.navigation.geometry import Pose, to_complex
from dg_nav.navigation.mapping.floor import Floor

OBSTACLE_RANGE = 3.0  # metres within which scans mark and clear
CLEARING_MARGIN = 0.03  # metres on each side of a point that beams must pass through

# Each point accumulates evidence, and is removed at 0.
_HIT_EVIDENCE, _CONFIRMED_EVIDENCE, _MAX_EVIDENCE = 3.0, 4.0, 12.0
_PASS_EVIDENCE = -4.0  # beams returned from behind the point
_NO_RETURN_EVIDENCE = -0.75  # some returned nothing: open space, or a dark surface
_MAX_MISSING_FRACTION = 0.1  # of the beams around a point, for a pass; 0 for a thin one
_MIN_OVERSHOOT = 0.05  # metres
_BLIND_MARGIN = 0.15  # metres from the body within which an obstacle may be below `range_min`
# Distant beams pass on both sides of a thin leg, so only a close scan may clear one.
_THIN_RANGE, _THIN_CLEARING_RANGE = 1.0, 0.45  # metres from the body
_THIN_WIDTH, _THIN_ISOLATION = 0.06, 0.12  # metres
_MIN_THIN_AGE = 0.5  # seconds; a person's leg does not stay in one pixel for longer
_LIFETIME = 600.0  # seconds out of view after which a closed door is tried again
_REDRAW_PERIOD = 0.19  # seconds
_EXPIRY_RADIUS = 0.5  # metres

_SCANNED = np.dtype(
    [
        ("point", float, 2),
        ("pixel", np.intp),
        ("first_time", float),
        ("time", float),
        ("evidence", float),
        ("is_confirmed", bool),
        ("is_thin", bool),
    ],
    align=True,
)
_MARKED = np.dtype([("point", float, 2), ("time", float), ("lifetime", float)])

#: As `ProjectedScan.measure_overshoot`, for points in the layer's frame.
OvershootQuery = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Mark(Enum):
    """An obstacle that scans cannot clear. The value is its lifetime in seconds."""

    TRAFFIC = 120.0
    BUMP = _LIFETIME
    CLIFF = math.inf


class ObstacleLayer:
    """Stores obstacles as points, and draws the confirmed ones into a floor's clearance."""

    def __init__(self, cliffs: np.ndarray | None = None) -> None:
        self._scanned, self._marked = np.empty(0, _SCANNED), np.empty(0, _MARKED)
        self._floor: Floor | None = None
        self._pending: list[np.ndarray] = []  # points that changed since the last redraw
        self._redraw_time = -math.inf
        if cliffs is not None:
            self.add_marks(math.inf, cliffs, Mark.CLIFF)

    @property
    def points(self) -> np.ndarray:
        """`[n, 2]`: all obstacles, including those that only one scan has shown."""
        return np.concatenate([self._scanned["point"], self._marked["point"]])

    @property
    def confirmed_points(self) -> np.ndarray:
        return self._scanned["point"][self._scanned["is_confirmed"]]

    @property
    def cliff_points(self) -> np.ndarray:
        return self._marked["point"][self._marked["lifetime"] == Mark.CLIFF.value]

    def attach_floor(self, floor: Floor) -> None:
        """Draw into `floor` from now on. The evidence is kept, since SLAM replaces maps often."""
        if floor is not self._floor:
            self._floor = floor
            self._scanned["pixel"] = self._compute_pixels(self._scanned["point"])
            self._scanned = self._scanned[np.unique(self._scanned["pixel"], return_index=True)[1]]
            self._pending = [self.points]
            self._redraw_clearance()

    def clear_all(self) -> None:
        self._remove_points(scanned=True, marked=True)

    def clear_scanned(self) -> None:
        """Drop the scanned points, which are misplaced after a jump of the pose."""
        self._remove_points(scanned=True)

    def clear_marks(self, kind: Mark) -> None:
        self._remove_points(marked=self._marked["lifetime"] == kind.value)

    def expire_points(self, before: float, near: Pose | None = None) -> None:
        """Drop what was last observed before the time `before`, everywhere or `near` one pose."""
        scanned, marked = (each["time"] < before for each in (self._scanned, self._marked))
        marked &= self._marked["lifetime"] != Mark.CLIFF.value
        if near is not None:
            scanned &= _measure_distances(self._scanned["point"], near) < _EXPIRY_RADIUS
            marked &= _measure_distances(self._marked["point"], near) < _EXPIRY_RADIUS
        self._remove_points(scanned, marked)

    def add_marks(self, now: float, points: np.ndarray, kind: Mark) -> None:
        """Add `points` `[n, 2]` that the lidar does not show."""
        added = np.empty(len(points), _MARKED)
        added["point"], added["time"], added["lifetime"] = points, now, kind.value
        self._marked = np.concatenate([self._marked, added])
        self._pending.append(points)
        self._redraw_clearance()

    def integrate_scan(
        self,
        now: float,
        hits: np.ndarray,
        measure_overshoot: OvershootQuery,
        robot: Pose,
        radius: float,
    ) -> np.ndarray:
        """Add one scan's evidence.

        Args:
            hits: `[n, 2]`, its returns that are not on the map, in scan order.
            measure_overshoot: compares points with its beams.
            robot, radius: the robot's footprint.

        Returns:
            `[n]`, the seconds for which the pixel of each hit has been occupied.
        """
        ages = np.zeros(len(hits))
        if len(self._scanned):
            self._apply_misses(now, measure_overshoot, robot, radius)
        if len(hits):
            is_close = _measure_distances(hits, robot) < radius + _THIN_RANGE
            ages = self._apply_hits(now, hits, is_close)
        if len(self._scanned):
            self._update_membership()
        if (is_expired := self._marked["time"] + self._marked["lifetime"] < now).any():
            self._remove_points(marked=is_expired)
        if self._pending and now - self._redraw_time >= _REDRAW_PERIOD:
            self._redraw_time = now
            self._redraw_clearance()
        return ages

    def _apply_misses(
        self, now: float, measure_overshoot: OvershootQuery, robot: Pose, radius: float
    ) -> None:
        scanned = self._scanned
        distances = _measure_distances(scanned["point"], robot)
        max_distances = np.where(scanned["is_thin"], radius + _THIN_CLEARING_RANGE, OBSTACLE_RANGE)
        if len(near := np.flatnonzero(distances < max_distances)):
            overshoot, missing_fraction = measure_overshoot(scanned["point"][near])
            is_protected = (distances[near] < radius + _BLIND_MARGIN) & scanned["is_confirmed"][
                near
            ]
            no_return = _NO_RETURN_EVIDENCE * ~is_protected
            is_thin = scanned["is_thin"][near]
            is_passed = missing_fraction <= _MAX_MISSING_FRACTION * ~is_thin
            change = np.where(is_passed, _PASS_EVIDENCE, no_return / (1 + 2 * is_thin))
            scanned["evidence"][near] += change * ~(overshoot < _MIN_OVERSHOOT)
        is_removed = distances < radius - 0.02  # under the robot
        if self._floor is not None and self._floor.occupancy is not None:
            is_removed |= scanned["time"] < now - _LIFETIME
        scanned["evidence"][is_removed] = 0.0

    def _apply_hits(self, now: float, hits: np.ndarray, is_close: np.ndarray) -> np.ndarray:
        """Keep one point per pixel, sorted by pixel."""
        pixels = self._compute_pixels(hits)
        known = self._scanned["pixel"]
        is_new = np.append(known, -1)[known.searchsorted(pixels)] != pixels
        if is_new.any():
            new_pixels, first = np.unique(pixels[is_new], return_index=True)
            added = np.zeros(len(first), _SCANNED)
            added["point"], added["pixel"] = hits[is_new][first], new_pixels
            added["first_time"] = now
            merged = np.concatenate([self._scanned, added])
            self._scanned = merged[merged["pixel"].argsort()]
        scanned = self._scanned
        indices = scanned["pixel"].searchsorted(pixels)
        evidence = np.maximum(scanned["evidence"][indices], 0.0) + _HIT_EVIDENCE
        scanned["evidence"][indices] = np.minimum(evidence, _MAX_EVIDENCE)
        scanned["time"][indices] = now
        ages = now - scanned["first_time"][indices]
        if (is_judged := is_close & (ages > _MIN_THIN_AGE)).any():
            scanned["is_thin"][indices[is_judged]] = _find_thin_hits(hits)[is_judged]
        return ages

    def _compute_pixels(self, points: np.ndarray) -> np.ndarray:
        assert self._floor is not None
        rows, columns = self._floor.raster.pixels(points)
        return rows * self._floor.raster.shape[1] + columns

    def _update_membership(self) -> None:
        """Confirm and remove points by their evidence."""
        scanned = self._scanned
        is_removed, was_confirmed = scanned["evidence"] <= 0, scanned["is_confirmed"]
        is_evident = (scanned["evidence"] >= _CONFIRMED_EVIDENCE) | scanned["is_thin"]
        is_changed = np.where(was_confirmed, is_removed, is_evident)
        if is_changed.any():
            self._pending.append(scanned["point"][is_changed])
            scanned["is_confirmed"] |= is_changed
        if is_removed.any():
            self._scanned = scanned[~is_removed]

    def _remove_points(
        self, scanned: np.ndarray | bool = False, marked: np.ndarray | bool = False
    ) -> None:
        is_scanned = np.broadcast_to(scanned, self._scanned.shape)
        is_marked = np.broadcast_to(marked, self._marked.shape)
        self._pending += [self._scanned["point"][is_scanned], self._marked["point"][is_marked]]
        self._scanned, self._marked = self._scanned[~is_scanned], self._marked[~is_marked]
        self._redraw_clearance()

    def _redraw_clearance(self) -> None:
        changed, self._pending = np.concatenate(self._pending), []
        if self._floor is None or not len(changed):
            return
        changed = changed.clip(self._floor.raster.corner, self._floor.raster.far_corner)
        points = np.concatenate([self.confirmed_points, self._marked["point"]])
        if np.ptp(changed, axis=0).max() <= 4 * OBSTACLE_RANGE:
            self._floor.place_obstacles(points, changed)
            return
        # Distant changes are drawn tile by tile, so that the space between them is not redrawn.
        tiles = np.floor(changed / (4 * OBSTACLE_RANGE)) @ (1, 1j)
        for tile in np.unique(tiles):
            self._floor.place_obstacles(points, changed[tiles == tile])


def _find_thin_hits(hits: np.ndarray) -> np.ndarray:
    """Return which of `hits` `[n, 2]`, in scan order, belong to a narrow, isolated cluster."""
    points = to_complex(hits)
    firsts = np.flatnonzero(abs(np.diff(points, prepend=np.inf)) > _THIN_ISOLATION)
    counts = np.diff(firsts, append=len(points))
    return np.repeat(abs(points[firsts] - points[firsts + counts - 1]) < _THIN_WIDTH, counts)


def _measure_distances(points: np.ndarray, pose: Pose) -> np.ndarray:
    return np.hypot(points[:, 0] - pose.x, points[:, 1] - pose.y)
