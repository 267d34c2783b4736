"""Stable-Baselines3's DQN with hindsight experience replay, set up for the grid worlds."""

from __future__ import annotations

from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN, HerReplayBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch.nn.functional import one_hot

from dg_nav.sim.world import World

ENVS = 16
FIRST_UPDATE = 200 * ENVS  # moves; hindsight needs whole episodes


class Tuning(NamedTuple):
    """What docs/benchmarks/deep.md's search varied, at the values where it began."""

    encoding: str = "axes"  # see `Places`
    learning_rate: float = 1e-3
    discount: float = 0.97
    width: int = 128  # of each of two hidden layers
    target_period: int = 100  # updates
    final_epsilon: float = 0.2
    hindsight_goals: int = 4  # for each real one
    hindsight_ends: bool = True  # see `EndingHindsight`
    updates: int = 1  # for each step of all the environments


class Places(BaseFeaturesExtractor):
    """The robot's cell and the goal, as the network's input.

    `xy` is their coordinates; `axes` adds a one-hot column and row; `pixels` adds instead a
    picture of the floor with one pixel lit.
    """

    def __init__(self, observation_space: spaces.Dict, sides: tuple[int, int], encoding: str):
        added = {"xy": 0, "axes": sum(sides), "pixels": sides[0] * sides[1]}[encoding]
        super().__init__(observation_space, 2 * (2 + added))
        self._sides, self._encoding = sides, encoding

    def forward(self, observations: dict[str, torch.Tensor]) -> torch.Tensor:
        places = torch.stack([observations["observation"], observations["desired_goal"]], dim=1)
        (width, height), (x, y) = self._sides, places.long().unbind(-1)
        parts = [4 * places / torch.tensor(self._sides) - 2]
        if self._encoding == "axes":
            parts += [one_hot(x, width), one_hot(y, height)]
        if self._encoding == "pixels":
            parts += [one_hot(y * width + x, width * height)]
        return torch.cat(parts, dim=-1).flatten(1)


class EndingHindsight(HerReplayBuffer):
    """Ends the trip at a goal chosen in hindsight too, which the library's buffer does not."""

    def sample(self, batch_size: int, env: Any = None) -> Any:
        batch = super().sample(batch_size, env)
        return batch._replace(dones=(batch.rewards == 0).float())


class HindsightDQN:
    """Learns in stages, up to `total_moves`, over the first third of which exploration falls."""

    def __init__(self, world: World, seed: int, total_moves: int, tuning: Tuning) -> None:
        self._world, self._total_moves = world, total_moves
        self._model = DQN(
            "MultiInputPolicy",
            DummyVecEnv([lambda: gymnasium.make("dg_nav.deep:dg_nav/Grid-v0", world=world)] * ENVS),
            learning_rate=tuning.learning_rate,
            gamma=tuning.discount,
            batch_size=256,
            buffer_size=total_moves + 1000 * ENVS,
            learning_starts=FIRST_UPDATE,
            train_freq=1,
            gradient_steps=tuning.updates,
            target_update_interval=tuning.target_period * ENVS // tuning.updates,
            replay_buffer_class=EndingHindsight if tuning.hindsight_ends else HerReplayBuffer,
            replay_buffer_kwargs={"n_sampled_goal": tuning.hindsight_goals},
            policy_kwargs={
                "net_arch": [tuning.width] * 2,
                "optimizer_kwargs": {"fused": True},
                "features_extractor_class": Places,
                "features_extractor_kwargs": {
                    "sides": (world.width, world.height),
                    "encoding": tuning.encoding,
                },
            },
            seed=seed * ENVS,  # It seeds its environments with this and the numbers after.
            device="cpu",
        )
        # The library's own schedules would start again at every stage.
        self._model.exploration_schedule = lambda _: self._falling(1, tuning.final_epsilon, 0, 0.3)
        self._model.lr_schedule = lambda _: self._falling(tuning.learning_rate, 0, 0.5, 1)
        self._model.set_logger(Logger(None, []))

    def learn_until(self, moves: int) -> int:
        """Returns the moves made in all."""
        self._model.learn(moves - self._model.num_timesteps, reset_num_timesteps=False)
        return self._model.num_timesteps

    def actions(self, cells: np.ndarray, goal: int) -> np.ndarray:
        """The greedy move from each cell."""
        here, there = (
            np.column_stack(np.divmod(each, self._world.width)[::-1])
            for each in (cells, np.full_like(cells, goal))
        )
        seen = {"observation": here, "achieved_goal": here, "desired_goal": there}
        return self._model.predict(seen, deterministic=True)[0]

    def _falling(self, first: float, last: float, start: float, end: float) -> float:
        done = self._model.num_timesteps / self._total_moves
        return float(np.interp(done, [start, end], [first, last]))
