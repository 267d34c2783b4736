"""The costs to one goal, kept exact while it is in use."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.model import OUT_OF_REACH
from dg_nav.learning.planning.outlook import Outlook

SETTLED = 0.003  # The largest change in a sweep, in costs of one straight move.
ASTRAY = 0.5  # Costs that one backup would change by more than this are better sketched afresh.


def largest_change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each row, leaving out what is only the rounding of large values."""
    return (np.abs(after - before) - 1e-6 * after).max(axis=1, initial=0.0)


class Column:
    """One goal's costs to go under one outlook.

    Backups alone are slow to carry news across a floor, and slower still to raise costs behind a
    door that has shut. So every change of the outlook first moves the column by as much as it
    moves the shortest paths, and sweeps only add what chance contributes.

    Attributes:
        values: `[cell, 1]`.
        following: `[cell]`, the next cell of the shortest path; negative where there is none.
        version: the outlook's, when the column last caught up with it.
    """

    def __init__(self, outlook: Outlook, goal: int, start: np.ndarray | None = None) -> None:
        """Begin from the costs `start`, unless the sketch fits the outlook better."""
        self.outlook, self.goal, self.version = outlook, goal, outlook.version
        self._goals = np.array([goal])
        self._sketch, self.following = outlook.sketch(goal)
        self.values, self._change = self._sketch, np.inf
        if start is None:
            return
        self.values, self._change = self._swept(self._where_reachable(start, start))
        if self._change > SETTLED:
            sketched, change = self._swept(self._sketch)
            if self._change > min(change, ASTRAY):
                self.values, self._change = sketched, change

    @property
    def outdated(self) -> bool:
        return self.version != self.outlook.version

    @property
    def settled(self) -> bool:
        return self._change <= SETTLED and not self.outdated

    def refine(self, sweeps: int) -> int:
        """Catch up with the outlook and sweep until settled. Returns the sweeps that it took."""
        if self.outdated:
            old = self._sketch
            self._sketch, self.following = self.outlook.sketch(self.goal)
            self.values = self._where_reachable(self.values - old + self._sketch, old)
            self.version, self._change = self.outlook.version, np.inf
        for done in range(sweeps):
            if self._change <= SETTLED:
                return done
            self.values, self._change = self._swept(self.values)
        return sweeps

    def _swept(self, values: np.ndarray) -> tuple[np.ndarray, float]:
        """The values after a backup of every cell, and the largest change."""
        after = self.outlook.backup(values, self._goals)
        return after, largest_change(values.T, after.T).item()

    def _where_reachable(self, values: np.ndarray, old: np.ndarray) -> np.ndarray:
        """`values`, but the sketch for cells that are or were cut off from the goal."""
        return np.where(np.maximum(old, self._sketch) < OUT_OF_REACH, values, self._sketch)
