"""Routes and estimates on Sturtevant's MovingAI grids, beside their published optima."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dg_nav.bench.scale.tools import settle, timed
from dg_nav.checks import as_numbers, number
from dg_nav.learning import Grid, Learner, make_learner
from dg_nav.user_file import checked_file, naming

FREE_TILES = list(".GS")
PAIRS = 1_000
GIVE_UP = 3.0  # Times the optimum.
MAX_BYTES = 20_000_000
_COLUMNS = 9  # Bucket, map, width, height, start, goal and length.


class Scenario(NamedTuple):
    name: str
    grid: Grid
    trips: list[tuple[int, int, float]]  # start, goal and the optimal length


def scenarios_in(folder: Path) -> list[Scenario]:
    """Every scenario in or below the folder, smallest first."""
    scenarios = [read_scenario(file) for file in sorted(folder.rglob("*.scen"))]
    if not scenarios:
        raise ValueError(f"there is no .scen file in or below {folder}")
    return sorted(scenarios, key=lambda each: len(each.grid.cells))


def read_scenario(file: Path) -> Scenario:
    """A `.scen` file, with the `.map` file that it names beside it."""
    with naming(f"{file} is not a MovingAI scenario"):
        rows = [line.split() for line in _lines(file) if not line.startswith("version")]
        if not rows or min(map(len, rows)) < _COLUMNS:
            raise ValueError(f"it needs trips of {_COLUMNS} columns each")
        map_file = file.with_name(Path(" ".join(rows[0][1:-7])).name)
        with naming(map_file):
            tiles = _lines(map_file)[4:]
            if len(set(map(len, tiles))) != 1:
                raise ValueError("it needs rows of one length")
        free, trips = np.isin([list(line) for line in tiles], FREE_TILES), []
        for count, row in enumerate(rows, 1):
            with naming(f"trip {count}"):
                start, goal = _cell(row[-5:-3], free), _cell(row[-3:-1], free)
                if length := number(as_numbers(row[-1]), "its length", 0):
                    trips.append((start, goal, length))
        if not trips:
            raise ValueError("it has no trip")
    return Scenario(map_file.stem, Grid(free.shape[1], free.shape[0], 8, ~free), trips)


def _cell(words: list[str], free: np.ndarray) -> int:
    height, width = free.shape
    x = int(number(as_numbers(words[0]), "x", 0, width - 1))
    y = int(number(as_numbers(words[1]), "y", 0, height - 1))
    if not free[y, x]:
        raise ValueError("it starts or ends in a wall")
    return y * width + x


def measure(scenario: Scenario, trips: int, seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A row on the routes that one learner drove, and a row on its estimates afterwards."""
    rng, grid = np.random.default_rng(seed), scenario.grid
    learner, search = make_learner("default", grid, seed), _searcher(grid)
    chosen = [scenario.trips[each] for each in rng.permutation(len(scenario.trips))[:trips]]
    excesses, first_moves = np.transpose([_drive(learner, *trip) for trip in chosen])
    dijkstra = np.mean([timed(search, goal)[1] for _, goal, _ in chosen])
    routes = {
        "grid": scenario.name,
        "free_cells": len(grid.cells),
        "trips": len(chosen),
        "mean_excess_percent": 100 * excesses.mean(),
        "worst_excess_percent": 100 * excesses.max(),
        "dijkstra_ms": 1e3 * dijkstra,
        "first_move_in_dijkstras": first_moves.mean() / dijkstra,
        "slowest_first_move_in_dijkstras": first_moves.max() / dijkstra,
    }

    settle(learner)
    never_goals = np.setdiff1d(grid.cells, [goal for _, goal, _ in chosen])
    pairs = np.column_stack([rng.choice(grid.cells, PAIRS), rng.choice(never_goals, PAIRS)])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]].tolist()
    given, asking = timed(lambda: np.array([learner.expected_cost(*pair) for pair in pairs]))
    true, searching = timed(lambda: np.array([search(g)[grid.rank[s]] for s, g in pairs]))
    joined = np.isfinite(true)
    errors = np.abs(given[joined] / true[joined] - 1)
    return routes, {
        "grid": scenario.name,
        "mean_error_percent": 100 * errors.mean(),
        "worst_error_percent": 100 * errors.max(),
        "wrong_on_reach": int((np.isfinite(given) != joined).sum()),
        "microseconds": 1e6 * asking / len(pairs),
        "times_quicker": searching / asking,
    }


def _lines(file: Path) -> list[str]:
    lines = checked_file(file, MAX_BYTES).read_text("utf-8-sig").splitlines()
    return [line.strip() for line in lines if line.strip()]


def _searcher(grid: Grid) -> Callable[[int], np.ndarray]:
    """SciPy's Dijkstra at its best: on a graph of the free cells alone, built beforehand."""
    cells, moves = np.nonzero(grid.passable)
    ends = grid.rank[cells], grid.rank[grid.targets[cells, moves]]
    graph = sparse.csr_matrix((grid.lengths[moves], ends), (len(grid.cells),) * 2)
    return lambda goal: csgraph.dijkstra(graph, indices=grid.rank[goal])


def _drive(learner: Learner, cell: int, goal: int, optimum: float) -> tuple[float, float]:
    """The share by which the path is too long, and the seconds until its first move."""
    grid, length = learner.grid, 0.0
    move, first_move = timed(learner.act, cell, goal)
    while True:
        end = grid.targets.item(cell, move)
        learner.observe(cell, move, end)
        learner.relax()
        cell, length = end, length + grid.lengths[move]
        if cell == goal or length > GIVE_UP * optimum:
            return max(length / optimum - 1, 0.0), first_move
        move = learner.act(cell, goal)
