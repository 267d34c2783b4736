"""`dg-nav bench speed`: the solver and the table's updates beside their rivals, in CPU time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import spsolve

from dg_nav.bench.jobs import run_alone
from dg_nav.bench.plots import save_figure
from dg_nav.bench.speed import rivals
from dg_nav.bench.speed.floors import FLOORS
from dg_nav.learning import Grid, solve
from dg_nav.learning.kaelbling import AllGoalsLearner
from dg_nav.learning.model import relaxed
from dg_nav.sim.grid_world import Model

SOLVE_SIDES = (10, 25, 50, 100)
TABLE_SIDES = (10, 20, 32)
GOALS = 8  # drawn at random, for mdpsolver and for the errors
UPDATES = 500
LEAST_SECONDS = 0.2  # Quicker work is repeated.
LONGEST_LOOP = 400  # cells; plain Floyd-Warshall takes a minute for a thousand

Result = TypeVar("Result")
Row = dict[str, Any]


def run_speed(*, seed: int, out: Path) -> dict[str, Any]:
    out.mkdir(parents=True, exist_ok=True)
    tables = run_alone(measure, (seed, SOLVE_SIDES, TABLE_SIDES), "Timing")
    figures: dict[str, Any] = {**tables, "plot": _plot(tables, out / "speed.png")}
    if not rivals.has_mdpsolver():
        figures["mdpsolver"] = rivals.MDPSOLVER_ADVICE
    return figures


def measure(
    seed: int, solve_sides: tuple[int, ...], table_sides: tuple[int, ...]
) -> dict[str, list[Row]]:
    return {
        "solve": [_solve_row(floor, side, seed) for floor in FLOORS for side in solve_sides],
        "all_goals_update": [_update_row(side, seed) for side in table_sides],
        "relaxation": [_relaxation_row(side, seed) for side in table_sides],
    }


def costs_by_policy_iteration(model: Model, goal: int, guess: np.ndarray) -> np.ndarray:
    """The yardstick for errors, `[free cell]`. The moves that `guess` favours must arrive."""
    grid = model.grid
    others = grid.cells != goal
    cells = grid.cells[others]
    values, policy = np.zeros(grid.size), np.zeros(len(cells), int)
    values[grid.cells] = guess
    while True:
        by_move = model.move_values(values)[cells]
        better = by_move.min(axis=1) < by_move[np.arange(len(cells)), policy] * (1 - 1e-10)
        policy[better] = by_move[better].argmin(axis=1)
        onward = model.transitions[cells * grid.moves + policy][:, cells]
        before = values[cells]
        values[cells] = spsolve(sparse.identity(len(cells)) - onward, model.costs[cells, policy])
        if np.allclose(values[cells], before, rtol=1e-9, atol=0):
            return values[grid.cells]


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the mean CPU milliseconds."""
    start, runs = time.process_time(), 0
    while True:
        result, runs = work(), runs + 1
        if (seconds := time.process_time() - start) >= LEAST_SECONDS:
            return result, 1e3 * seconds / runs


def _solve_row(floor: str, side: int, seed: int) -> Row:
    """Milliseconds for each goal, and the largest error in percent."""
    rng = np.random.default_rng(seed)
    model = FLOORS[floor](side, rng)
    cells = model.grid.cells
    goals = rng.choice(cells, GOALS, replace=False)
    ours, total = _timed(lambda: solve(*model)[np.ix_(cells, goals)])
    exact = np.column_stack(
        [costs_by_policy_iteration(model, *each) for each in zip(goals, ours.T, strict=True)]
    )

    def error(costs: np.ndarray) -> float:
        return 100 * np.abs(costs[exact > 0] / exact[exact > 0] - 1).max()

    row: Row = {"floor": floor, "side": side, "ms": total / len(cells), "error_%": error(ours)}
    if rivals.has_mdpsolver():
        runs = {
            name: rivals.mdpsolver_costs(model, goals, name) for name in rivals.MDPSOLVER_SETTINGS
        }
        row |= {f"{name}_ms": 1e3 * seconds / GOALS for name, (_, seconds) in runs.items()}
        best = min(runs, key=lambda name: runs[name][1])
        row |= {"its_error_%": error(runs[best][0]), "ratio": row[f"{best}_ms"] / row["ms"]}
    return row


