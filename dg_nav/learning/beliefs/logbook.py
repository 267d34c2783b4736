"""The latest moves made from each cell."""

from __future__ import annotations

import numpy as np

DEPTH = 24  # Moves kept for each cell.


class Logbook:
    """Arrays `[cell, entry]`, newest first.

    Attributes:
        moves, slots: the move asked for, and the slot of the stencil in which it ended.
        paces: its cost for each cell of length; 0 where there is no entry yet.
        clear: the chance that no wall or door stopped it.
        times: when it was made, counted in moves. Float32 rounds the billionth by up to 32, which
            is little beside the half-lives that ages are held against.
    """

    def __init__(self, count: int) -> None:
        self._entries = np.zeros(
            (count, DEPTH),
            [("moves", "i1"), ("slots", "i1"), ("paces", "f4"), ("clear", "f4"), ("times", "f4")],
        )
        self.moves, self.slots = self._entries["moves"], self._entries["slots"]
        self.paces, self.clear = self._entries["paces"], self._entries["clear"]
        self.times = self._entries["times"]

    def add(self, cell: int, move: int, slot: int, pace: float, clear: float, time: int) -> None:
        entries = self._entries[cell]
        entries[1:] = entries[:-1]
        entries[0] = move, slot, pace, clear, time

    def add_many(self, cells: np.ndarray, **columns: np.ndarray) -> None:
        """Add entries given oldest first, with one array for each attribute."""
        order = np.argsort(cells, kind="stable")
        used, counts = np.unique(cells, return_counts=True)
        older = (np.arange(DEPTH) - counts[:, None]) % DEPTH
        self._entries[used] = self._entries[used[:, None], older]
        places = counts.cumsum().repeat(counts) - 1 - np.arange(len(cells))
        kept = order[places < DEPTH]
        for name, column in columns.items():
            self._entries[name][cells[kept], places[places < DEPTH]] = column[kept]

    def outcome_counts(self, cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """`[cell, move, slot]`, in that shape: where the moves ended that nothing stopped."""
        rows, entries = np.nonzero(self.clear[cells] > 0.9)
        logged = cells[rows], entries
        places = np.ravel_multi_index((rows, self.moves[logged], self.slots[logged]), shape)
        return np.bincount(places, minlength=np.prod(shape)).reshape(shape)
