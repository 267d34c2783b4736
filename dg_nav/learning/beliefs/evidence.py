"""What each cell's own moves say of the motion patterns."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.rows import make_room

DISBELIEF = 1e-7  # No pattern is ruled out further than this, so that a floor can change.
LEVELS = 65_535


class Evidence:
    """Likelihoods `[cell, pattern]`, scaled so that each cell's largest is 1.

    A cell that was never set says nothing, and takes up no memory. The others are the largest part
    of a well known floor, so they are kept in 16 bits: as fourth roots, true to 0.2% at worst.
    """

    def __init__(self, cells: int, patterns: int) -> None:
        self._roots = np.full((1, patterns), LEVELS, np.uint16)
        self._row, self._rows = np.zeros(cells + 1, np.int32), 1  # Walls come last, and use row 0.

    @property
    def cells(self) -> np.ndarray:
        """Those that have been set."""
        return np.flatnonzero(self._row)

    def __getitem__(self, cells: np.ndarray | int) -> np.ndarray:
        likelihoods = self._roots.take(self._row[cells], axis=0).astype(np.float32)
        likelihoods *= np.float32(1 / LEVELS)
        np.square(likelihoods, out=likelihoods)
        return np.square(likelihoods, out=likelihoods)

    def __setitem__(self, cells: np.ndarray, likelihoods: np.ndarray) -> None:
        if len(new := cells[self._row[cells] == 0]):
            self._row[new] = self._rows + np.arange(len(new))
            self._rows += len(new)
            make_room(self._roots, self._rows)
        scaled = np.maximum(likelihoods / likelihoods.max(axis=1, keepdims=True), DISBELIEF)
        self._roots[self._row[cells]] = np.rint(LEVELS * np.sqrt(np.sqrt(scaled)))