def _update_row(side: int, seed: int) -> Row:
    """Milliseconds for one move's update of every goal."""
    grid, rng = Grid(side, side), np.random.default_rng(seed)
    cells, actions = rng.integers(grid.size, size=UPDATES), rng.integers(grid.moves, size=UPDATES)
    moves = np.column_stack([cells, actions, grid.targets[cells, actions]]).tolist()
    learner = AllGoalsLearner(grid)
    table = learner.table.tolist()

    def update() -> None:
        for cell, action, end in moves:
            learner.observe(cell, action, end, 1.0)

    def loop() -> None:
        for cell, action, end in moves:
            rivals.looped_update(table, cell, action, end, 1.0, learner.alpha)

    ours, looped = _timed(update)[1] / UPDATES, _timed(loop)[1] / UPDATES
    return {"side": side, "ms": ours, "loop_ms": looped, "loop_ratio": looped / ours}


def _relaxation_row(side: int, seed: int) -> Row:
    """Milliseconds from the costs of single moves to those of all trips, where no move strays."""
    grid, rng = Grid(side, side), np.random.default_rng(seed)
    costs = rng.uniform(1, 2, grid.targets.shape)
    links = np.full((grid.size, grid.size), np.inf)
    links[grid.cells[:, None], grid.targets] = costs
    np.fill_diagonal(links, 0.0)
    transitions = sparse.identity(grid.size, format="csr")[grid.targets.ravel()]

    def relax() -> np.ndarray:
        table = links.copy()
        for via in range(grid.size):
            table = relaxed(table, via, table[via])
        return table

    exact, scipy_time = _timed(lambda: csgraph.floyd_warshall(links))
    ways = {"ms": relax, "solve_ms": lambda: solve(grid, transitions, costs)}
    if grid.size <= LONGEST_LOOP:
        ways["loop_ms"] = lambda: rivals.looped_relaxation(links)
    row: Row = {"side": side, "ms": math.nan, "loop_ms": math.nan, "scipy_ms": scipy_time}
    for name, way in ways.items():
        table, row[name] = _timed(way)
        np.testing.assert_allclose(table, exact, rtol=1e-3)
    return row | {"loop_ratio": row["loop_ms"] / row["ms"], "scipy_ratio": scipy_time / row["ms"]}


def _plot(tables: dict[str, list[Row]], file: Path) -> str:
    """Time against the number of cells: a panel for each floor, and one for each update."""
    panels = {
        f"solve, {floor}: one goal": [row for row in tables["solve"] if row["floor"] == floor]
        for floor in FLOORS
    }
    panels |= {name.replace("_", " "): tables[name] for name in ("all_goals_update", "relaxation")}
    labels = {"ms": "dg_nav", "solve_ms": "dg_nav, solve", "loop_ms": "plain loop"}
    labels |= {"scipy_ms": "SciPy Floyd-Warshall"}
    labels |= {f"{name}_ms": f"mdpsolver, {name}" for name in rivals.MDPSOLVER_SETTINGS}
    figure = Figure(figsize=(12, 6.6), layout="constrained")
    for number, (title, rows) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(2, 3, number, title=title, xlabel="cells", ylabel="CPU ms")
        for colour, (name, label) in enumerate(labels.items()):
            if name in rows[0]:
                cells, times = [row["side"] ** 2 for row in rows], [row[name] for row in rows]
                axes.loglog(cells, times, f"o-C{colour}", label=label)
    lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    key = figure.add_subplot(2, 3, 6)
    key.set_axis_off()
    key.legend(handles=list(lines.values()), loc="center", frameon=False)
    return save_figure(figure, file)
