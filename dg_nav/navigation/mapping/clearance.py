"""How far each pixel is from anything that the robot must not touch."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from dg_nav.navigation.mapping.occupancy import FREE, OccupancyMap
from dg_nav.navigation.mapping.raster import Raster

_BAND = 128  # rows resampled at a time, which bounds the memory for a large map


def free_pixels(occupancy: OccupancyMap) -> np.ndarray:
    """Unknown space is not free: it may be stairs, or a wall that the map left grey."""
    return (occupancy.pixels >= FREE) & (occupancy.pixels <= occupancy.free_up_to)


def free_extent(occupancy: OccupancyMap) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper corner, in the map's frame, of the box round its free space."""
    free = free_pixels(occupancy)
    if not free.any():
        raise ValueError("the map has no free space")
    rows = np.flatnonzero(free.any(axis=1))
    firsts, lasts = free.argmax(axis=1), free.shape[1] - 1 - free[:, ::-1].argmax(axis=1)
    rows, columns = np.r_[rows, rows], np.r_[firsts[rows], lasts[rows]]
    points = occupancy.origin.transform((np.c_[columns, rows] + 0.5) * occupancy.resolution)
    half = occupancy.resolution / 2
    return points.min(axis=0) - half, points.max(axis=0) + half


def clearance_from_map(raster: Raster, occupancy: OccupancyMap, cap: float) -> np.ndarray:
    """Distance to whatever is not free in the map, or beyond its edge."""
    return _distance_to(
        np.pad(~free_pixels(occupancy), 1, constant_values=True), occupancy, raster, cap
    )


def clearance_from_mask(raster: Raster, mask: OccupancyMap, cap: float) -> np.ndarray:
    """Distance to a keep-out mask's marked pixels. Beyond its edge nothing is kept out."""
    border = int(cap / mask.resolution) + 2
    return _distance_to(np.pad(mask.pixels > mask.free_up_to, border), mask, raster, cap)


def _distance_to(
    blocked: np.ndarray, source: OccupancyMap, raster: Raster, cap: float
) -> np.ndarray:
    """Measure on the source's own pixels and resample after, so that no thin wall is lost."""
    clearance = np.full(raster.shape, cap, np.float32)
    border = (blocked.shape[0] - source.pixels.shape[0]) // 2
    reach = int(cap / source.resolution) + 2
    distance = np.full(blocked.shape, cap, np.float32)
    for start in range(0, len(blocked), _BAND):
        first = max(start - reach, 0)
        band = blocked[first : start + _BAND + reach]
        if band.any():
            pixels = ndimage.distance_transform_edt(~band)[start - first :][:_BAND]
            distance[start : start + _BAND] = (pixels - 0.5) * source.resolution
    to_source = source.origin.inverse()
    for start in range(0, len(clearance), _BAND):
        rows, columns = np.mgrid[start : min(start + _BAND, len(clearance)), : raster.shape[1]]
        at = to_source.transform(raster.centres(rows, columns)) / source.resolution
        at += border - 0.5
        clearance[start : start + _BAND] = ndimage.map_coordinates(
            distance, (at[..., 1], at[..., 0]), order=1, mode="nearest"
        )
    return clearance.clip(0, cap)


def clearance_within(raster: Raster, bounds: tuple[float, ...], cap: float) -> np.ndarray:
    """Open floor inside the bounds. They are no wall: only the robot's centre stays within."""
    clearance = np.zeros(raster.shape, np.float32)
    clearance[raster.window(np.reshape(bounds, (2, 2)), -raster.resolution / 2)] = cap
    return clearance


def distance_to_points(
    raster: Raster, window: tuple[slice, slice], points: np.ndarray
) -> np.ndarray:
    """For each pixel of the window, how far the nearest of the points inside that window is."""
    rows, columns = raster.pixels(points)
    rows, columns = rows - window[0].start, columns - window[1].start
    height, width = (side.stop - side.start for side in window)
    inside = np.flatnonzero((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width))
    if not inside.size:
        return np.full((height, width), np.inf)
    point_at = np.full((height, width), -1)
    point_at[rows[inside], columns[inside]] = inside
    nearest = point_at[
        tuple(
            ndimage.distance_transform_edt(
                point_at < 0, return_distances=False, return_indices=True
            )
        )
    ]
    # Measuring to the point itself, not to its pixel, keeps a narrow door its true width.
    x, y = ((points - raster.corner) / raster.resolution - 0.5).T
    across = x[nearest] - np.arange(window[1].start, window[1].stop)
    along = y[nearest] - np.arange(window[0].start, window[0].stop)[:, None]
    return np.sqrt(across * across + along * along) * raster.resolution
