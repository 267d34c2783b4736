"""Small floors with any motion at all, for testing the learning core on its own."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dg_nav import Grid, solve


def drawn(*rows, moves=4):
    """A grid with its walls given as `#`. The first row is y = 0."""
    blocked = np.array([[tile == "#" for tile in row] for row in rows])
    return Grid(len(rows[0]), len(rows), moves, blocked)


class Chain(NamedTuple):
    """The truth: `chances[cell, move, next cell]` and `costs[cell, move]`."""

    grid: Grid
    chances: np.ndarray
    costs: np.ndarray

    def transitions(self):
        return sparse.csr_matrix(self.chances.reshape(-1, self.grid.size))

    def optimum(self):
        return solve(self.grid, self.transitions(), self.costs)

    def step(self, rng, cell, move):
        thresholds = self.chances[cell, move].cumsum()
        return int(thresholds.searchsorted(rng.random() * thresholds[-1], side="right"))

    def drive(self, learner, moves, seed=0):
        """Make trips to random goals. Returns the share of the optimum, and the moves made."""
        rng, best = np.random.default_rng(seed), np.nan_to_num(self.optimum(), posinf=0.0)
        cell = goal = int(self.grid.cells[0])
        made, excess = [], 0.0
        for _ in range(moves):
            while goal == cell:
                goal = int(rng.choice(self.grid.cells))
            move = learner.act(cell, goal)
            end, cost = self.step(rng, cell, move), self.costs[cell, move]
            learner.observe(cell, move, end, cost)
            learner.relax()
            excess += cost + self.chances[cell, move] @ best[:, goal] - best[cell, goal]
            made.append((cell, move, end, cost))
            cell = end
        made = [np.array(column) for column in zip(*made, strict=True)]
        return 1 - excess / made[-1].sum(), made


def chain(grid, slip=0.0, pace=1.0, veer=0.0, drift=(0.0, 0.0, 0.0, 0.0)):
    """Moves veer to the left, then slip any way or drift east, north, west or south.

    Each argument may differ by cell.
    """
    steps = np.eye(grid.size)[grid.targets]
    left = [grid.offsets.index((-dy, dx)) for dx, dy in grid.offsets]
    headed = steps + np.reshape(veer, (-1, 1, 1)) * (steps[:, left] - steps)
    pushes = np.reshape(slip, (-1, 1)) / 4 + np.broadcast_to(drift, (grid.size, 4))
    chances = headed * (1 - pushes.sum(axis=1))[:, None, None]
    for push in range(4):
        chances += pushes[:, push, None, None] * (headed @ steps[:, push])
    return Chain(grid, chances, np.broadcast_to(pace, grid.size)[:, None] * grid.lengths)


def settle(learner):
    """Relax until there is nothing left to do, and return the backups that it took."""
    used = 0
    while step := learner.relax() + learner.relax():
        used += step
        assert used < 500_000, "the learner does not settle"
    return used
