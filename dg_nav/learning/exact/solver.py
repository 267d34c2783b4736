"""Exact costs from a known model: the yardstick for every learner."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from dg_nav.learning.exact.policies import iterate_policies
from dg_nav.learning.exact.routes import Routes
from dg_nav.learning.exact.wave import Wave
from dg_nav.learning.grid import Grid
from dg_nav.learning.model import FAR, Model, until_leaving

MAX_TABLE_CELLS = 20_000
TOLERANCE = 1e-3  # No cost is out by more than this share.
SMALL_FLOOR, SMALL_FLOOR_TOLERANCE = 500, 1e-7  # Free cells up to which more digits come cheap.


def solve(grid: Grid, transitions: sparse.spmatrix, costs: ArrayLike) -> np.ndarray:
    """The least expected cost `[cell, goal]`, within 0.1%; inf unless arrival is certain.

    Row `cell * moves + action` of `transitions` holds the chances of each next cell, and
    `costs[cell, action]` is positive. An empty row or an infinite cost rules a move out.
    """
    if grid.size > MAX_TABLE_CELLS:
        raise ValueError(f"solve takes up to {MAX_TABLE_CELLS:,} cells, not {grid.size:,}")
    by_goal = np.empty((grid.size, grid.size))
    by_goal[~grid.free] = np.inf
    if len(grid.cells) == 0:
        return by_goal
    tolerance = SMALL_FLOOR_TOLERANCE if len(grid.cells) <= SMALL_FLOOR else TOLERANCE
    for basin in Routes(grid, _tabulate(grid, transitions, costs)).basins():
        wave = Wave(basin, tolerance)
        settled = wave.settle()
        values = wave.values if settled else iterate_policies(basin.model, wave.values, tolerance)
        cells = grid.cells[basin.cells]
        by_cell = np.full((grid.size, values.shape[1]), np.inf, values.dtype)
        by_cell[cells] = values
        by_goal[cells[: basin.goals]] = by_cell.T
    return by_goal.T


def _tabulate(grid: Grid, transitions: sparse.spmatrix, costs: ArrayLike) -> Model:
    """The arguments of `solve`, checked, in the form that backups take."""
    outcomes, costs = _checked(grid, transitions, costs)
    count = len(grid.cells)
    cells, moves = np.divmod(outcomes.row.astype(np.intp), grid.moves)
    away = outcomes.col != cells
    cells, moves = cells[away], moves[away]
    pairs, pair_of = np.unique(cells * count + outcomes.col[away], return_inverse=True)
    starts, ends = np.divmod(pairs, count)
    slots = np.arange(len(pairs)) - np.searchsorted(starts, starts)

    neighbours = np.repeat(np.arange(count)[:, None], slots.max(initial=0) + 1, axis=1)
    neighbours[starts, slots] = ends
    chances = np.zeros((count, grid.moves, neighbours.shape[1]))
    chances[cells, moves, slots[pair_of]] = outcomes.data[away]
    chances, tries = until_leaving(chances, stays=np.array(False))
    costs = np.where(chances.any(axis=2), np.minimum(costs * tries, FAR), FAR)
    return Model(neighbours, chances, costs)


def _checked(
    grid: Grid, transitions: sparse.spmatrix, costs: ArrayLike
) -> tuple[sparse.coo_matrix, np.ndarray]:
    """Transitions and costs among the free cells only."""
    matrix, costs = sparse.csr_matrix(transitions, dtype=float), np.asarray(costs, dtype=float)
    for name, shape, wanted in (
        ("transitions", matrix.shape, (grid.size * grid.moves, grid.size)),
        ("costs", costs.shape, (grid.size, grid.moves)),
    ):
        if shape != wanted:
            raise ValueError(f"{name} must have shape {wanted}, not {shape}")
    matrix, costs = matrix[np.repeat(grid.free, grid.moves)], costs[grid.cells]
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    totals = np.asarray(matrix.sum(axis=1)).ravel()
    if not (np.all(matrix.data > 0) and np.allclose(totals[totals > 0], 1.0)):
        raise ValueError("each row of transitions must hold probabilities that sum to 1")
    if not grid.free[matrix.indices].all():
        raise ValueError("transitions lead from a free cell into a blocked one")
    ruled_out = (totals == 0).reshape(costs.shape)
    if not np.all((costs > 0) | ruled_out):
        raise ValueError("costs must be positive")
    return matrix[:, grid.cells].tocoo(), np.where(ruled_out, np.inf, costs)
