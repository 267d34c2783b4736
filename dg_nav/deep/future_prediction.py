"""Direct future prediction (Dosovitskiy and Koltun, 2017), as Juliani's article adapts it.

There is no reward. The network predicts how each action will change the measurements, and a goal
vector says how much each measurement matters just now.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import nn

from dg_nav.checks import number, numbers
from dg_nav.deep.agent import ACTIONS, BATCH, PIXELS, Agent, dueling, layers
from dg_nav.deep.drone_env import BATTERY, MEASUREMENTS, Observation
from dg_nav.deep.flights import Flights, Replay
from dg_nav.sim.drone import EPISODE_MOVES

OFFSETS = np.array([1, 2, 4, 8, 16, 32])
CHARGE, DELIVER = (1.0, 0.0), (0.0, 1.0)  # goals: the weights of battery and deliveries
WIDTH = 192
GOAL_MOVES = 60  # how long a goal lasts in training, on average
GOAL_ODDS = (0.2, 0.65, 0.15)  # of CHARGE, DELIVER and a blend of the two

# Rough sizes, which bring the network's inputs and its `[measurement, offset]` outputs near 1.
_MEASUREMENT_SIZES = torch.tensor([0.5, 30.0])
_CHANGE_SIZES = torch.tensor(np.array([np.full(len(OFFSETS), 0.3), 0.4 * OFFSETS**0.5])).float()


def future_changes(measurements: np.ndarray, episodes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """`[move, measurement, offset]`: the article's f, cut short at the end of the episode."""
    later = np.minimum(times[:, None] + OFFSETS, measurements.shape[1] - 1)
    changes = measurements[episodes[:, None], later] - measurements[episodes, times][:, None]
    return changes.swapaxes(1, 2)


def goal_scores(predictions: torch.Tensor, goals: torch.Tensor) -> torch.Tensor:
    """`[drone, action]`: the predicted changes, summed over the offsets and weighed by the goal."""
    return torch.einsum("damo,dm->da", predictions, goals)


def moves_held(goals: np.ndarray) -> np.ndarray:
    """`[episode, time]`: for how many moves, this one included, the goal stays as it is."""
    held = np.ones((len(goals), goals.shape[1]), int)
    for time in reversed(range(held.shape[1] - 1)):
        held[:, time] += held[:, time + 1] * (goals[:, time] == goals[:, time + 1]).all(axis=-1)
    return held


class FuturePredictor(Agent):
    """Pursues `goal`, but CHARGE while the battery is at or below `battery_low`.

    Either can be changed between any two moves. Training knows of neither: it changes the goal at
    random, and learns only from futures in which the goal was kept. A prediction that spanned the
    switch could reward putting off the charge, to have a fuller battery at the later offsets.
    """

    battery = True
    training_moves = 1_200_000
    learning_rate = 2e-3
    updates_a_round = 60
    replay_episodes = 1024

    goal: Sequence[float] = DELIVER
    battery_low: float = 0.3

    def _build(self) -> nn.Module:
        return layers(PIXELS + 2 * len(MEASUREMENTS), WIDTH, (1 + ACTIONS) * _CHANGE_SIZES.numel())

    def _predict(self, seen: Observation, goals: np.ndarray) -> torch.Tensor:
        """`[drone, action, measurement, offset]`"""
        inputs = [
            torch.tensor(seen["pixels"]).flatten(1),
            torch.tensor(seen["measurements"]) / _MEASUREMENT_SIZES,
            torch.tensor(goals),
        ]
        outputs = self.network(torch.cat(inputs, dim=1))
        return dueling(outputs.unflatten(1, (-1, *_CHANGE_SIZES.shape))) * _CHANGE_SIZES

    def _scores_for(self, seen: Observation, goals: np.ndarray) -> torch.Tensor:
        return goal_scores(self._predict(seen, goals), torch.tensor(goals))

    def _scores(self, seen: Observation) -> torch.Tensor:
        weights = np.array(numbers(np.asarray(self.goal).tolist(), "goal", len(MEASUREMENTS)))
        if weights.min() < 0 or not weights.any():
            raise ValueError(f"goal must have a weight above 0 and none below, not {self.goal}")
        switch = np.float32(number(self.battery_low, "battery_low", 0, 1))
        low = seen["measurements"][:, [BATTERY]] <= switch
        goals = np.where(low, CHARGE, weights / weights.sum())
        return self._scores_for(seen, goals.astype(np.float32))

    def _practise(self, envs: VectorEnv, epsilon: float, replay: Replay) -> Flights:
        goals = self._random_goals(envs.num_envs)
        in_turn = iter(goals.swapaxes(0, 1))
        flights = self._explore(
            envs, epsilon, lambda seen: self._scores_for(seen, next(in_turn)).numpy().argmax(axis=1)
        )
        replay.add(flights, goals, moves_held(goals))
        return flights

    def _random_goals(self, drones: int) -> np.ndarray:
        """`[drone, time, measurement]`"""
        rng, shape = self._rng, (drones, EPISODE_MOVES)
        kinds = rng.choice(len(GOAL_ODDS), shape, p=GOAL_ODDS)
        drawn = np.choose(kinds, [CHARGE[BATTERY], DELIVER[BATTERY], rng.random(shape)])
        changes = np.cumsum(rng.random(shape) < 1 / GOAL_MOVES, axis=1)
        battery = np.take_along_axis(drawn, changes % EPISODE_MOVES, axis=1)
        return np.dstack([battery, 1 - battery]).astype(np.float32)

    def _loss(self, replay: Replay) -> torch.Tensor:
        flights, (episodes, times) = replay.flights, replay.sample(BATCH, self._rng)
        goals, held = (notes[episodes, times] for notes in replay.notes)
        predictions = self._predict(flights.seen(episodes, times), goals)
        taken = predictions[torch.arange(BATCH), flights.actions[episodes, times]]
        errors = taken - torch.tensor(future_changes(flights.measurements, episodes, times))
        kept = torch.tensor(held[:, None, None] >= OFFSETS)
        return (kept * errors / _CHANGE_SIZES).square().mean()
