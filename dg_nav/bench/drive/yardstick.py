"""The shortest collision-free path, against which trips are timed."""

from __future__ import annotations

import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from dg_nav.learning.grid import OFFSETS, Grid
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.cells import NOBODY, survey
from dg_nav.navigation.mapping.floor import Floor

_STRIDE = 3  # pixels
_HEADINGS = [
    (x, y)
    for x in range(-_STRIDE, _STRIDE + 1)
    for y in range(_STRIDE + 1)
    if math.gcd(x, y) == 1 and (y or x > 0)
]
# A chain of cells is up to 8.3% longer than the line that it follows, and more round corners.
_LONGER, _CELLS_MORE = 1.1, 8


class Yardstick:
    """Searches the pixels where the bare body fits, joined in 32 directions.

    Only the cells that a nearly shortest chain of cells can cross are searched, so that a trip
    across a building is affordable.
    """

    def __init__(self, floor: Floor, radius: float) -> None:
        self._raster = raster = floor.raster
        self._fits = floor.clearance >= radius
        cells = survey(floor.clearance, raster.span, radius, np.array(OFFSETS))
        self._owner = cells.owner
        self._grid = Grid(raster.width, raster.height, len(OFFSETS), passable=cells.passable)

    def shortest_path(self, start: Pose, goal: Pose) -> np.ndarray:
        """Its points, grazing the walls."""
        ends = [self._raster.pixel(pose.x, pose.y) for pose in (start, goal)]
        found = self._search(self._fits & self._corridor(ends), ends)
        # Cells do not join at a gap that is open only across the corners of pixels.
        return found if len(found) else self._search(self._fits, ends)

    def _corridor(self, ends: list[tuple[int, int]]) -> np.ndarray:
        cells = [self._owner[end] for end in ends]
        if NOBODY in cells:
            return self._fits
        through = sum(self._grid.distances_to(cell, self._grid.passable) for cell in cells)
        near = through <= _LONGER * np.min(through) + _CELLS_MORE
        return np.append(near, True)[self._owner]

    def _search(self, fits: np.ndarray, ends: list[tuple[int, int]]) -> np.ndarray:
        rows, columns = np.nonzero(fits)
        node = np.full(np.add(fits.shape, _STRIDE), -1, np.int32)
        node[rows, columns] = np.arange(len(rows))
        others = np.stack([node[rows + dy, columns + dx] for dx, dy in _HEADINGS], axis=1)
        joined = others >= 0
        lengths = np.broadcast_to(np.hypot(*np.transpose(_HEADINGS)), others.shape)[joined]
        starts = np.r_[0, joined.sum(axis=1).cumsum()]
        graph = csr_matrix((lengths, others[joined], starts), shape=(len(rows),) * 2)
        first, last = (node[end] for end in ends)
        _, previous = dijkstra(graph, directed=False, indices=last, return_predecessors=True)
        chain = [first]
        while chain[-1] != last:
            if previous[chain[-1]] < 0:
                return np.empty((0, 2))
            chain.append(previous[chain[-1]])
        return self._raster.centres(rows[chain], columns[chain])
