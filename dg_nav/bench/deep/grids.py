"""The runs of `bench deep` on the grid worlds."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator

import numpy as np

from dg_nav.bench.deep.curves import TEST_SEED, Run, marks, measured
from dg_nav.bench.deep.rival import FIRST_UPDATE, HindsightDQN, Tuning
from dg_nav.bench.scoring import RUN_COST, optimum, run
from dg_nav.learning import make_learner
from dg_nav.sim.grid_world import GridWorld
from dg_nav.sim.world import World, load_world

RIVALS = {  # its moves and its tuning
    "paper": (25_000, Tuning("xy", 3e-3, final_epsilon=0.5)),
    "office": (
        200_000,
        Tuning("pixels", 3e-3, width=256, final_epsilon=0.5, hindsight_goals=16, updates=2),
    ),
}
TEST_GOALS = 40
FIRST_TEST = 100  # cost spent by the default learner


def policy_share(world: World, actions: Callable[[np.ndarray, int], np.ndarray]) -> float:
    """The optimal cost of a trip over its exact cost with `actions(cells, goal)`, on average.

    The trips are from every cell to a sample of goals. One that may never end counts as 0.
    """
    best, shares = optimum(world), []
    cells = best.model.grid.cells
    for goal in np.random.default_rng(TEST_SEED).permutation(cells)[:TEST_GOALS].tolist():
        starts = cells[cells != goal]
        shares.append(best.shares(starts, actions(starts, goal), goal))
    return float(np.mean(shares))


def train_rival(name: str, seed: int) -> Run:
    world, (moves, tuning) = load_world(name), RIVALS[name]
    rival = HindsightDQN(world, seed, moves, tuning)
    stages = map(rival.learn_until, marks(FIRST_UPDATE, moves))
    return Run(measured(stages, lambda: policy_share(world, rival.actions)))


def train_default(name: str, seed: int) -> Run:
    world = load_world(name)
    floor = GridWorld(world, seed)
    learner = make_learner("default", floor.grid, seed)

    def stages() -> Iterator[int]:
        for cost in np.diff([0, *marks(FIRST_TEST, RUN_COST)]):
            run(learner, floor, cost)
            yield floor.moves_made

    def test() -> float:
        tested = copy.deepcopy(learner)  # `act` plans, which must not help the training.
        return policy_share(
            world, lambda cells, goal: np.array([tested.act(cell, goal) for cell in cells.tolist()])
        )

    return Run(measured(stages(), test))
