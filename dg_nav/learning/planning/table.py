"""The costs to go from every cell to every goal, repaired in the background."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.model import FAR
from dg_nav.learning.planning.column import Column, largest_change
from dg_nav.learning.planning.outlook import Outlook

TOLERANCE = 0.02  # A cell is left alone until its costs may be out by this much of a move.
REDRAW_BACKUPS = 5  # About what it costs to check one goal against its shortest paths.


class Table:
    """DG-learning's all-goals update (section 4.2), as expected backups in order of need.

    Attributes:
        goals: every cell, as backups take them.
        values: `[cell, goal]`. DG itself is one backup away.
    """

    def __init__(self, outlook: Outlook, priorities: bool = True) -> None:
        stencil, count = outlook.stencil, outlook.stencil.count
        self.outlook, self.goals = outlook, np.arange(count)
        self.values = np.full((count, count), FAR, np.float32)
        self._opposite, self._priorities = stencil.opposite, priorities
        self._need = outlook.unrest  # Roughly what a backup would change.
        self._to_redraw = np.ones(count, bool)
        self._exact_at = np.full(count, -1)
        self._next_goal = self._next_cell = 0
        self._layout, self._settled_at = outlook.layout, -1

    @property
    def settled(self) -> bool:
        """Whether there is nothing left to repair."""
        return self._settled_at == self.outlook.version

    def column(self, goal: int) -> np.ndarray:
        """The costs to a goal as they stand, `[cell, 1]`."""
        return self.values[:, goal, None]

    def is_current(self, goal: int) -> bool:
        """Whether the goal's column can be read as it stands."""
        return self.settled or self._exact_at[goal] == self.outlook.version

    def adopt(self, column: Column) -> None:
        """Keep the work done on one goal."""
        goal = column.goal
        self._notice_layout()
        self.values[:, goal] = column.values[:, 0]
        self._to_redraw[goal] = False
        if column.settled:
            self._exact_at[goal] = self.outlook.version
        else:
            backed_up = self.outlook.backup(column.values, self.goals[goal : goal + 1])
            np.maximum(self._need, largest_change(column.values, backed_up), out=self._need)
            self._settled_at = -1

    def relax(self, backups: int) -> int:
        """Work within the budget, and return how much of it was used."""
        if self.settled or backups <= 0:
            return 0
        self._notice_layout()
        if self._to_redraw.any():  # First, since backups cannot tell what has been cut off.
            return self._redraw(backups)
        cells = np.flatnonzero(self._need > TOLERANCE)
        if len(cells) == 0:
            self._settled_at = self.outlook.version
            return 0
        if not self._priorities:
            cells = (self._next_cell + np.arange(min(backups, len(self._need)))) % len(self._need)
            self._next_cell = cells[-1] + 1
        elif len(cells) > backups:
            cells = cells[np.argpartition(self._need[cells], -backups)[-backups:]]
        self._back_up(cells)
        return len(cells)

    def _notice_layout(self) -> None:
        if self._layout != self.outlook.layout:
            self._layout, self._to_redraw[:] = self.outlook.layout, True

    def _back_up(self, cells: np.ndarray) -> None:
        """Each change adds to the need of the neighbours, as far as their moves lead there."""
        rows = self.outlook.backup(self.values, self.goals, cells)
        changes = largest_change(self.values[cells], rows)
        self.values[cells] = rows
        self._need[cells] = 0.0
        nearby = self.outlook.neighbours[cells]
        reliance = self.outlook.chances[nearby, :, self._opposite].max(axis=2)
        reliance *= nearby != cells[:, None]
        np.add.at(self._need, nearby, reliance * changes[:, None])

    def _redraw(self, backups: int) -> int:
        """Check the next few goals against their shortest paths, taking turns."""
        waiting = np.flatnonzero(self._to_redraw)
        waiting = np.roll(waiting, -waiting.searchsorted(self._next_goal))
        chosen = waiting[: max(backups // REDRAW_BACKUPS, 1)]
        for goal in chosen.tolist():
            self.adopt(Column(self.outlook, goal, self.column(goal)))
        self._next_goal = chosen[-1] + 1
        return min(len(chosen) * REDRAW_BACKUPS, backups)
