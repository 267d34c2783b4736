"""Neural Q-learning on the drone's pixels: one reward, and so one behaviour."""

from __future__ import annotations

import copy

import torch
from gymnasium.vector import VectorEnv
from torch import nn

from dg_nav.deep.agent import ACTIONS, BATCH, PIXELS, Agent, dueling, layers
from dg_nav.deep.drone_env import BATTERY, Observation
from dg_nav.deep.flights import Flights, Replay

DISCOUNT = 0.95
WIDTH = 128


def q_targets(
    rewards: torch.Tensor, fell: torch.Tensor, choosing: torch.Tensor, valuing: torch.Tensor
) -> torch.Tensor:
    """Double Q-learning: one network's values choose the next action, and another's price it."""
    onward = valuing.gather(1, choosing.argmax(dim=1, keepdim=True))[:, 0]
    return rewards + DISCOUNT * onward * ~fell


class QAgent(Agent):
    """Sees the pixels alone, so it cannot tell how much charge is left."""

    battery = False
    training_moves = 200_000
    learning_rate = 2e-3
    updates_a_round = 100
    replay_episodes = 1024

    def _build(self) -> nn.Module:
        return layers(PIXELS, WIDTH, 1 + ACTIONS)

    def _scores(self, seen: Observation) -> torch.Tensor:
        return _values(self.network, seen)

    def _practise(self, envs: VectorEnv, epsilon: float, replay: Replay) -> Flights:
        self._frozen = copy.deepcopy(self.network)  # Gives the targets throughout this round.
        flights = self._explore(envs, epsilon, self.act)
        replay.add(flights)
        return flights

    def _loss(self, replay: Replay) -> torch.Tensor:
        flights, (episodes, times) = replay.flights, replay.sample(BATCH, self._rng)
        after = flights.seen(episodes, times + 1)
        with torch.no_grad():
            targets = q_targets(
                torch.tensor(flights.rewards[episodes, times], dtype=torch.float32),
                torch.tensor(after["measurements"][:, BATTERY] == 0),
                choosing=self._scores(after),
                valuing=_values(self._frozen, after),
            )
        values = self._scores(flights.seen(episodes, times))
        taken = values[torch.arange(BATCH), flights.actions[episodes, times]]
        return nn.functional.mse_loss(taken, targets)


def _values(network: nn.Module, seen: Observation) -> torch.Tensor:
    return dueling(network(torch.tensor(seen["pixels"]).flatten(1)))
