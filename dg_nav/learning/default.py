"""The learner that the robot runs."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from dg_nav.learning.beliefs.floor import Floor, Moves
from dg_nav.learning.grid import Grid
from dg_nav.learning.learner import Learner, checked_budget
from dg_nav.learning.model import OUT_OF_REACH, with_inf
from dg_nav.learning.planning.caution import UNSURE_ROUTE, cautious_trip
from dg_nav.learning.planning.forecast import Forecast
from dg_nav.learning.planning.landmark_planner import LandmarkPlanner
from dg_nav.learning.planning.planner import Planner
from dg_nav.learning.planning.table_planner import TablePlanner
from dg_nav.learning.planning.thrift import ThriftyForecast
from dg_nav.learning.stencil import Stencil

MAX_FREE_CELLS = 250_000
MAX_TRIANGLE_CELLS = 4_000  # That relaxation needs the full table.


class DefaultLearner(Learner):
    """DG-learning for all goals, by expected backups through a model learned from its own moves.

    Moves are chosen by a hopeful outlook, and costs are reported from the expected one.

    Args:
        optimism: moves are chosen as if a cell that is open with chance p were so with chance
            `p ** (1 / optimism)`.
        sharing: pool what is learned between cells.
        forgetting: allow for doors that open again, and for floor that changes.
        priorities: back up first the cells that need it most, and not each in turn.
        refinement: sweep the column of the goal in use until it is exact.
        triangle: also relax upper bounds by the triangle inequality (section 5.4).
    """

    table_cells = 600  # A floor with more free cells has landmarks in place of the full table.

    def __init__(
        self,
        grid: Grid,
        seed: int = 0,
        *,
        optimism: float = 1.5,
        sharing: bool = True,
        forgetting: bool = True,
        priorities: bool = True,
        refinement: bool = True,
        triangle: bool = False,
    ) -> None:
        super().__init__(grid, seed)
        if not 1 <= optimism < math.inf:
            raise ValueError(f"optimism must be finite and 1 or more, not {optimism!r}")
        count, limit = len(grid.cells), MAX_TRIANGLE_CELLS if triangle else MAX_FREE_CELLS
        if count > limit:
            name = "triangle" if triangle else "the default learner"
            raise ValueError(f"{name} takes up to {limit:,} free cells, not {count:,}")
        self.floor = floor = Floor(Stencil(grid), sharing, forgetting)
        self.planner: Planner
        if triangle or count <= self.table_cells:
            self.planner = TablePlanner(Forecast(floor, optimism, triangle), refinement, priorities)
        else:
            self.planner = LandmarkPlanner(ThriftyForecast(floor, optimism), refinement)
        self.forecast = self.planner.forecast

    def act(self, cell: int, goal: int) -> int:
        here, there = self._rank("cell", cell), self._rank("goal", goal)
        if min(here, there) < 0:
            return int(self._open_moves(cell)[0])
        self.forecast.name_as_goal(there)
        return self._cheapest(cell, self.planner.move_values(here, there))

    def recall(
        self, cells: ArrayLike, actions: ArrayLike, next_cells: ArrayLike, costs: ArrayLike
    ) -> None:
        cells, actions, next_cells, costs = self._checked_moves(cells, actions, next_cells, costs)
        rank = self.grid.rank.astype(np.int32)
        slots = self.floor.stencil.slot_of(cells, next_cells).astype(np.int8)
        if len(cells) > len(self.grid.cells):  # They put all that can be shed out of date.
            self.shed()
        self.forecast.recall(Moves(rank[cells], actions, slots, rank[next_cells], costs))

    def keep_up(self, backups: int = 20) -> int:
        budget = checked_budget(backups)
        return self.planner.relax(budget, all_goals=False) if budget else 0

    def shed(self) -> None:
        self.planner.shed()

    def set_passable(self, passable: ArrayLike) -> None:
        super().set_passable(passable)
        self.forecast.set_passable(self.passable[self.grid.cells])

    def action_costs_to(self, goal: int) -> np.ndarray:
        costs, there = np.full(self.passable.shape, np.inf), self._rank("goal", goal)
        if there >= 0:
            outlook, values = self.forecast.hopeful, self.planner.hopeful(there)
            until_left, leaves = outlook.move_values(values)[:, :, 0], 1 / outlook.tries
            costs[self.grid.cells] = with_inf(leaves * until_left + (1 - leaves) * values)
            costs[goal] = 0.0
        return np.where(self.passable, costs, np.inf)

    def prepare(self, cell: int, goal: int) -> None:
        if (there := self._rank("goal", goal)) >= 0:
            self.forecast.name_as_goal(there)
            self.planner.prepare(there)

    def step_costs(self, goal: int, cells: np.ndarray) -> np.ndarray:
        """Only differences between neighbours count, so a column that lags a little will do."""
        ranks, there = self.grid.rank[cells], self._rank("goal", goal)
        own_costs = self.floor.paces.hopeful.take(ranks, 0) * self.grid.lengths
        if there < 0:
            return own_costs
        outlook = self.forecast.hopeful
        costs = outlook.step_costs(self.planner.as_it_stands(outlook, there).values, ranks)
        costs[ranks == there] = np.nan
        np.copyto(costs, own_costs, where=np.isnan(costs))
        return costs

    def costs_to(self, goal: int) -> np.ndarray:
        """Where the only way is one that the robot found shut, the cost includes waiting for it.

        So only what the learner was *told* makes a goal unreachable, and it is never given up on.
        """
        costs, there = np.full(self.grid.size, np.inf), self._rank("goal", goal)
        if there >= 0:
            values = self.planner.expected(there)
            if values.max() > OUT_OF_REACH:
                values = np.where(values > OUT_OF_REACH, self.planner.hopeful(there), values)
            costs[self.grid.cells] = with_inf(values[:, 0])
        return costs

    def expected_cost(self, cell: int, goal: int) -> float:
        here, there = self._rank("cell", cell), self._rank("goal", goal)
        if min(here, there) < 0:
            return math.inf
        cost = self.planner.trip(here, there)
        return float(self.costs_to(goal)[cell]) if OUT_OF_REACH < cost < math.inf else cost

    def cautious_cost(self, cell: int, goal: int) -> float:
        here, there = self._rank("cell", cell), self._rank("goal", goal)
        if min(here, there) >= 0 and (way := self.planner.likeliest_way(here, there)):
            return cautious_trip(self.floor, self.forecast.expected, way)
        return UNSURE_ROUTE * self.expected_cost(cell, goal)

    def move_costs(self) -> np.ndarray:
        costs = super().move_costs()
        costs[self.grid.cells] *= self.floor.paces.hopeful
        return costs

    def likely_paces(self, cells: np.ndarray) -> np.ndarray:
        return self.floor.paces.likely(self.grid.rank[cells])

    def _learn(self, cell: int, action: int, next_cell: int, cost: float) -> None:
        rank, slot = self.grid.rank, int(self.floor.stencil.slot_of(cell, next_cell))
        self.forecast.learn(rank.item(cell), action, slot, rank.item(next_cell), cost)

    def _relax(self, backups: int) -> int:
        return self.planner.relax(backups, all_goals=True)

    def _rank(self, name: str, cell: int) -> int:
        """The checked cell's place among the free ones, or -1 for a wall."""
        self.grid.check_cell(name, cell)
        return self.grid.rank.item(cell)
