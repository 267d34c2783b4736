"""A model of motion, and the one backup that the solver and the learner share."""

from __future__ import annotations

import numpy as np

# The cost of what cannot be reached. Unlike inf, it gives 0 when its probability is 0.
FAR = 1e30
# Any real chance of ending up FAR away leaves a cost above this.
OUT_OF_REACH = 1e15
# With this many goals, it pays to leave out the slots that no move ends in.
MANY_GOALS = 500
# Shortest paths take a move to gain at least this share of its length, however much it strays.
LEAST_PROGRESS = 0.2

Cells = np.ndarray | slice


class Model:
    """Where moves lead and what they cost, among free cells.

    A move here is repeated until the robot has left the cell (see `until_leaving`). That changes
    no best cost, and spares the many backups that a self-loop needs.

    Attributes:
        neighbours: `[cell, slot]`, the cells in which a move can end.
        chances: `[cell, move, slot]`.
        costs: `[cell, move]`, FAR for a move that cannot be made.
    """

    def __init__(self, neighbours: np.ndarray, chances: np.ndarray, costs: np.ndarray) -> None:
        self.neighbours, self.chances, self.costs = neighbours, chances, costs

    def onward(self, values: np.ndarray, cells: Cells) -> np.ndarray:
        """The mean of `values[cell, goal]` over where each move ends, `[move, cell, goal]`."""
        chances, neighbours = self.chances[cells], self.neighbours[cells]
        if values.shape[1] >= MANY_GOALS:
            used = chances.any(axis=(0, 1))
            chances, neighbours = chances.compress(used, axis=2), neighbours[:, used]
        # Moves come first in memory, which makes the minimum over them quick.
        shape = chances.shape[1], len(chances), values.shape[1]
        means = np.empty(shape, np.promote_types(chances.dtype, values.dtype))
        np.matmul(chances, values.take(neighbours, axis=0), out=means.swapaxes(0, 1))
        return means

    def move_values(self, values: np.ndarray, cells: Cells = slice(None)) -> np.ndarray:
        """DG `[cell, move, goal]` from the costs to go `[cell, goal]` (section 3)."""
        by_move = self.onward(values, cells)
        by_move += self.costs[cells].T[:, :, None]
        return by_move.swapaxes(0, 1)

    def backup(
        self, values: np.ndarray, goals: np.ndarray, cells: np.ndarray | None = None
    ) -> np.ndarray:
        """New costs to go `[cell, goal]` for those cells, or for all: the best move's DG."""
        best = self.move_values(values, slice(None) if cells is None else cells).min(axis=1)
        best[best > OUT_OF_REACH] = FAR
        best[(goals, np.arange(len(goals))) if cells is None else cells[:, None] == goals] = 0.0
        return best


def until_leaving(chances: np.ndarray, stays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Chances `[cell, move, slot]` given that the robot leaves, and the mean tries that takes.

    `stays` marks the slots that are the cell itself. A move that never leaves takes FAR tries.
    """
    away = np.where(stays, 0, chances)
    tries = 1 / np.maximum(np.einsum("cms->cm", away), 1 / FAR)
    return away * tries[:, :, None], tries


def relaxed(costs: np.ndarray, via: int, onward: np.ndarray) -> np.ndarray:
    """Section 4.3: no trip `[..., goal]` costs more than going to `via`, then `onward[goal]`."""
    return np.minimum(costs, costs[..., via, None] + onward)


def with_inf(values: np.ndarray) -> np.ndarray:
    """Costs as callers see them: float64, and inf for what is out of reach."""
    return np.where(values > OUT_OF_REACH, np.inf, values.astype(float))
