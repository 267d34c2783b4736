"""Landmarks spread over the floor, and the patch of cells around each."""

from __future__ import annotations

import math

import numpy as np
from scipy.sparse import csgraph

from dg_nav.learning.planning.outlook import Outlook

LEAST_SPACING = 4.0
REACH = 3.5  # Of a patch, in spacings. Over 2 joins neighbouring landmarks; more straightens trips.
NOBODY = 0  # The landmark of an empty slot. Real ones count from 1.
MORE_SLOTS = 4


class Landmarks:
    """Every cell is within `spacing` of a landmark, measured along the ways that are open.

    That makes a few times the square root of the cells. Only scraps of floor that are cut off from
    the rest go without.

    Attributes:
        cells: `[landmark]`, where each is.
        patches: `[landmark]`, the cells within reach of it, in order.
        around: `[cell, slot]`, the landmarks in whose patches the cell lies.
        inward, outward: `[cell, slot]`, the local tables: costs to and from those landmarks.
    """

    def __init__(self, outlook: Outlook, spacing: float | None = None) -> None:
        count = outlook.stencil.count
        self._outlook = outlook
        self.spacing = spacing or max(count**0.25 / math.sqrt(2), LEAST_SPACING)
        self.cells, self.patches = [0], [np.zeros(0, int)]
        self.around = np.zeros((count, 0), np.int16)
        self.inward = self.outward = np.zeros((count, 0), np.float32)
        self._close = np.zeros((count, 0), bool)
        self._covers = np.zeros(count, np.int16)  # How many landmarks are close to each cell.
        self._roomiest = np.argsort(
            (outlook.stencil.around == count).sum(axis=1, dtype=np.int8), kind="stable"
        )

    @property
    def crowded(self) -> bool:
        """Whether there are so many that they should be further apart, as in a maze."""
        return len(self.cells) > 64 + 4 * math.sqrt(len(self.around))

    def share_a_patch(self, cell: int, other: int) -> bool:
        return bool(set(self.around[cell].tolist()) & set(self.around[other].tolist()) - {NOBODY})

    def survey(self) -> None:
        """Take note of the ways that are open now. This comes before any other call."""
        self._ways, pieces = self._outlook.open_ways(), self._outlook.pieces()
        worthy = np.bincount(pieces)[pieces] > self.spacing
        self._candidates = self._roomiest[worthy[self._roomiest]]

    def add(self) -> int | None:
        """A new landmark in the roomiest cell that has none close by, if there is such a cell."""
        self._candidates = self._candidates[self._covers[self._candidates] == 0]
        if len(self._candidates) == 0:
            return None
        self.cells.append(int(self._candidates[0]))
        self.patches.append(np.zeros(0, int))
        return len(self.cells) - 1

    def outline(self, landmark: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find its patch afresh: the cells, their slots for it and their distances from it."""
        old = self.patches[landmark]
        held = old, (self.around[old] == landmark).nonzero()[1]
        self._covers[old] -= self._close[held]
        self.around[held], self.inward[held], self.outward[held] = NOBODY, np.inf, np.inf

        limit = REACH * self.spacing
        distances = csgraph.dijkstra(self._ways, indices=self.cells[landmark], limit=limit)
        cells = np.flatnonzero(distances <= limit)
        self.patches[landmark] = cells.astype(np.int32)
        if self.around[cells].all(axis=1).any():
            self._widen()
        slots, distances = self.around[cells].argmin(axis=1), distances[cells]
        self.around[cells, slots] = landmark
        self._close[cells, slots] = close = distances <= self.spacing
        self._covers[cells] += close
        return cells, slots, distances

    def _widen(self) -> None:
        more = (0, 0), (0, MORE_SLOTS)
        self.around, self._close = np.pad(self.around, more), np.pad(self._close, more)
        self.inward = np.pad(self.inward, more, constant_values=np.inf)
        self.outward = np.pad(self.outward, more, constant_values=np.inf)
