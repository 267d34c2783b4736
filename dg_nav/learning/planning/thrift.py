"""A forecast for a large floor, which reworks only the cells that experience can have changed."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.beliefs.floor import Floor, Moves
from dg_nav.learning.planning.forecast import Forecast
from dg_nav.learning.planning.outlook import NEGLIGIBLE_COST
from dg_nav.learning.rows import Pool

NEGLIGIBLE_PATTERN = 0.03  # Summed over a move's outcomes.


class ThriftyForecast(Forecast):
    """Floor far from any move made is all taken to be alike, and waits until that guess changes.

    The cells around the latest moves go first. The others take turns, so that none is starved.
    """

    def __init__(self, floor: Floor, optimism: float) -> None:
        self._fresh = np.zeros(floor.stencil.count + 1, bool)  # Near a move since their refresh.
        pool = Pool((floor.stencil.rest, len(floor.stencil.offsets)))
        super().__init__(floor, optimism, with_cautious=False, pool=pool)
        self._trodden = np.zeros_like(self._due)  # Near any move ever made.
        self._guess, self._next_cell = self._untried_floor(), 0

    def learn(self, cell: int, move: int, slot: int, end: int, cost: float) -> None:
        near = self._stencil.around[cell]
        self._trodden[near] = self._fresh[near] = True
        super().learn(cell, move, slot, end, cost)

    def recall(self, made: Moves) -> None:
        self._trodden[self._stencil.around[np.unique(made.cells)]] = True
        super().recall(made)
        self._guess = self._untried_floor()

    def catch_up(self) -> bool:
        """Refresh one chunk, and return whether there was any to do."""
        if not self._pending:
            return False
        self._refresh_due()
        return True

    def _after_survey(self) -> None:
        (paces, pattern), (old_paces, old_pattern) = self._untried_floor(), self._guess
        shift = np.abs(pattern - old_pattern).sum(axis=-1).max()
        if shift > NEGLIGIBLE_PATTERN or np.abs(paces / old_paces - 1).max() > NEGLIGIBLE_COST:
            self._guess, self._due[:] = (paces, pattern), True
        self._due |= self._trodden
        if not self._stencil.grid.walls_known:  # Guesses at walls reach a little further.
            self._due[self._stencil.around[self._trodden[:-1]]] = True
        self._refresh_due()

    def _untried_floor(self) -> tuple[np.ndarray, np.ndarray]:
        return self.floor.paces.untried(), self.floor.patterns.untried()

    def _refresh_due(self) -> None:
        due = np.flatnonzero(self._due[:-1])
        due = np.roll(due, -due.searchsorted(self._next_cell))
        fresh = self._fresh[due]
        first = due[fresh][: self._chunk // 2]
        others = due[~fresh][: self._chunk - len(first)]
        if len(others):
            self._next_cell = others[-1] + 1
        self._pending = len(due) > len(first) + len(others)
        self._refresh(np.concatenate([first, others]))

    def _refresh(self, cells: np.ndarray) -> None:
        self._fresh[cells] = False
        super()._refresh(cells)
