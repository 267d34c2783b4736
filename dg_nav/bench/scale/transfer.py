"""What trips to one goal teach about the others, on a large floor with slip and slow patches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from dg_nav.bench.scale.tools import settle, timed
from dg_nav.learning import Learner
from dg_nav.learning.default import DefaultLearner
from dg_nav.sim.grid_world import GridWorld, Model, goal_cells, true_model
from dg_nav.sim.world import FLOOR, SLIPPERY, SLOW, WALL, World

SLIP = 0.2
ROOM = 16  # cells
TRAINING_MOVES = 2  # For each free cell.
GOALS, STARTS = 20, 50  # One trip is driven to each goal, and costs are asked from every start.
GIVE_UP = 20.0  # Times the optimum.
FLAT_CELLS = 4_000


class FlatLearner(DefaultLearner):
    """The default learner, held to the full table for as long as that is practical."""

    table_cells = FLAT_CELLS


def patchy_world(side: int, rng: np.random.Generator) -> World:
    """Rooms with wide doorways. About a fifth of the floor is slow, and some is slippery."""
    tiles = np.full((side, side), FLOOR)
    for tile, patches in ((SLOW, side**2 // 150), (SLIPPERY, side**2 // 600)):
        for y, x, height, width in rng.integers((0, 0, 3, 3), (side, side, 10, 10), (patches, 4)):
            tiles[y : y + height, x : x + width] = tile
    walled = np.arange(side) % ROOM // 4 != 2
    for line in range(ROOM, side - ROOM // 2, ROOM):
        tiles[line, walled] = tiles[walled, line] = WALL
    return World("patchy", tuple(map("".join, tiles)), slip=SLIP)


def best_costs(truth: Model, goals: np.ndarray) -> np.ndarray:
    """The true optimum `[cell, goal]`, by plain value iteration."""
    grid = truth.grid
    values = np.nan_to_num([grid.distances_to(g, grid.passable) for g in goals], posinf=0.0).T
    while True:
        onward = (truth.transitions @ values).reshape(grid.size, grid.moves, -1)
        before, values = values, (truth.costs[:, :, None] + onward).min(axis=1)
        values[goals, np.arange(len(goals))] = values[~grid.free] = 0.0
        if np.abs(values - before).max() < 1e-3:
            return values


def measure(side: int, seed: int) -> Iterator[dict[str, Any]]:
    """A row for each way of learning. The single-goal learner starts afresh for every goal."""
    rng = np.random.default_rng(seed)
    world = patchy_world(side, rng)
    truth = true_model(world)
    grid, places = truth.grid, rng.permutation(goal_cells(world))
    home, goals, starts = int(places[0]), places[1 : GOALS + 1], places[-STARTS:]
    best = best_costs(truth, goals)

    kinds = {"single goal": DefaultLearner, "landmarks": DefaultLearner, "full table": FlatLearner}
    for name, kind in kinds.items():
        if kind is FlatLearner and len(grid.cells) > FLAT_CELLS:
            continue
        learner, training = kind(grid, seed), None
        if name != "single goal":
            training = timed(_train, learner, GridWorld(world, seed, fixed_goal=home))[1]
        given = [[learner.expected_cost(start, goal) for goal in goals] for start in starts]
        robot, lost = GridWorld(world, seed), 0.0
        for number, goal in enumerate(goals.tolist()):
            learner = kind(grid, seed) if training is None else learner
            robot.cell, robot.goal = int(starts[number]), goal
            lost += _regret(learner, robot, truth, best[:, number])
        yield {
            "free_cells": len(grid.cells),
            "learner": name,
            "first_trip_excess_percent": 100 * lost / best[starts].diagonal().sum(),
            "estimate_error_percent": 100 * np.abs(given / best[starts] - 1).mean(),
            "training_s": training,
        }


def _move(learner: Learner, robot: GridWorld) -> tuple[int, bool]:
    """The move made, and whether it ended the trip."""
    cell, action = robot.cell, learner.act(robot.cell, robot.goal)
    step = robot.step(action)
    learner.observe(cell, action, step.next_cell, step.cost)
    learner.relax()
    return action, step.arrived


def _train(learner: Learner, robot: GridWorld) -> None:
    for _ in range(TRAINING_MOVES * len(learner.grid.cells)):
        _move(learner, robot)
    settle(learner)


def _regret(learner: Learner, robot: GridWorld, truth: Model, best: np.ndarray) -> float:
    """What one trip's choices cost beyond the best ones. Good and bad luck do not count."""
    by_move = truth.move_values(best)
    lost, allowed, arrived = 0.0, GIVE_UP * best[robot.cell], False
    while not arrived and lost < allowed:
        cell = robot.cell
        action, arrived = _move(learner, robot)
        lost += by_move[cell, action] - best[cell]
    return lost
