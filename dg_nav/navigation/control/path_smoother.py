"""Turns a route of cells into straight segments that keep clear of obstacles."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from dg_nav.navigation.geometry import to_points
from dg_nav.navigation.mapping.floor import Floor

_PIXEL_SEARCH_LENGTH = 1.0  # metres of the route that are searched pixel by pixel
_HORIZON = 12.0  # metres of the route that one segment may replace
_SAMPLE_COUNT = 16  # candidate ends of the segment, on each of those two parts
_COST_TOLERANCE, _PROXIMITY_TOLERANCE = 1.02, 0.02  # a ratio, and metres
_PROXIMITY_COST = 4.0  # extra cost per metre at the minimum clearance
_ESCAPE_COST = 20.0  # the same below the minimum clearance, where the robot may only leave
_REVERSAL_COST = 0.6  # metres
# Shifts of a route point away from obstacles, shortest first. None can cross a wall.
_SHIFTS = to_points(np.r_[0, np.outer([0.05, 0.1, 0.15], 1j ** np.arange(0, 4, 0.5)).ravel()])


class _Segments(NamedTuple):
    costs: np.ndarray  # metres of ordinary surface, including `proximity_costs`
    proximity_costs: np.ndarray
    clearances: np.ndarray  # the minimum along each


def shortcut_path(
    floor: Floor, pace: np.ndarray, start: np.ndarray, route: np.ndarray
) -> np.ndarray:
    """Return the remaining points `[n, 2]`, of which the first is reached in a straight line.

    That line replaces as much of `route` as it can without costing more or passing closer to
    obstacles. `pace` is each cell's cost per unit length. The result is empty if the robot cannot
    get from `start` onto the route.
    """
    min_clearance = min(floor.fit, floor.clearance_at(*start))
    lengths = np.hypot(*np.diff(route, axis=0, prepend=start[None]).T).cumsum()
    joint = min(int(np.searchsorted(lengths, _PIXEL_SEARCH_LENGTH)), len(route) - 1)
    horizon = max(int(np.searchsorted(lengths, _HORIZON)), joint + 1)
    route, shifted = route.copy(), slice(joint, min(horizon, len(route) - 1))
    route[shifted] = _shift_from_obstacles(floor, route[shifted])
    near = _search_pixels(floor, pace, min_clearance, start, route[: joint + 1])
    if not len(near):
        return near
    points = np.concatenate([near, route[joint + 1 :]])
    count = len(near) + horizon - joint - 1

    ends = np.unique(
        np.r_[
            np.linspace(0, len(near) - 1, _SAMPLE_COUNT),
            np.linspace(len(near) - 1, count - 1, _SAMPLE_COUNT),
        ].astype(int)
    )
    starts = np.concatenate([start[None], points[: count - 1], np.tile(start, (len(ends), 1))])
    costs, proximity, clearances = _evaluate_segments(
        floor, pace, starts, np.concatenate([points[:count], points[ends]])
    )
    is_acceptable = (
        (clearances[count:] >= min_clearance)
        & (costs[count:] <= _COST_TOLERANCE * costs[:count].cumsum()[ends] + 0.01)
        & (proximity[count:] <= proximity[:count].cumsum()[ends] + _PROXIMITY_TOLERANCE)
    )
    return points[ends[is_acceptable].max(initial=0) :]


def apply_path_hysteresis(
    floor: Floor, pace: np.ndarray, start: np.ndarray, old: np.ndarray, new: np.ndarray
) -> np.ndarray:
    """Return `new`, unless it reverses the robot for less than `_REVERSAL_COST`.

    Otherwise the robot would oscillate between two routes of equal cost.
    """
    if not (len(old) and len(new)) or (old[0] - start) @ (new[0] - start) >= 0:
        return new
    old = shortcut_path(floor, pace, start, old)
    if not len(old) or not np.array_equal(old[-1], new[-1]):
        return new
    old_cost, new_cost = (
        _evaluate_segments(floor, pace, np.r_[start[None], path[:-1]], path).costs.sum()
        for path in (old, new)
    )
    return old if old_cost < new_cost + _REVERSAL_COST else new


def _shift_from_obstacles(floor: Floor, points: np.ndarray) -> np.ndarray:
    """Return each of `points` moved to the highest clearance nearby."""
    candidates = points[:, None] + _SHIFTS
    clearances = floor.clearance[floor.raster.pixels(candidates.reshape(-1, 2))]
    return points + _SHIFTS[clearances.reshape(-1, len(_SHIFTS)).argmax(axis=1)]


def _compute_pixel_costs(
    floor: Floor, pace: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the total cost per metre, its proximity part, and the clearance at these pixels."""
    clearance, width = floor.clearance[rows, columns], floor.raster.shape[1]
    # A pixel next to a slow cell counts as slow, so that a path does not run along its edge.
    corners = np.add.outer([-width - 1, 1 - width, width - 1, width + 1], rows * width + columns)
    slowest = pace[floor.owner.take(corners, mode="clip")].max(axis=0)
    closeness = ((floor.roomy - clearance) / (floor.roomy - floor.fit)) ** 2
    proximity = closeness * np.where(clearance >= floor.fit, _PROXIMITY_COST, _ESCAPE_COST)
    return slowest * (1 + proximity), proximity, clearance


