"""The runs of `bench deep` on the drone."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from dg_nav.bench.deep.curves import TEST_SEED, Run, marks, measured
from dg_nav.bench.drone import Episode, Pilot
from dg_nav.deep.agent import DRONES, Agent, round_count
from dg_nav.deep.drone_env import BATTERY, GREEN, WHITE, DroneVectorEnv, Observation
from dg_nav.deep.flights import Flights, Policy, fly
from dg_nav.deep.future_prediction import FuturePredictor
from dg_nav.deep.q_learning import QAgent
from dg_nav.learning import Learner, make_learner
from dg_nav.sim.drone import CHARGER, EPISODE_MOVES, SIDE, DroneWorld

TEST_EPISODES = 1000
DEFAULT_EPISODES = (5, 15, 50, 150, 500)  # after which the default learner's curve has a point


def train_network(kind: type[Agent], seed: int) -> Run:
    agent, envs = kind(seed), DroneVectorEnv(DRONES, battery=kind.battery)
    rounds = agent.rounds(kind.training_moves, envs)
    chosen = marks(1, round_count(kind.training_moves, envs))
    stages = (moves for count, moves in enumerate(rounds, start=1) if count in chosen)
    full_length = []

    def test() -> float:
        flights = _test_flights(agent.act, kind.battery)
        full_length.append(float(flights.full_length.mean()))
        return float(flights.deliveries.mean())

    return Run(measured(stages, test), full_length[-1])


def train_default(battery: bool, seed: int) -> Run:
    """It learns as it works, so a point is the mean of its episodes since the point before."""
    world, learner = DroneWorld(seed, battery), make_learner("default", DroneWorld.grid, seed)
    pilot = Pilot(world, FuturePredictor.battery_low, seed)
    latest: list[Episode] = []

    def stages() -> Iterator[int]:
        for before, after in pairwise((0, *DEFAULT_EPISODES)):
            latest[:] = [
                pilot.fly_episode() if battery else _deliver(learner, world)
                for _ in range(before, after)
            ]
            yield after * EPISODE_MOVES

    points = measured(stages(), lambda: float(np.mean([each.deliveries for each in latest])))
    return Run(points, float(np.mean([not each.flat for each in latest])))


def _deliver(learner: Learner, world: DroneWorld) -> Episode:
    world.reset()
    while not world.over:
        cell = world.cell
        action = learner.act(cell, world.goal)
        world.step(action)
        learner.observe(cell, action, world.cell)
        learner.relax()
    return Episode(world.deliveries, world.flat, world.charge)


def camping(charge_reward: float, seed: int) -> dict[str, float]:
    """What a Q-learner does with a battery, when charging has that reward."""
    agent = QAgent(seed)
    for _ in agent.rounds(
        QAgent.training_moves, DroneVectorEnv(DRONES, charge_reward=charge_reward)
    ):
        pass
    flights = _test_flights(agent.act, battery=True)
    return {
        "deliveries": float(flights.deliveries.mean()),
        "moves_on_charger": float(flights.charged.sum() / flights.flown.sum()),
        "full_length": float(flights.full_length.mean()),
    }


def reference_deliveries(battery: bool) -> float:
    """Those of shortest paths with the article's switch, on the networks' test episodes."""
    pilot = partial(_shortest_paths, np.random.default_rng(TEST_SEED))
    return float(_test_flights(pilot, battery).deliveries.mean())


def _shortest_paths(rng: np.random.Generator, seen: Observation) -> np.ndarray:
    """Ties are broken at random, so it neither seeks the charger in passing nor shuns it."""
    pixels = seen["pixels"].reshape(-1, SIDE * SIDE, 3)
    cells, goals = ((pixels == colour).all(axis=2).argmax(axis=1) for colour in (WHITE, GREEN))
    goals[seen["measurements"][:, BATTERY] <= np.float32(FuturePredictor.battery_low)] = CHARGER
    apart = np.subtract(
        np.divmod(DroneWorld.grid.targets[cells], SIDE), np.divmod(goals[:, None], SIDE)
    )
    distances = np.abs(apart).sum(axis=0)
    return (distances + rng.random(distances.shape)).argmin(axis=1)


def _test_flights(policy: Policy, battery: bool) -> Flights:
    return fly(policy, DroneVectorEnv(TEST_EPISODES, battery=battery), TEST_SEED)
