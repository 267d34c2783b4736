"""The edges of solid things, and exact distances and rays to them.

Points are complex numbers, x + iy. An outline is an array [2, edges] of starts and ends, with
free space on the left of each edge.
"""

from __future__ import annotations

import cmath
import math

import numpy as np

from dg_nav.navigation.geometry import Pose


def trace(solid: np.ndarray, resolution: float, origin: Pose) -> np.ndarray:
    """The outline of a bitmap's solid pixels. All that lies outside the bitmap is solid too."""
    padded = np.pad(solid, 1, constant_values=True)
    below, above = padded[:-1, 1:-1], padded[1:, 1:-1]
    left, right = padded[1:-1, :-1].T, padded[1:-1, 1:].T
    edges = [
        runs(below & ~above),
        runs(above & ~below)[::-1],
        1j * runs(right & ~left).conj(),  # mirrored in the diagonal, to undo the transposition
        1j * runs(left & ~right).conj()[::-1],
    ]
    return np.hstack(edges) * cmath.rect(resolution, origin.yaw) + complex(origin.x, origin.y)


def runs(mask: np.ndarray) -> np.ndarray:
    """One edge along +x for each unbroken run in the rows of `mask`."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    return (columns + 1j * rows).reshape(-1, 2).T


def polygon(corners: np.ndarray) -> np.ndarray:
    """The outline of a solid whose corners are given anticlockwise."""
    return np.array([corners, np.concatenate([corners[-1:], corners[:-1]])])


def distances(outline: np.ndarray, point: complex) -> np.ndarray:
    """How far each edge is from `point`."""
    along, offset = outline[1] - outline[0], point - outline[0]
    share = np.minimum(np.maximum((offset / along).real, 0.0), 1.0)
    return np.abs(offset - share * along)


def cast_rays(outline: np.ndarray, origin: complex, bearings: np.ndarray) -> np.ndarray:
    """Return the range from `origin` along each bearing, in radians; inf where there is no edge.

    Each edge is tested only against the rays between its two ends, so the cost follows what is
    in view, not rays times edges.
    """
    edges = outline - origin
    area = (edges[0].conj() * edges[1]).imag
    facing = np.flatnonzero(area > 1e-9)
    edges, area = edges[:, facing], area[facing]

    bearings = (bearings + math.pi) % math.tau - math.pi
    order, ray_count = bearings.argsort(), len(bearings)
    angles = np.angle(edges)
    first, after = bearings[order].searchsorted(angles)
    counts = after - first + ray_count * (angles[1] < angles[0])
    edge = np.repeat(np.arange(len(counts)), counts)
    ray = order[(np.arange(len(edge)) + (first + counts - counts.cumsum())[edge]) % ray_count]

    ranges = np.full(ray_count, np.inf)
    slant = (np.exp(-1j * bearings)[ray] * (edges[1] - edges[0])[edge]).imag
    np.minimum.at(ranges, ray, area[edge] / slant)
    return ranges