def _evaluate_segments(
    floor: Floor, pace: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> _Segments:
    spans = ends - starts
    lengths = np.hypot(*spans.T)
    counts = (lengths / (0.75 * floor.raster.resolution)).astype(int) + 1
    firsts = counts.cumsum() - counts
    segment = np.repeat(np.arange(len(counts)), counts)
    fractions = (np.arange(len(segment)) - firsts[segment] + 0.5) / counts[segment]
    pixels = floor.raster.pixels(starts[segment] + spans[segment] * fractions[:, None])
    costs, proximity, clearance = _compute_pixel_costs(floor, pace, *pixels)
    return _Segments(
        np.add.reduceat(costs, firsts) * lengths / counts,
        np.add.reduceat(proximity, firsts) * lengths / counts,
        np.minimum.reduceat(clearance, firsts),
    )


def _search_pixels(
    floor: Floor, pace: np.ndarray, min_clearance: float, start: np.ndarray, route: np.ndarray
) -> np.ndarray:
    """Return the cheapest chain of pixels from `start`, exclusive, to the route's last point."""
    raster = floor.raster
    box = raster.window(np.concatenate([start[None], route]), raster.cell_size + 0.15)
    # Rounding the window's size up lets few lattices serve.
    rows, columns = (
        slice(side.start, min(side.stop + (side.start - side.stop) % 8, end))
        for side, end in zip(box, raster.shape, strict=True)
    )
    rates, _, clearance = _compute_pixel_costs(floor, pace, *np.ogrid[rows, columns])
    rates[(clearance < min_clearance) | (floor.fixed_clearance[rows, columns] <= 0)] = np.inf
    height, width = clearance.shape
    first, last = (
        (row - rows.start) * width + column - columns.start
        for row, column in (raster.pixel(*start), raster.pixel(*route[-1]))
    )
    lattice = _build_lattice(height, width)
    weights = lattice.data * rates.ravel()[lattice.indices]
    graph = csr_matrix((weights, lattice.indices, lattice.indptr), shape=lattice.shape)
    costs, previous = dijkstra(graph, indices=first, return_predecessors=True)
    if not np.isfinite(costs[last]):
        return np.empty((0, 2))
    chain = [last]
    while chain[-1] != first:
        chain.append(previous.item(chain[-1]))
    row, column = np.divmod(np.array(chain[-2:0:-1], int), width)
    return np.r_[raster.centres(row + rows.start, column + columns.start), route[-1:]]


@lru_cache(maxsize=64)
def _build_lattice(height: int, width: int) -> csr_matrix:
    """Return the distances between neighbouring pixels of a rectangle, diagonals included."""
    dy, dx = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]).T
    y, x = np.divmod(np.arange(height * width)[:, None], width)
    inside = (y + dy >= 0) & (y + dy < height) & (x + dx >= 0) & (x + dx < width)
    lengths = np.broadcast_to(np.hypot(dx, dy), inside.shape)[inside]
    neighbours = ((y + dy) * width + x + dx)[inside]
    return csr_matrix(
        (lengths, neighbours, np.r_[0, inside.sum(axis=1).cumsum()]), shape=(len(y), len(y))
    )
