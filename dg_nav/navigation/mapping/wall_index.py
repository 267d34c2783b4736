"""The surfaces of a map that a lidar can hit, indexed for scan matching."""

from __future__ import annotations

import cmath

import numpy as np
from scipy.spatial import cKDTree

from dg_nav.navigation.geometry import to_complex, to_points
from dg_nav.navigation.mapping.clearance import free_pixels
from dg_nav.navigation.mapping.occupancy import OccupancyMap

_SPACING = 0.04  # metres; surface points closer than this are merged
_SMOOTHING_RADIUS = 2.2  # times the spacing of surface points
_NEIGHBOUR_COUNT = 7
_FACING_WEIGHT = 0.1  # metres per unit of difference between a normal and the view direction


class WallIndex:
    """Points on the boundary of free space, with unit normals into it. All are complex numbers."""

    def __init__(self, occupancy: OccupancyMap) -> None:
        self.occupancy = occupancy
        points, normals = _extract_boundary(occupancy)
        spacing = max(occupancy.resolution, _SPACING)
        self.points = points
        self.normals = _smooth_normals(points, normals, _SMOOTHING_RADIUS * spacing)
        self._tree = cKDTree(_make_keys(self.points, self.normals), balanced_tree=False)

    def find_nearest(self, hits: np.ndarray, origin: complex) -> np.ndarray:
        """Return the index of the nearest surface point to each hit, as seen from `origin`.

        A surface that faces the lidar is preferred, so that a hit does not match the far side of
        a thin wall.
        """
        views = np.exp(1j * np.angle(origin - hits))
        return self._tree.query(_make_keys(hits, views))[1]

    def sample_pixels(self, origin: complex, bearings: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return the occupancy `[bearing, step]` at distances `steps` along rays from `origin`."""
        occupancy = self.occupancy
        points = to_points(origin + np.exp(1j * bearings)[:, None] * steps)
        indices = np.floor(occupancy.origin.inverse().transform(points) / occupancy.resolution)
        height, width = occupancy.pixels.shape
        columns, rows = indices.clip(0, (width - 1, height - 1)).astype(np.intp).transpose(2, 0, 1)
        return occupancy.pixels[rows, columns]


def _extract_boundary(occupancy: OccupancyMap) -> tuple[np.ndarray, np.ndarray]:
    """Return the midpoints and normals of the pixel edges between free and other pixels."""
    is_free = np.pad(free_pixels(occupancy), 1)
    points, normals = [], []
    for direction, before, after in (
        (1, is_free[:, :-1], is_free[:, 1:]),
        (1j, is_free[:-1], is_free[1:]),
    ):
        for sign, is_edge in ((1, after > before), (-1, before > after)):
            rows, columns = np.nonzero(is_edge)
            edges = (columns - 0.5 + 1j * (rows - 0.5) + direction / 2) * occupancy.resolution
            if occupancy.resolution < _SPACING:
                edges = edges[np.unique(np.round(edges / _SPACING), return_index=True)[1]]
            points.append(edges)
            normals.append(np.full(len(edges), sign * direction, complex))
    return (
        to_complex(occupancy.origin.transform(to_points(np.concatenate(points)))),
        np.concatenate(normals) * cmath.rect(1.0, occupancy.origin.yaw),
    )


def _smooth_normals(points: np.ndarray, normals: np.ndarray, radius: float) -> np.ndarray:
    """Average the normals of neighbours, so that a staircase of pixels becomes an oblique wall."""
    tree = cKDTree(to_points(points), balanced_tree=False)
    distances, neighbours = tree.query(tree.data, _NEIGHBOUR_COUNT, distance_upper_bound=radius)
    others = normals.take(neighbours, mode="clip")
    is_same_side = np.isfinite(distances) & ((others * normals[:, None].conj()).real > -0.5)
    return np.exp(1j * np.angle((others * is_same_side).sum(axis=1)))


def _make_keys(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return np.stack([points, _FACING_WEIGHT * normals], axis=1).view(float)
