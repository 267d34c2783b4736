"""The learners of Kaelbling's "Learning to Achieve Goals" (IJCAI 1993), as written."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.grid import Grid
from dg_nav.learning.learner import Learner
from dg_nav.learning.model import relaxed

MAX_TABLE_BYTES = 2**30


def blend(old: np.ndarray, sample: np.ndarray | float, alpha: float) -> np.ndarray:
    """The temporal-difference step of sections 2 and 3."""
    return (1 - alpha) * old + alpha * sample


def boltzmann(merits: np.ndarray, temperature: float) -> np.ndarray:
    """The chance of choosing each move (section 2)."""
    weights = np.exp((merits - merits.max()) / temperature)
    return weights / weights.sum()


class TableLearner(Learner):
    """A table `[free cell, move, free goal]` with Boltzmann choice and no model of the world."""

    def __init__(
        self, grid: Grid, seed: int = 0, *, alpha: float = 0.9, temperature: float = 0.1
    ) -> None:
        super().__init__(grid, seed)
        if not 0 < alpha <= 1:
            raise ValueError(f"alpha must be above 0 and at most 1, not {alpha!r}")
        if not temperature > 0:
            raise ValueError(f"temperature must be above 0, not {temperature!r}")
        self.alpha, self.temperature = alpha, temperature
        count = len(grid.cells)
        if count**2 * grid.moves * 8 > MAX_TABLE_BYTES:
            raise ValueError(
                f"the paper's table for {count:,} free cells is past the limit of "
                f"{MAX_TABLE_BYTES >> 20} MB: use larger cells, or the default learner"
            )
        self.table = np.zeros((count, grid.moves, count))
        self._goal: int | None = None

    def act(self, cell: int, goal: int) -> int:
        self._check_trip(cell, goal)
        moves = self._open_moves(cell)
        if not (self.grid.free[cell] and self.grid.free[goal]):
            return int(moves[0])
        self._goal = self.grid.rank[goal]
        merits = self._merits(self.table[self.grid.rank[cell], moves, self._goal])
        chances = boltzmann(merits, self.temperature)
        return int(moves[chances.cumsum()[:-1].searchsorted(self.rng.random(), side="right")])

    def action_costs_to(self, goal: int) -> np.ndarray:
        grid = self.grid
        grid.check_cell("goal", goal)
        costs = np.full(self.passable.shape, np.inf)
        if grid.free[goal]:
            costs[grid.cells] = self._as_costs(self.table[:, :, grid.rank[goal]])
        reaches = np.isfinite(grid.distances_to(goal, self.passable))
        return np.where(self.passable & reaches[:, None], costs, np.inf)

    def _open_moves(self, cell: int) -> np.ndarray:
        """Given no walls, it must find the edge of the grid by bumping, as in the paper."""
        if self.grid.walls_known:
            return super()._open_moves(cell)
        return np.flatnonzero(self.passable[cell] | ~self.grid.possible[cell])

    def _merits(self, entries: np.ndarray) -> np.ndarray:
        """Table entries turned so that more is better."""
        return -entries

    def _as_costs(self, entries: np.ndarray) -> np.ndarray:
        return entries

    def _onward(self, cell: int, goals: int | slice) -> np.ndarray:
        """The entry of the cell's best move, for those goals."""
        return self.table[self.grid.rank[cell], self._open_moves(cell), goals].min(axis=0)


class QLearner(TableLearner):
    """Section 2: Q-learning on (cell, goal), with reward 1 at the goal. It ignores costs."""

    def __init__(
        self,
        grid: Grid,
        seed: int = 0,
        *,
        alpha: float = 0.9,
        temperature: float = 0.1,
        gamma: float = 0.9,
    ) -> None:
        super().__init__(grid, seed, alpha=alpha, temperature=temperature)
        if not 0 < gamma < 1:
            raise ValueError(f"gamma must be between 0 and 1, not {gamma!r}")
        self.gamma = gamma

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        here, there, goal = self.grid.rank[cell], self.grid.rank[next_cell], self._goal
        if goal is None or here == goal:
            return
        onward = self.table[there, self._open_moves(next_cell), goal].max()
        sample = 1.0 if there == goal else self.gamma * onward
        self.table[here, action, goal] = blend(self.table[here, action, goal], sample, self.alpha)

    def _merits(self, entries: np.ndarray) -> np.ndarray:
        return entries

    def _as_costs(self, entries: np.ndarray) -> np.ndarray:
        """A sure trip of n moves is worth gamma ** (n - 1). An untried one counts every cell."""
        tried = entries > 0
        steps = 1 + np.log(np.where(tried, entries, 1.0)) / np.log(self.gamma)
        return np.where(tried, steps, max(len(self.table), steps.max()))


class DGLearner(TableLearner):
    """Section 3: DG-learning, for the goal that `act` was last asked about."""

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        if self._goal is not None:
            self._update(cell, action, next_cell, cost, self._goal)

    def _update(
        self, cell: int, action: int, next_cell: int, cost: float, goals: int | slice
    ) -> None:
        here = self.grid.rank[cell]
        entries = self.table[here, action]
        entries[goals] = blend(entries[goals], cost + self._onward(next_cell, goals), self.alpha)
        entries[here] = 0.0  # DG(g, a, g) is 0 by definition.


class AllGoalsLearner(DGLearner):
    """Section 4.2: every move updates every goal."""

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        self._update(cell, action, next_cell, cost, slice(None))


class RelaxingLearner(AllGoalsLearner):
    """Section 4.3: all-goals updates, with Floyd-Warshall run a few steps at a time beside them.

    Relaxation wants `initial` to be an overestimate and exploration wants the opposite, which is
    the conflict that section 5.4 describes.
    """

    def __init__(
        self,
        grid: Grid,
        seed: int = 0,
        *,
        alpha: float = 0.9,
        temperature: float = 0.1,
        initial: float = 0.0,
    ) -> None:
        super().__init__(grid, seed, alpha=alpha, temperature=temperature)
        if not 0 <= initial < np.inf:
            raise ValueError(f"initial must be finite and 0 or more, not {initial!r}")
        self.table += initial * (1 - np.eye(len(self.table)))[:, None, :]
        self._steps = 0

    def _relax(self, backups: int) -> int:
        count = len(self.table)
        if count == 0:
            return 0
        for _ in range(backups):
            via, start = divmod(self._steps % count**2, count)
            self._steps += 1
            if via != start:  # Or DG(s, a, s) = 0 would make every move look as good as the best.
                onward = self._onward(self.grid.cells[via], slice(None))
                self.table[start] = relaxed(self.table[start], via, onward)
        return backups
