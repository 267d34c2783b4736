"""Tables with a row for each cell, which take up memory only for the rows that differ."""

from __future__ import annotations

from typing import Any

import numpy as np

MORE_ROWS = 512  # Spare, each time that a table is lengthened.
LEVELS = 1024  # Far finer than the change in a chance that is worth planning again for.


def make_room(table: np.ndarray, rows: int) -> None:
    """Lengthen a table in place, of which there must be no view, to hold so many rows."""
    if rows > len(table):
        table.resize((rows + MORE_ROWS, *table.shape[1:]), refcheck=False)


def _keys(rows: np.ndarray) -> list[int]:
    """Hashes of 64 bits, which only rows that are alike share in practice."""
    return [hash(row.tobytes()) for row in np.ceil(rows * LEVELS).astype(np.uint16)]


class Pool:
    """Rows of chances, each kept once however many use it. Row 0 is all zeros.

    A row stands in for any that has zeros in the same places, and rounds to the same levels.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.rows = np.zeros((1, *shape), np.float32)
        self._users = np.zeros(1, np.int32)
        self._places = dict.fromkeys(_keys(self.rows), 0)
        self._vacant: list[int] = []

    def swap(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Give up the rows in the places `old` for the rows `new`, and return their places."""
        new = np.asarray(new, np.float32)
        places = np.array(list(map(self._place_of, _keys(new), new)), np.int32)
        np.add.at(self._users, places, 1)
        np.subtract.at(self._users, old, 1)
        unused = np.unique(old[(self._users[old] == 0) & (old > 0)])
        self._vacant += [self._places.pop(key) for key in _keys(self.rows[unused])]
        return places

    def _place_of(self, key: int, row: np.ndarray) -> int:
        if (place := self._places.get(key)) is None:
            self._places[key] = place = self._vacant.pop() if self._vacant else len(self._places)
            for table in (self.rows, self._users):
                make_room(table, place + 1)
            self.rows[place] = row
        return place


class PooledRows:
    """Read like an array `[cell, ...]` that starts as zeros, and set by distinct whole rows."""

    def __init__(self, pool: Pool, count: int) -> None:
        self._pool, self._places = pool, np.zeros(count, np.int32)

    def __getitem__(self, index: Any) -> np.ndarray:
        if isinstance(index, tuple):
            return self._pool.rows[(self._places[index[0]], *index[1:])].copy()
        return self._pool.rows.take(self._places[index], axis=0)

    def __setitem__(self, cells: np.ndarray, rows: np.ndarray) -> None:
        self._places[cells] = self._pool.swap(self._places[cells], rows)
