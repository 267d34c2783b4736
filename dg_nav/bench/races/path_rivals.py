"""What robots mostly run: shortest paths, which take every move to end where it is aimed."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dg_nav.learning import Grid, Learner

WALL_COST = 1000.0  # finite, so that a robot shut in by mistaken walls tries the least sure one
TIE_BREAK = 1e-9


class ShortestPaths(Learner):
    """Dijkstra on the grid as given, run again whenever the goal or an edge changes.

    Of equally short ways it takes the one that heads straightest for the goal, which suffers least
    from slip.
    """

    def __init__(self, grid: Grid, seed: int = 0) -> None:
        super().__init__(grid, seed)
        cells, moves = np.nonzero(grid.passable)
        edge_numbers = 1 + cells * grid.moves + moves
        self._backwards = sparse.csr_matrix(
            (edge_numbers, (grid.targets[cells, moves], cells)), (grid.size,) * 2, dtype=float
        )
        self._edge_order = self._backwards.data.astype(int) - 1
        self._planned_goal: int | None = None
        self._plan = np.empty(0)

    def act(self, cell: int, goal: int) -> int:
        self._check_trip(cell, goal)
        (y, x), (goal_y, goal_x) = divmod(cell, self.grid.width), divmod(goal, self.grid.width)
        heading = np.dot(self.grid.offsets, (goal_x - x, goal_y - y))
        return self._cheapest(cell, self.action_costs_to(goal)[cell] - TIE_BREAK * heading)

    def action_costs_to(self, goal: int) -> np.ndarray:
        if goal != self._planned_goal:
            costs = np.where(self.passable, self.move_costs(), np.inf)
            self._backwards.data = costs.ravel()[self._edge_order]
            self._plan = costs + csgraph.dijkstra(self._backwards, indices=goal)[self.grid.targets]
            self._planned_goal = goal
        return self._plan

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        """Nothing: the map is all that it goes by."""


class WallFinder(ShortestPaths):
    """Takes a cell for a wall once moves towards it keep gaining no ground, until it stands there.

    Args:
        patience: failures in a row that make a wall of a cell where it has never stood.
        trust: the same for a cell where it has.
    """

    def __init__(self, grid: Grid, seed: int = 0, *, patience: int = 2, trust: int = 12) -> None:
        super().__init__(grid, seed)
        if not (patience >= 1 and trust >= 1):
            raise ValueError("patience and trust must be 1 or more")
        self._trust = trust
        self._tries_left = np.full(grid.size, patience)

    def act(self, cell: int, goal: int) -> int:
        self._mark_floor(goal)
        return super().act(cell, goal)

    def move_costs(self) -> np.ndarray:
        return (
            self.grid.lengths + WALL_COST * np.maximum(1 - self._tries_left, 0)[self.grid.targets]
        )

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        (y, x), (next_y, next_x) = divmod(cell, self.grid.width), divmod(next_cell, self.grid.width)
        dx, dy = self.grid.offsets[action]
        target = self.grid.targets[cell, action]
        if (next_x - x) * dx + (next_y - y) * dy > 0:
            self._mark_floor(target)
        else:
            self._tries_left[target] -= 1
            if self._tries_left[target] <= 0:
                self._planned_goal = None
        self._mark_floor(next_cell)

    def _mark_floor(self, cell: int) -> None:
        if self._tries_left[cell] <= 0:
            self._planned_goal = None
        self._tries_left[cell] = self._trust


class LastTraversal(WallFinder):
    """Also plans on each edge's latest time, like TimeMarker and TimeScorer in Nav2's route server.

    Args:
        count_retries: whether tries that left the robot in its cell count towards that time.
        untried: the time assumed for an edge not yet driven, over its length.
    """

    def __init__(
        self,
        grid: Grid,
        seed: int = 0,
        *,
        count_retries: bool = False,
        untried: float = 1.0,
        patience: int = 2,
        trust: int = 12,
    ) -> None:
        super().__init__(grid, seed, patience=patience, trust=trust)
        if not untried > 0:
            raise ValueError(f"untried must be above 0, not {untried!r}")
        self._count_retries = count_retries
        self._times = np.tile(untried * grid.lengths, (grid.size, 1))
        self._edge, self._elapsed = (-1, -1), 0.0

    def move_costs(self) -> np.ndarray:
        return super().move_costs() - self.grid.lengths + self._times

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        super()._learn(cell, action, next_cell, cost)
        retry = self._count_retries and self._edge == (cell, action)
        self._edge, self._elapsed = (cell, action), cost + retry * self._elapsed
        if next_cell != cell and self._times[self._edge] != self._elapsed:
            self._times[self._edge] = self._elapsed
            self._planned_goal = None
