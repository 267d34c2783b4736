"""A world as a Markov process on its tiles: the paper's domain, with walls, costs and doors."""

from __future__ import annotations

from bisect import bisect
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dg_nav.learning import Grid
from dg_nav.sim.world import PUSHES, World


class Model(NamedTuple):
    """The truth about a world while its doors stand still, in the order that `solve` takes."""

    grid: Grid
    transitions: sparse.csr_matrix  # row: cell * moves + action
    costs: np.ndarray  # [cell, action]

    def move_values(self, costs_to_go: np.ndarray) -> np.ndarray:
        """DG `[cell, action]` for one goal, from the costs `[cell]` to it."""
        return self.costs + (self.transitions @ costs_to_go).reshape(self.costs.shape)


class Step(NamedTuple):
    """What came of one move."""

    next_cell: int
    cost: float
    arrived: bool


def walled_grid(world: World, doors_open: bool = True) -> Grid:
    """The world's grid with its walls given."""
    blocked = world.walls if doors_open else world.walls | world.doors
    return Grid(world.width, world.height, blocked=blocked)


def goal_cells(world: World) -> np.ndarray:
    """The cells where trips start and end: all but walls and doors."""
    return np.flatnonzero(~world.walls & ~world.doors)


def true_model(world: World, doors_open: bool = True) -> Model:
    """The transitions and costs that `GridWorld.step` samples from."""
    grid = walled_grid(world, doors_open)
    landings = _landings(grid)
    rows = np.broadcast_to(
        np.arange(grid.size * grid.moves).reshape(grid.size, -1, 1), landings.shape
    )
    chances = np.broadcast_to(_push_chances(world)[:, None], landings.shape)
    transitions = sparse.csr_matrix(
        (chances.ravel(), (rows.ravel(), landings.ravel())), (grid.size * grid.moves, grid.size)
    )
    transitions.eliminate_zeros()
    return Model(grid, transitions, np.repeat(world.cost_at.reshape(-1, 1), grid.moves, axis=1))


def _landings(grid: Grid) -> np.ndarray:
    """`[cell, action, push]`: where a move ends after each of PUSHES, and last after none."""
    pushed = grid.targets[:, [grid.offsets.index(push) for push in PUSHES]]
    return np.dstack([pushed[grid.targets], grid.targets])


def _push_chances(world: World) -> np.ndarray:
    """`[cell, push]`, in the order of `_landings`."""
    pushes = world.push_probabilities.reshape(-1, len(PUSHES))
    return np.column_stack([pushes, np.maximum(1 - pushes.sum(axis=1), 0.0)])


class GridWorld:
    """A robot with one goal after another.

    On arrival the goal moves to another cell. With a `fixed_goal` the robot moves instead, as in
    the paper's section 5.2. A seed gives every learner the same goals in the same order.

    Attributes:
        grid: all that a learner is told: the size and the moves, without the walls.
        cell, goal: where the robot is, and where it should go.
    """

    def __init__(self, world: World, seed: int = 0, fixed_goal: int | None = None) -> None:
        self.grid = Grid(world.width, world.height)
        self.doors_open = True
        self.moves_made = 0
        self._places: list[int] = goal_cells(world).tolist()
        if len(self._places) < 2:
            raise ValueError(f"world {world.name!r} needs two free tiles for a trip")
        if fixed_goal is not None and fixed_goal not in self._places:
            raise ValueError(f"the goal {fixed_goal!r} is not a free cell of {world.name!r}")
        self._fixed_goal = fixed_goal
        self._doors = set(np.flatnonzero(world.doors).tolist())
        self._door_period = world.door_period

        # Plain lists: indexing them is several times quicker than indexing arrays.
        self._landings = [_landings(walled_grid(world, state)).tolist() for state in (False, True)]
        self._thresholds = _push_chances(world)[:, :-1].cumsum(axis=1).tolist()
        self._costs = world.cost_at.ravel().tolist()

        noise, places = np.random.SeedSequence(seed).spawn(2)
        self._noise = np.random.default_rng(noise)
        self._place_rng = np.random.default_rng(places)
        self.restart()

    def restart(self) -> None:
        """Put the robot anywhere, with a new goal unless that is fixed. The doors keep time."""
        fixed = self._fixed_goal
        self.goal = self._draw_place(other_than=-1) if fixed is None else fixed
        self.cell = self._draw_place(other_than=self.goal)

    def step(self, action: int) -> Step:
        """Make one move. After an arrival, `cell` and `goal` already belong to the next trip."""
        if action not in range(self.grid.moves):
            raise ValueError(f"action must be from 0 to {self.grid.moves - 1}, not {action!r}")
        start = self.cell
        push = bisect(self._thresholds[start], self._noise.random())
        self.cell = end = self._landings[self.doors_open][start][int(action)][push]
        self.moves_made += 1
        if self._doors and end not in self._doors:
            self.doors_open = self.moves_made // self._door_period % 2 == 0

        arrived = end == self.goal
        if arrived and self._fixed_goal is not None:
            self.cell = self._draw_place(other_than=end)
        elif arrived:
            self.goal = self._draw_place(other_than=end)
        return Step(end, self._costs[start], arrived)

    def _draw_place(self, other_than: int) -> int:
        while True:
            place = self._places[self._place_rng.integers(len(self._places))]
            if place != other_than:
                return place
