"""Tells an edited or grown map of one place from the map of another."""

from __future__ import annotations

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED, OccupancyMap

SQUARE = 0.1  # metres
_NEAR = 1.5  # squares within which two walls are one
_MOST_MISSING = 0.2  # share of walls, between two maps of one place
_UNRELATED = 0.6  # share of walls missing, past what SLAM corrects
_SAMPLES = 300
_FARTHEST_SHIFT = 50  # squares
_TURNS = (0.0, 0.1, -0.1, 0.2, -0.2)  # radians; more than this leaves too few walls in common


def wall_fingerprint(occupancy: OccupancyMap) -> np.ndarray:
    """[n, 2]: the squares, of a lattice fixed in the frame, that hold the face of a wall."""
    solid = occupancy.pixels > OCCUPIED // 2
    if not solid.any():  # then the outline of the floor has to do
        solid = occupancy.pixels == FREE
    rows, columns = np.nonzero(solid & ~ndimage.binary_erosion(solid))
    points = occupancy.origin.transform((np.c_[columns, rows] + 0.5) * occupancy.resolution)
    return squares_under(points)


def squares_under(points: np.ndarray) -> np.ndarray:
    """The fingerprint of walls that are known as points."""
    return np.unique(np.floor(points / SQUARE).astype(np.int32), axis=0)


def difference(old: np.ndarray, new: np.ndarray) -> str:
    """Why two fingerprints are not of the same place in the same frame; empty if they are."""
    if np.array_equal(old, new):
        return ""
    if not (len(old) and len(new)):
        return "only one of the two has a map"
    # Growing a map or adding a wall keeps the old walls. Cropping or erasing brings no new ones.
    part, whole = min((old, new), (new, old), key=lambda pair: _share_missing(*pair))
    missing = _share_missing(part, whole)
    if missing > _MOST_MISSING:
        return f"only {1 - missing:.0%} of the walls agree"
    # Walls still overlap after a slide along them or a slight turn, so look for a better fit.
    for turn in _TURNS:
        fitted = _fit(part, whole, turn)
        if _share_missing(fitted, whole) < missing / 2 - 0.01:
            distance = np.hypot(*(fitted - part).T).max() * SQUARE
            return f"the same walls stand up to {distance:.1f} m away"
    return ""


def are_unrelated(old: np.ndarray | None, new: np.ndarray | None) -> bool:
    """Whether two maps share too few walls for the one to have grown from the other."""
    if old is None or new is None or not (len(old) and len(new)):
        return False
    return min(_share_missing(old, new), _share_missing(new, old)) > _UNRELATED


def _share_missing(walls: np.ndarray, among: np.ndarray) -> float:
    distances, _ = KDTree(among).query(walls, distance_upper_bound=_NEAR)
    return float(np.isinf(distances).mean())


def _fit(part: np.ndarray, whole: np.ndarray, turn: float) -> np.ndarray:
    """`part` turned, then slid by the offset that lays most of its squares on those of `whole`."""
    centre = part.mean(axis=0)
    turned = Pose(centre[0], centre[1], turn).transform(part - centre).round()
    samples = np.random.default_rng(0).permutation(turned)[:_SAMPLES]
    pairs = KDTree(samples).sparse_distance_matrix(
        KDTree(whole), _FARTHEST_SHIFT, output_type="ndarray"
    )
    if not len(pairs):
        return turned
    offsets = (whole[pairs["j"]] - samples[pairs["i"]]) @ (1, 1j)
    shifts, votes = np.unique(offsets, return_counts=True)
    best = shifts[votes.argmax()]
    return turned + np.array([best.real, best.imag])
