"""The relaxation that section 5.4 proposes: the triangle inequality, on upper bounds only.

A minimum over noisy estimates drifts low, but a minimum over upper bounds is still an upper bound.
"""

from __future__ import annotations

import numpy as np

from dg_nav.learning.model import OUT_OF_REACH, relaxed
from dg_nav.learning.planning.outlook import Outlook
from dg_nav.learning.planning.table import Table

CEILING = 100.0  # For each cell of the floor: more than any trip is taken to cost.


class UpperBounds:
    """Costs `[cell, goal]` under the cautious outlook, approached from above. They cap a table."""

    def __init__(self, cautious: Outlook, table: Table) -> None:
        self._outlook, self._table = cautious, table
        self._restart()

    def relax(self, backups: int) -> int:
        """For the next few cells: a backup, then one step of Floyd-Warshall."""
        if self._layout != self._outlook.layout:  # A shut way voids every bound.
            self._restart()
        count = len(self.values)
        cells = (self._steps + np.arange(min(backups // 2, count))) % max(count, 1)
        if len(cells) == 0:
            return 0
        via = self._steps // count % count
        self._steps += len(cells)
        rows = self._outlook.backup(self.values, self._table.goals, cells)
        self.values[cells] = rows = relaxed(
            np.minimum(rows, CEILING * count), via, self.values[via]
        )
        held = self._table.values[cells]
        self._table.values[cells] = np.where(held < OUT_OF_REACH, np.minimum(held, rows), held)
        return 2 * len(cells)

    def _restart(self) -> None:
        count = len(self._table.goals)
        self.values = CEILING * count * (1 - np.eye(count, dtype=np.float32))
        self._layout, self._steps = self._outlook.layout, 0
