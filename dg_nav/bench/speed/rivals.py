"""What `bench speed` times us against: mdpsolver, and plain loops."""

from __future__ import annotations

import time
from importlib.util import find_spec

import numpy as np

from dg_nav.sim.grid_world import Model

# Its two quickest settings on grids: (algorithm, update).
MDPSOLVER_SETTINGS = {"mpi_gs": ("mpi", "gs"), "vi": ("vi", "standard")}
MDPSOLVER_ADVICE = "not installed; for the ratios, pip install mdpsolver"
# It refuses 1, and nearer 1 its value iteration can run for minutes. This errs in its favour.
DISCOUNT = 0.9999


def has_mdpsolver() -> bool:
    return find_spec("mdpsolver") is not None


def mdpsolver_costs(model: Model, goals: np.ndarray, setting: str) -> tuple[np.ndarray, float]:
    """Costs `[free cell, goal]`, and the CPU seconds spent solving, without those spent loading."""
    import mdpsolver

    grid, (algorithm, update) = model.grid, MDPSOLVER_SETTINGS[setting]
    rows = model.transitions[np.repeat(grid.free, grid.moves)][:, grid.cells].tolil()
    columns, seconds = [], 0.0
    for goal in grid.rank[goals].tolist():
        chances, ends = (part.reshape(-1, grid.moves).tolist() for part in (rows.data, rows.rows))
        rewards = (-model.costs[grid.cells]).tolist()
        for table, at_goal in ((chances, [1.0]), (ends, [goal]), (rewards, 0.0)):
            table[goal] = [at_goal] * grid.moves
        solver = mdpsolver.model()
        solver.mdp(discount=DISCOUNT, rewards=rewards, tranMatProbs=chances, tranMatColumns=ends)
        start = time.process_time()
        solver.solve(algorithm=algorithm, update=update, parallel=False)
        seconds += time.process_time() - start
        columns.append(solver.getValueVector())
    return -np.transpose(columns), seconds


def looped_update(
    table: list[list[list[float]]], cell: int, move: int, end: int, cost: float, alpha: float
) -> None:
    """The all-goals update of `table[cell][move][goal]`, one goal at a time."""
    entries = table[cell][move]
    for goal, onward in enumerate(zip(*table[end], strict=True)):
        entries[goal] = (1 - alpha) * entries[goal] + alpha * (cost + min(onward))
    entries[cell] = 0.0


def looped_relaxation(links: np.ndarray) -> np.ndarray:
    """Floyd-Warshall on `links[cell, goal]`, one entry at a time."""
    costs = links.tolist()
    for via, onward in enumerate(costs):
        for row in costs:
            to_via = row[via]
            for goal, rest in enumerate(onward):
                if to_via + rest < row[goal]:
                    row[goal] = to_via + rest
    return np.array(costs)
