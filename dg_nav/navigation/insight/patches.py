"""A scattered set of places, and which of them touch."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

_ROW = 2**32
_AROUND = [dy * _ROW + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1)]


class Patchwork:
    """The distinct places among those given. Its size does not depend on how far apart they lie.

    Attributes:
        places: `[place, 2]`.
        index: for each place given, its row in `places`.
    """

    def __init__(self, given: np.ndarray) -> None:
        keys = given.astype(np.int64) @ (1, _ROW)
        keys, first, self.index = np.unique(keys, return_index=True, return_inverse=True)
        self.places = given[first].astype(np.int64)
        wanted = np.add.outer(_AROUND, keys)
        found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        self._around = np.where(keys[found] == wanted, found, -1)  # [9, place]; -1 for none

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each place, the sum of the values of the times that it was given."""
        return np.bincount(self.index, values, len(self.places)).astype(float)

    def nearby(self, values: np.ndarray) -> np.ndarray:
        """For each place, the sum of its own value and those of the eight around it."""
        return np.append(values, 0)[self._around].sum(axis=0)

    def patches(self, chosen: np.ndarray) -> np.ndarray:
        """A label from 0 up for each chosen place, shared by those that touch; -1 for the rest."""
        count = np.count_nonzero(chosen)
        labels = np.full(len(chosen) + 1, -1)
        labels[:-1][chosen] = np.arange(count)
        others = labels[self._around[:, chosen]]
        touching = others >= 0
        pairs = np.nonzero(touching)[1], others[touching]
        graph = coo_matrix((touching[touching], pairs), shape=(count, count))
        labels[:-1][chosen] = connected_components(graph, directed=False)[1]
        return labels[:-1]

    def backed(self, chosen: np.ndarray, evidence: np.ndarray, enough: float) -> np.ndarray:
        """The chosen places whose patch has enough evidence in all."""
        labels = self.patches(chosen) + 1
        return chosen & (np.bincount(labels, evidence)[labels] >= enough)
