"""The table's route to one goal, over the moves that are open right now."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from dg_nav.learning import Learner
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.obstacle_layer import OBSTACLE_RANGE

_CHEAPEST = 0.25  # share of its length that a move costs at least, however raw the table
_PRICED_AT_ONCE = 11_000  # cells
_NEAR = OBSTACLE_RANGE + 1.0  # metres each way that are mended: all that a scan can have changed
_LOYALTY = 1e-3  # added to a move off the route as it was, so that ties fall the same way
_DEARER = 1.0  # rise in the cost of the way on that calls for a search of the whole floor


class Route:
    """The next cell from every cell, once `search` has run.

    Step costs along any route sum to the table's own cost plus the regret of each move. So the
    cheapest route is the table's greedy one, and where something has just blocked that, it is the
    detour of least regret. Unlike the greedy policy of a half-relaxed table, it never loops.

    Attributes:
        costs: `[cell]`, to the goal; inf where there is no way.
        next_cells: `[cell]`, -1 where there is none.
        pace: `[cell]`, the cost of one cell's length of floor, whichever way it is crossed.
        revision: the floor's, when the route was last searched or mended.
    """

    def __init__(self, floor: Floor, learner: Learner, goal: int) -> None:
        self._floor, self._learner, self.goal = floor, learner, goal
        self._grid = grid = floor.grid
        self.costs = self._far_costs = np.full(grid.size, np.inf)
        self.pace = np.ones(grid.size)
        self.revision = self._searched_revision = -1
        self.next_cells = self._next = np.full(grid.size, -1, np.int32)
        self._next_nearby: dict[int, int] = {}
        self._steps = np.empty((len(grid.cells), grid.moves), np.float32)  # [rank, move]
        self._opposite = np.array([grid.offsets.index((-x, -y)) for x, y in grid.offsets], np.int32)

    def search(self, cell: int) -> Iterator[int]:
        """Work out the whole floor. It pauses before each stage, and yields its size in cells."""
        cells = self._grid.cells
        yield len(cells)
        self._learner.prepare(cell, self.goal)
        for some in np.array_split(cells, math.ceil(len(cells) / _PRICED_AT_ONCE)):
            yield len(some)
            self._price(some)
        yield len(cells)
        self._search_everywhere()
        yield 0  # for the path that is then pulled along it

    def mend(self, cell: int) -> None:
        """Bring the floor round a cell up to date, trusting the costs at its rim.

        Where the way on from the rim belies them, the whole floor is searched after all.
        """
        cells, is_rim = self._square_round(cell)
        self._price(cells)
        onward = np.where(is_rim | (cells == self.goal), self._far_costs[cells], np.inf)
        costs, following = self._search_among(cells, onward)
        inner = following >= 0
        self.costs, self.next_cells = self._far_costs.copy(), self._next.copy()
        self.costs[cells], self.next_cells[cells[inner]] = costs, following[inner]
        self.revision = self._floor.revision
        self._next_nearby = dict(zip(cells[inner].tolist(), following[inner].tolist(), strict=True))

        if np.isfinite(self.costs[cell]):
            rim = self._to_rim(cell)[-1]
            holds = self._cost_along(self._on_from(rim)) <= self._far_costs[rim] + _DEARER
        else:
            holds = self._searched_revision == self.revision
        if not holds:
            self._search_everywhere()

    def cells_from(self, cell: int) -> list[int]:
        """Every cell up to the goal, `cell` included. Empty if there is no way."""
        if not math.isfinite(self.costs[cell]):
            return []
        *nearby, rim = self._to_rim(cell)
        return nearby + self._on_from(rim)

    def _to_rim(self, cell: int) -> list[int]:
        cells = [cell]
        while cells[-1] in self._next_nearby:
            cells.append(self._next_nearby[cells[-1]])
        return cells

    def _on_from(self, cell: int) -> list[int]:
        cells, following = [cell], self._next.data
        while cell != self.goal:
            cells.append(cell := following[cell])
        return cells

    def _cost_along(self, cells: list[int]) -> float:
        starts, ends = np.array(cells[:-1], int), np.array(cells[1:], int)
        moves = (self._grid.targets[starts] == ends[:, None]).argmax(axis=1)
        if not self._floor.passable[starts, moves].all():
            return math.inf
        return float(self._steps[self._grid.rank[starts], moves].sum(dtype=float))

    def _square_round(self, cell: int) -> tuple[np.ndarray, np.ndarray]:
        """The free cells near one, and which of them are on the rim."""
        grid, reach = self._grid, math.ceil(_NEAR / self._floor.raster.cell_size) + 1
        y, x = divmod(cell, grid.width)
        bottom, left = max(y - reach, 0), max(x - reach, 0)
        free = grid.free.reshape(grid.height, -1)[bottom : y + reach + 1, left : x + reach + 1]
        rows, columns = np.nonzero(free)
        rows, columns = rows + bottom, columns + left
        return rows * grid.width + columns, np.maximum(abs(rows - y), abs(columns - x)) == reach

    def _price(self, cells: np.ndarray) -> None:
        """Ask the table what the moves from these cells cost."""
        grid, lengths = self._grid, self._grid.lengths.astype(np.float32)
        costs = np.maximum(self._learner.step_costs(self.goal, cells), _CHEAPEST * lengths)
        passable = self._floor.passable.take(cells, 0).astype(np.float32)
        open_moves = (passable @ np.ones_like(lengths)).clip(1)
        self.pace[cells] = np.maximum(costs * passable @ (1 / lengths) / open_moves, 1)
        self._steps[grid.rank[cells]] = costs

    def _search_everywhere(self) -> None:
        grid, floor = self._grid, self._floor
        lengths = np.where(floor.passable.take(grid.cells, 0), self._steps, np.inf)
        graph = self._backwards(floor.neighbours, lengths)
        costs, following = dijkstra(graph, indices=grid.rank[self.goal], return_predecessors=True)
        self._far_costs[grid.cells] = costs
        self._next[grid.cells] = np.where(
            following < 0, -1, grid.cells.take(following, mode="clip")
        )
        self.costs, self.next_cells, self._next_nearby = self._far_costs, self._next, {}
        self.revision = self._searched_revision = floor.revision

    def _search_among(self, cells: np.ndarray, onward: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Costs by way of some cells, each of which can be left at the cost `onward`.

        With them comes each cell's next one, or -1 where it is best left.
        """
        grid, count = self._grid, len(cells)
        own, targets = np.arange(count, dtype=np.int32), grid.targets.take(cells, 0)
        place = np.full(grid.size, -1, np.int32)
        place[cells] = own
        neighbours = place.take(targets)
        neighbours = np.where(neighbours < 0, own[:, None], neighbours)
        lengths = self._steps.take(grid.rank[cells], 0) + _LOYALTY * (
            targets != self._next[cells, None]
        )
        lengths = np.where(self._floor.passable.take(cells, 0), lengths, np.inf)
        graph = self._backwards(neighbours, lengths, onward)
        costs, following = dijkstra(graph, indices=count, return_predecessors=True)
        return costs[:-1], np.append(cells, -1)[np.where(following < 0, count, following)[:-1]]

    def _backwards(
        self, neighbours: np.ndarray, lengths: np.ndarray, onward: np.ndarray | None = None
    ) -> csr_matrix:
        """Moves as a graph `[end, start]`. With `onward`, each cell also leads to a last node."""
        count, moves = neighbours.shape
        starts, rows = neighbours.ravel(), np.arange(count + 1, dtype=np.int32) * moves
        data = lengths.take(neighbours * moves + self._opposite).ravel().astype(float)
        if onward is not None:
            starts, data = (
                np.append(starts, np.arange(count, dtype=np.int32)),
                np.append(data, onward),
            )
            rows = np.append(rows, np.int32(len(data)))
        return csr_matrix((data, starts, rows), (len(rows) - 1,) * 2)
