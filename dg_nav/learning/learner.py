"""What every learner offers."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dg_nav.learning.grid import Grid, as_mask

LEAST_COST, MOST_COST = 1e-9, 1e9  # Of one move. A straight move on good floor costs 1.
UNKNOWN_PACE = 3.0  # Cost for each cell of length, where nothing better is known.


def step_costs(dg: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """What each move adds to a trip, slips included: DG(s, a, g) - min DG(target, ., g)."""
    with np.errstate(invalid="ignore"):
        return dg - dg.min(axis=1)[targets]


def checked_budget(backups: int) -> int:
    """The argument of `relax` as an int. A negative budget is an empty one."""
    if not (isinstance(backups, (int, Real)) and backups % 1 == 0):
        raise ValueError(f"backups must be a whole number, not {backups!r}")
    return max(int(backups), 0)


class Learner(ABC):
    """Learns the expected cost from any cell to any goal, from the moves that it is told of.

    A subclass needs only `_learn` and `action_costs_to`; the rest has plain defaults to override.
    """

    def __init__(self, grid: Grid, seed: int = 0) -> None:
        self.grid = grid
        self.rng = np.random.default_rng(seed)
        self.passable = grid.passable.copy()

    @abstractmethod
    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        """Take in one move, already checked."""

    @abstractmethod
    def action_costs_to(self, goal: int) -> np.ndarray:
        """DG(., ., goal) as `[cell, move]`, as moves are chosen by; inf where not passable."""

    def act(self, cell: int, goal: int) -> int:
        """The move to make. It is a passable one, if the cell has any."""
        self._check_trip(cell, goal)
        return self._cheapest(cell, self.action_costs_to(goal)[cell])

    def observe(self, cell: int, action: int, next_cell: int, cost: float | None = None) -> None:
        """Learn from one move. Without a cost, it cost its length."""
        for name, place in (("cell", cell), ("next_cell", next_cell)):
            self.grid.check_cell(name, place)
            if not self.grid.free[place]:
                raise ValueError(f"{name} {place} is blocked")
        if not (isinstance(action, (int, np.integer)) and 0 <= action < self.grid.moves):
            raise ValueError(f"action must be from 0 to {self.grid.moves - 1}, not {action!r}")
        if cost is None:
            cost = self.grid.lengths[action]
        if not _is_cost(cost):
            raise ValueError(f"cost must be from {LEAST_COST:g} to {MOST_COST:g}, not {cost!r}")
        self._learn(int(cell), int(action), int(next_cell), float(cost))

    def recall(
        self, cells: ArrayLike, actions: ArrayLike, next_cells: ArrayLike, costs: ArrayLike
    ) -> None:
        """Take in saved experience, oldest first: one entry of each array for each move."""
        columns = self._checked_moves(cells, actions, next_cells, costs)
        for move in zip(*(column.tolist() for column in columns), strict=True):
            self._learn(*move)

    def relax(self, backups: int = 20) -> int:
        """Do bounded background work, and return how many backups it took.

        A backup is one cell, for all held goals.
        """
        return self._relax(budget) if (budget := checked_budget(backups)) else 0

    def keep_up(self, backups: int = 20) -> int:
        """`relax`, but only as far as the goals in use need it."""
        return self.relax(backups)

    def shed(self) -> None:  # noqa: B027
        """Free memory that `relax` can fill again. Answers stay right, but some get slower."""

    def set_passable(self, passable: ArrayLike) -> None:
        """Close or reopen moves, as `[cell, move]`, keeping all experience."""
        grid = self.grid
        self.passable = as_mask("passable", passable, grid.passable.shape) & grid.possible

    def costs_to(self, goal: int) -> np.ndarray:
        """The expected cost from every cell to the goal; inf where blocked or cut off."""
        costs = self.action_costs_to(goal).min(axis=1)
        costs[goal] = 0.0 if self.grid.free[goal] else math.inf
        return costs

    def expected_cost(self, cell: int, goal: int) -> float:
        """The expected cost of one trip; inf when the goal cannot be reached."""
        self._check_trip(cell, goal)
        return float(self.costs_to(goal)[cell])

    def cautious_cost(self, cell: int, goal: int) -> float:
        """A cost that the trip should seldom exceed, for timeouts and the battery reserve.

        A raw table may be wildly out either way, so the default goes by the shortest way alone.
        """
        self._check_trip(cell, goal)
        if not self.grid.free[goal]:
            return math.inf
        return UNKNOWN_PACE * float(self.grid.distances_to(goal, self.passable)[cell])

    def move_costs(self) -> np.ndarray:
        """The present estimate of each move's own cost, as `[cell, move]`."""
        return np.tile(self.grid.lengths, (self.grid.size, 1))

    def likely_paces(self, cells: np.ndarray) -> np.ndarray:
        """The best guess at the cost of one cell's length of each of these free cells."""
        return (self.move_costs()[cells] / self.grid.lengths).mean(axis=1)

    def prepare(self, cell: int, goal: int) -> None:
        """Take up a trip. Single-goal learners learn about the goal last asked for."""
        self.act(cell, goal)

    def step_costs(self, goal: int, cells: np.ndarray) -> np.ndarray:
        """What each move from some free cells adds to a trip, as `[cell, move]`. Always finite.

        Where the table cannot say, it is the move's own cost.
        """
        costs = step_costs(self.action_costs_to(goal), self.grid.targets)
        costs[goal] = np.nan
        costs = np.where(np.isfinite(costs), costs, self.move_costs())[cells]
        return np.where(np.isfinite(costs), costs, self.grid.lengths)

    def _relax(self, backups: int) -> int:
        """`relax`, on a budget already checked, of 1 or more."""
        return 0

    def _cheapest(self, cell: int, costs: np.ndarray) -> int:
        """The passable move of least cost, with ties broken at random."""
        values, moves = costs.tolist(), self._open_moves(cell).tolist()
        least = min(values[move] for move in moves)
        best = [move for move in moves if values[move] == least]
        return best[0] if len(best) == 1 else best[self.rng.integers(len(best))]

    def _open_moves(self, cell: int) -> np.ndarray:
        """The cell's passable moves, or all of them if it is walled in."""
        moves = self.passable[cell].nonzero()[0]
        return moves if len(moves) else np.arange(self.grid.moves)

    def _check_trip(self, cell: int, goal: int) -> None:
        self.grid.check_cell("cell", cell)
        self.grid.check_cell("goal", goal)

    def _checked_moves(
        self, cells: ArrayLike, actions: ArrayLike, next_cells: ArrayLike, costs: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The arguments of `recall` as arrays, held to the same rules as `observe`."""
        costs = np.asarray(costs, dtype=float)
        if costs.ndim != 1 or not np.all((costs >= LEAST_COST) & (costs <= MOST_COST)):
            raise ValueError(
                f"costs must be a list of numbers from {LEAST_COST:g} to {MOST_COST:g}"
            )
        cells = _indices("cells", cells, len(costs), self.grid.size)
        actions = _indices("actions", actions, len(costs), self.grid.moves)
        next_cells = _indices("next_cells", next_cells, len(costs), self.grid.size)
        if not (self.grid.free[cells].all() and self.grid.free[next_cells].all()):
            raise ValueError("a recalled move starts or ends in a blocked cell")
        return cells, actions, next_cells, costs


def _is_cost(value: float) -> bool:
    try:
        return LEAST_COST <= value <= MOST_COST
    except TypeError:
        return False


def _indices(name: str, values: ArrayLike, count: int, limit: int) -> np.ndarray:
    values = np.asarray(values)
    if values.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},) like costs, not {values.shape}")
    are_numbers = np.can_cast(values.dtype, float)
    if not (are_numbers and np.all((values >= 0) & (values < limit) & (values % 1 == 0))):
        raise ValueError(f"{name} must be whole numbers from 0 to {limit - 1}")
    return values.astype(np.int32, copy=False)
