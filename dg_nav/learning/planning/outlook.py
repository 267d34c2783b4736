"""One view of the floor, ready for planning."""

from __future__ import annotations

from typing import cast

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dg_nav.learning.model import FAR, LEAST_PROGRESS, OUT_OF_REACH, Cells, Model, until_leaving
from dg_nav.learning.rows import Pool, PooledRows
from dg_nav.learning.stencil import Stencil

# Smaller changes than these are not worth planning again for.
NEGLIGIBLE_SHIFT = 0.012  # Summed over a move's outcomes.
NEGLIGIBLE_COST = 0.01  # As a share.
BAND = 1_000  # Cells backed up at once, few enough for their chances to stay in the cache.


class Outlook(Model):
    """A model that changes, with shortest paths as a quick sketch of its costs to go.

    Attributes:
        tries: `[cell, move]`, how often a move is made before the robot has left the cell.
        opens: `[cell, move]`, the chance that nothing stops it.
        version: counts the changes.
        layout: counts the changes in which ways opened or shut.
        unrest: `[cell]`, roughly how far the changes have moved the cell's costs to go. A table
            that follows this outlook uses it up.
    """

    def __init__(self, stencil: Stencil, pool: Pool | None = None) -> None:
        """With a pool, cells whose moves end alike share one row of chances."""
        count, moves = stencil.count, stencil.rest
        shape = count, moves, len(stencil.offsets)
        chances = np.zeros(shape, np.float32) if pool is None else PooledRows(pool, count)
        super().__init__(
            stencil.landings,
            cast(np.ndarray, chances),
            np.full((count, moves), FAR, np.float32),
        )
        self.tries, self.opens = np.ones_like(self.costs), np.zeros_like(self.costs)
        self.version = self.layout = 0
        self.unrest = np.zeros(count)
        self.stencil, self._cells = stencil, np.arange(count)
        self._pieces, self._pieces_at = np.zeros(0, int), -1
        self._stays = np.arange(len(stencil.offsets)) == stencil.rest
        headway = stencil.steps[:-1] @ stencil.offsets.T / stencil.grid.lengths[:, None] ** 2
        self._headway = headway.astype(np.float32)  # [move, slot], in lengths of that move

        # Each cell's row lists the moves that end in it, so one search serves every start.
        self._lengths = np.full((count + 1, moves), np.inf)  # The last row is for walls.
        self._graph = sparse.csr_matrix(
            (
                np.ones(count * moves),
                self.neighbours[:, :moves].ravel(),
                np.arange(count + 1) * moves,
            ),
            (count, count),
        )
        self._graph.data = self._lengths[:-1].reshape(-1)  # A view, so it follows every update.

    def onward(self, values: np.ndarray, cells: Cells) -> np.ndarray:
        chosen, onward = self._cells[cells], super().onward
        if len(chosen) <= BAND:
            return onward(values, cells)
        bands = (chosen[first : first + BAND] for first in range(0, len(chosen), BAND))
        return np.concatenate([onward(values, band) for band in bands], axis=1)

    def update(
        self,
        cells: np.ndarray,
        through: np.ndarray,
        stopped: np.ndarray,
        opens: np.ndarray,
        costs: np.ndarray,
    ) -> None:
        """Set the moves of those cells, where that makes a difference.

        A move ends as in `through[cell, move, slot]` with chance `opens[cell, move]`, and else as
        in `stopped`. One try of it costs `costs[cell, move]`, which is inf if it is not passable.
        """
        chances = stopped + opens[:, :, None] * (through - stopped)
        chances, tries = until_leaving(chances * np.isfinite(costs)[:, :, None], self._stays)
        totals = np.minimum(costs * tries, FAR)
        old_chances, old_opens = self.chances[cells], self.opens[cells]

        shifts = np.einsum("cms->cm", np.abs(chances - old_chances))
        rises = np.abs(totals - self.costs[cells]) / np.minimum(totals, self.costs[cells])
        rerouted = (opens > 0) != (old_opens > 0)
        changed = (
            (shifts > NEGLIGIBLE_SHIFT)
            | (rises > NEGLIGIBLE_COST)
            | (np.abs(opens - old_opens) > 0.1 * opens)
            | (np.einsum("cms->cm", old_chances * (chances == 0)) > 0)
        ).any(axis=1)
        if not changed.any():
            return
        cells, opens, costs = cells[changed], opens[changed], costs[changed]
        self.chances[cells], self.costs[cells] = chances[changed], totals[changed]
        self.tries[cells], self.opens[cells] = tries[changed], opens
        self.unrest[cells] += np.minimum(shifts + rises, 10)[changed].max(axis=1)
        self.version += 1
        self.layout += bool(rerouted.any())

        # For sketches, a move is as dear as the headway that it makes is small.
        progress = np.einsum("cms,ms->cm", through[changed], self._headway)
        with np.errstate(divide="ignore"):
            lengths = costs / (opens * np.maximum(progress, LEAST_PROGRESS))
        moves = self.stencil.rest
        self._lengths[self.stencil.around[cells, :moves], self.stencil.opposite[:moves]] = lengths

    def sketch(self, goal: int) -> tuple[np.ndarray, np.ndarray]:
        """Shortest paths to the goal, `[cell, 1]`: the costs to go if no move strayed sideways.

        With them comes each cell's next one, which is negative where there is none.
        """
        lengths, following = csgraph.dijkstra(self._graph, indices=goal, return_predecessors=True)
        return np.minimum(lengths, FAR).astype(np.float32)[:, None], following

    def sketch_within(self, goal: int, limit: float) -> np.ndarray:
        """The same costs as `[cell]`, but inf past the limit, where nothing is searched."""
        return csgraph.dijkstra(self._graph, indices=goal, limit=limit)

    def step_costs(self, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """`[cell, move]`: DG of one try, less the cost from the move's target; NaN if cut off."""
        here, leaves = values[cells], 1 / self.tries.take(cells, 0)
        until_left = self.move_values(values, cells)[:, :, 0]
        there = values[:, 0].take(self.neighbours[cells, : self.stencil.rest])
        costs = leaves * (until_left - there) + (1 - leaves) * (here - there)
        costs[np.maximum(np.maximum(until_left, there), here) > OUT_OF_REACH] = np.nan
        return costs

    def ways_among(self, cells: np.ndarray) -> sparse.csr_matrix:
        """The costs that sketches go by, `[end, start]`, of the moves between those cells."""
        return self._graph[cells][:, cells]

    def open_ways(self) -> sparse.csr_matrix:
        """The plain lengths of the moves that can be made, `[end, start]`."""
        is_open, moves = np.isfinite(self._lengths[:-1]), self.stencil.rest
        lengths = np.broadcast_to(self.stencil.grid.lengths, is_open.shape)[is_open]
        rows = np.append(0, is_open.sum(axis=1).cumsum())
        starts = self.neighbours[:, :moves][is_open]
        return sparse.csr_matrix((lengths, starts, rows), self._graph.shape)

    def pieces(self) -> np.ndarray:
        """`[cell]` labels. No way leads between cells whose labels differ."""
        if self._pieces_at != self.layout:
            self._pieces = csgraph.connected_components(self.open_ways(), directed=False)[1]
            self._pieces_at = self.layout
        return self._pieces
