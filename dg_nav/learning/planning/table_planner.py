"""Planning on a small floor, with the costs from every cell to every other."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.planning.forecast import Forecast
from dg_nav.learning.planning.planner import Planner
from dg_nav.learning.planning.table import Table
from dg_nav.learning.planning.triangle import UpperBounds


class TablePlanner(Planner):
    """Columns begin from the full table, and their work goes back into it."""

    def __init__(self, forecast: Forecast, refinement: bool, priorities: bool) -> None:
        super().__init__(forecast, refinement)
        self.table = Table(forecast.expected, priorities)
        self._bounds = UpperBounds(forecast.cautious, self.table) if forecast.cautious else None

    def relax(self, backups: int, all_goals: bool) -> int:
        """The goal in use comes first, then the table. A sweep of one column counts as a backup."""
        self.forecast.relax()
        used = 0
        if self._columns:
            used += next(reversed(self._columns.values())).refine(min(backups // 2, self._sweeps))
        if not all_goals:
            return used
        if self._bounds:
            used += self._bounds.relax((backups - used) // 2)
        return used + self.table.relax(backups - used)

    def expected(self, goal: int) -> np.ndarray:
        if self.table.is_current(goal):
            return self.table.column(goal)
        column = self._column(self.forecast.expected, goal)
        self.table.adopt(column)
        return column.values

    def _start(self, goal: int) -> np.ndarray:
        return self.table.column(goal)
