"""One run of a learner on a world, scored against the exact optimum."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from dg_nav.learning import Learner, solve
from dg_nav.sim.grid_world import GridWorld, Model, goal_cells, true_model
from dg_nav.sim.world import World

RUN_COST = 20_000
EARLY_SHARE = 0.1  # "early" is this first part of a run
CURVE_POINTS = 100
HONEST_ERROR = 0.05
HONESTY_GOALS = 40


class Optimum(NamedTuple):
    """The best that can be done in a world while its doors stand still."""

    model: Model
    costs: np.ndarray  # [cell, goal]
    mean_trip: float

    def excess(self, cells: np.ndarray, actions: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """The exact cost of each move chosen, less that of the best move."""
        outcomes = self.model.transitions[cells * self.model.grid.moves + actions].tocoo()
        onward = outcomes.data * self.costs[outcomes.col, goals[outcomes.row]]
        chosen = self.model.costs[cells, actions] + np.bincount(outcomes.row, onward, len(cells))
        return np.maximum(chosen - self.costs[cells, goals], 0.0)

    def shares(self, starts: np.ndarray, actions: np.ndarray, goal: int) -> np.ndarray:
        """The optimal cost from each cell but the goal, over its cost with those actions."""
        return self.costs[starts, goal] / policy_costs(self.model, starts, actions)


class Trace(NamedTuple):
    """A run, as one entry in each array for each move."""

    cells: np.ndarray
    goals: np.ndarray
    doors_open: np.ndarray
    actions: np.ndarray
    costs: np.ndarray
    arrived: np.ndarray


@dataclass(frozen=True)
class Score:
    """Shares of the optimum. Both forms have the same mean, and the first far less noise."""

    share: float  # 1 - excess cost of the moves chosen / cost spent
    early_share: float
    goal_share: float  # goals reached * optimal mean trip / cost spent
    early_goal_share: float
    goals: int
    curve: np.ndarray  # `share` over each of CURVE_POINTS equal stretches of cost


@lru_cache(maxsize=8)
def optimum(world: World, doors_open: bool = True) -> Optimum:
    """The exact solution, kept for the next run on the same world."""
    model = true_model(world, doors_open)
    costs = solve(*model)
    places = goal_cells(world)
    trips = costs[np.ix_(places, places)]
    if not np.isfinite(trips).all():
        doors = "" if doors_open else " while the doors are shut"
        raise ValueError(f"world {world.name!r} has tiles that cannot reach each other{doors}")
    return Optimum(model, costs, float(trips.sum() / max(trips.size - len(places), 1)))


def run(learner: Learner, floor: GridWorld, budget: float = RUN_COST) -> Trace:
    """Drive until the budget of cost is spent: one `act`, `observe` and `relax` for each move."""
    moves, spent = [], 0.0
    while spent < budget:
        cell, goal, doors_open = floor.cell, floor.goal, floor.doors_open
        action = learner.act(cell, goal)
        next_cell, cost, arrived = floor.step(action)
        learner.observe(cell, action, next_cell, cost)
        learner.relax()
        moves.append((cell, goal, doors_open, action, cost, arrived))
        spent += cost
    return Trace(*map(np.array, zip(*moves, strict=True)))


def score(learner: Learner, world: World, seed: int = 0, budget: float = RUN_COST) -> Score:
    """Run the learner and score it. With doors, each move counts against its period's optimum."""
    states = (True, False) if world.doors.any() else (True,)
    optima = {doors_open: optimum(world, doors_open) for doors_open in states}
    trace = run(learner, GridWorld(world, seed), budget)

    excess, earned = np.zeros((2, len(trace.cells)))
    for doors_open, best in optima.items():
        during = trace.doors_open == doors_open
        excess[during] = best.excess(
            trace.cells[during], trace.actions[during], trace.goals[during]
        )
        earned[during] = trace.arrived[during] * best.mean_trip

    spent = np.cumsum(trace.costs)
    early = spent - trace.costs < EARLY_SHARE * budget
    marks = np.linspace(0, spent[-1], CURVE_POINTS + 1)
    excess_by_mark = np.interp(marks, np.append(0, spent), np.append(0, np.cumsum(excess)))
    return Score(
        share=float(1 - excess.sum() / spent[-1]),
        early_share=float(1 - excess[early].sum() / trace.costs[early].sum()),
        goal_share=float(earned.sum() / spent[-1]),
        early_goal_share=float(earned[early].sum() / trace.costs[early].sum()),
        goals=int(trace.arrived.sum()),
        curve=1 - np.diff(excess_by_mark) / np.diff(marks),
    )


def honesty(learner: Learner, world: World, seed: int = 0) -> float:
    """The share of trips whose `expected_cost` is within 5% of what the learner's moves cost.

    The trips are those from every cell to a sample of goals.
    """
    model = true_model(world)
    cells = model.grid.cells
    errors = []
    for goal in np.random.default_rng(seed).permutation(cells)[:HONESTY_GOALS].tolist():
        starts = cells[cells != goal]
        claimed = np.array([learner.expected_cost(cell, goal) for cell in starts.tolist()])
        actions = np.array([learner.act(cell, goal) for cell in starts.tolist()])
        errors.append(np.abs(claimed / policy_costs(model, starts, actions) - 1))
    return float(np.mean(np.concatenate(errors) <= HONEST_ERROR))


def policy_costs(model: Model, starts: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """The expected cost of taking those actions until the robot is in none of those cells."""
    staying = model.transitions[starts * model.grid.moves + actions][:, starts]
    # The faint discount gives a policy that never arrives a huge cost, not a singular system.
    system = sparse.identity(len(starts)) - (1 - 1e-9) * staying
    return spsolve(system.tocsc(), model.costs[starts, actions])
