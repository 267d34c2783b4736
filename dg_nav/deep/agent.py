"""What the drone's two agents share: the round of flying and learning, and their files."""

from __future__ import annotations

import hashlib
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, TypeVar

import numpy as np
import safetensors.torch
import torch
from gymnasium.vector import VectorEnv
from rich.console import Console
from rich.progress import track
from torch import nn

from dg_nav.checks import number
from dg_nav.deep.drone_env import PIXELS_SHAPE, DroneVectorEnv, Observation
from dg_nav.deep.flights import Flights, Policy, Replay, fly
from dg_nav.sim.drone import EPISODE_MOVES, DroneWorld
from dg_nav.user_file import checked_file, expanded

ACTIONS = DroneWorld.grid.moves
PIXELS = math.prod(PIXELS_SHAPE)
DRONES = 64
BATCH = 256
EXPLORING_SHARE = 0.3  # of training, over which random moves fall from all to `FINAL_EPSILON`
FINAL_EPSILON = 0.1
MAX_FILE_BYTES = 10**7

Kind = TypeVar("Kind", bound="Agent")


def dueling(outputs: torch.Tensor) -> torch.Tensor:
    """`[batch, action, ...]`, from a common part followed by each action's difference from it."""
    common, differences = outputs[:, :1], outputs[:, 1:]
    return common + differences - differences.mean(dim=1, keepdim=True)


def layers(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width),
        nn.ReLU(),
        nn.Linear(width, width),
        nn.ReLU(),
        nn.Linear(width, outputs),
    )


class Agent(ABC):
    """A network that flies the drone. The seed decides its first weights and all its training."""

    battery: ClassVar[bool]  # of the drone that it trains on, unless given another
    training_moves: ClassVar[int]
    learning_rate: ClassVar[float]
    updates_a_round: ClassVar[int]
    replay_episodes: ClassVar[int]

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self._draw_seed())
            self.network = self._build()

    @abstractmethod
    def _build(self) -> nn.Module: ...

    @abstractmethod
    def _scores(self, seen: Observation) -> torch.Tensor:
        """`[drone, action]`: the higher the better."""

    @abstractmethod
    def _practise(self, envs: VectorEnv, epsilon: float, replay: Replay) -> Flights:
        """Fly one round, with that share of random moves, and add it to the replay."""

    @abstractmethod
    def _loss(self, replay: Replay) -> torch.Tensor:
        """The error on a random batch."""

    @torch.no_grad()
    def act(self, observation: Observation) -> np.ndarray:
        """The best action for one observation, or for each of a batch."""
        pixels, measurements = (
            np.asarray(observation[name], np.float32) for name in ("pixels", "measurements")
        )
        if pixels.shape[-3:] != PIXELS_SHAPE:
            raise ValueError(f"pixels must have shape {PIXELS_SHAPE}, not {pixels.shape}")
        seen = {"pixels": pixels.reshape(-1, PIXELS), "measurements": measurements.reshape(-1, 2)}
        return self._scores(seen).numpy().argmax(axis=1).reshape(pixels.shape[:-3])[()]

    def train(self, moves: int | None = None, envs: VectorEnv | None = None) -> None:
        """Learn, with progress on standard error."""
        moves = self.training_moves if moves is None else moves
        envs = envs or DroneVectorEnv(DRONES, battery=self.battery)
        rounds, console = self.rounds(moves, envs), Console(stderr=True)
        for _ in track(rounds, "Training", round_count(moves, envs), console=console):
            pass

    def rounds(self, moves: int, envs: VectorEnv) -> Iterator[int]:
        """Fly an episode in each environment, learn, yield the moves made so far, and repeat.

        A drone that falls early leaves the rest of its episode's share of `moves` unused.
        """
        count, made = round_count(moves, envs), 0
        replay = Replay(max(self.replay_episodes, envs.num_envs))
        optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        for done in np.arange(count) / count:
            epsilon = float(np.interp(done, [0, EXPLORING_SHARE], [1, FINAL_EPSILON]))
            made += int(self._practise(envs, epsilon, replay).flown.sum())
            optimizer.param_groups[0]["lr"] = self.learning_rate * min(1, 2 * float(1 - done))
            for _ in range(self.updates_a_round):
                optimizer.zero_grad()
                self._loss(replay).backward()
                optimizer.step()
            yield made

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the weights and their checksum as safetensors, a format that holds no code."""
        weights, file = self.network.state_dict(), expanded(path)
        try:
            safetensors.torch.save_file(weights, file, {"sha256": _checksum(weights)})
        except safetensors.SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from error

    @classmethod
    def load(cls: type[Kind], path: str | os.PathLike[str]) -> Kind:
        agent = cls()
        try:
            weights, metadata = _read(checked_file(path, MAX_FILE_BYTES))
            if _shapes(weights) != _shapes(agent.network.state_dict()):
                raise ValueError("it holds another network")
            if not all(each.is_floating_point() for each in weights.values()):
                raise ValueError("some weights are not floating-point numbers")
            if not all(each.float().isfinite().all() for each in weights.values()):
                raise ValueError("some weights are not finite")
            if "sha256" in metadata and metadata["sha256"] != _checksum(weights):
                raise ValueError("it is damaged: the weights do not match their checksum")
        except (ValueError, OSError, safetensors.SafetensorError) as error:
            raise ValueError(f"{path} is not a saved {cls.__name__}: {error}") from error
        agent.network.load_state_dict(weights)
        return agent

    def _explore(self, envs: VectorEnv, epsilon: float, policy: Policy) -> Flights:
        def with_random_moves(seen: Observation) -> np.ndarray:
            random = self._rng.integers(ACTIONS, size=envs.num_envs)
            return np.where(self._rng.random(envs.num_envs) < epsilon, random, policy(seen))

        with torch.no_grad():
            return fly(with_random_moves, envs, self._draw_seed())

    def _draw_seed(self) -> int:
        return int(self._rng.integers(2**62))


def round_count(moves: int, envs: VectorEnv) -> int:
    return math.ceil(number(moves, "moves", 1, 10**9) / (envs.num_envs * EPISODE_MOVES))


def _read(file: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    """The weights and the metadata."""
    with safetensors.safe_open(file, "pt") as opened:
        return safetensors.torch.load_file(file), opened.metadata() or {}


def _checksum(weights: dict[str, torch.Tensor]) -> str:
    values = (weights[name].float().numpy().tobytes() for name in sorted(weights))
    return hashlib.sha256(b"".join(values)).hexdigest()


def _shapes(weights: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: each.shape for name, each in weights.items()}
