"""Whole episodes of a batch of drones, and a memory of them to learn from."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from dg_nav.deep.drone_env import BATTERY, DELIVERIES, Observation
from dg_nav.sim.drone import EPISODE_MOVES, MOVES_PER_CHARGE

Policy = Callable[[Observation], np.ndarray]


class Flights(NamedTuple):
    """`[episode, time, ...]`. A drone that has fallen stays as it was last seen."""

    pixels: np.ndarray  # before each move, and after the last
    measurements: np.ndarray  # likewise
    actions: np.ndarray
    rewards: np.ndarray
    flown: np.ndarray  # whether the move was made

    @property
    def deliveries(self) -> np.ndarray:
        return self.measurements[:, -1, DELIVERIES]

    @property
    def full_length(self) -> np.ndarray:
        return self.flown[:, -1]

    @property
    def charged(self) -> np.ndarray:
        """Whether each move ended on the charger: only that leaves one move's drain."""
        drained = (1 - self.measurements[:, 1:, BATTERY]) * MOVES_PER_CHARGE
        return drained.round() == 1

    def seen(self, episodes: np.ndarray, times: np.ndarray) -> Observation:
        return {
            "pixels": self.pixels[episodes, times],
            "measurements": self.measurements[episodes, times],
        }


def fly(policy: Policy, envs: VectorEnv, seed: int | None = None) -> Flights:
    """One episode in each of the environments."""
    seen, _ = envs.reset(seed=seed)
    flying = np.ones(envs.num_envs, bool)
    sights, moves = [seen], []
    for move in range(1, EPISODE_MOVES + 1):
        actions = policy(seen)
        seen, rewards, terminated, truncated, info = envs.step(actions)
        if "final_obs" in info or (move < EPISODE_MOVES and truncated.any()):
            raise ValueError(
                f"envs must allow episodes of {EPISODE_MOVES} moves, and reset on the next step"
            )
        for name, batch in seen.items():
            batch[~flying] = sights[-1][name][~flying]
        sights.append(seen)
        moves.append((actions, rewards * flying, flying))
        flying = flying & ~terminated
    columns = [[sight[name] for sight in sights] for name in ("pixels", "measurements")]
    return Flights(*(np.stack(each, axis=1) for each in (*columns, *zip(*moves, strict=True))))


class Replay:
    """The latest episodes, as arrays `[episode, ...]` that are overwritten in a ring."""

    def __init__(self, episodes: int) -> None:
        self._capacity, self._added = episodes, 0
        self._arrays: list[np.ndarray] = []

    def add(self, flights: Flights, *notes: np.ndarray) -> None:
        """`notes` are whatever else the agent keeps about these episodes."""
        new = (*flights, *notes)
        if not self._arrays:
            self._arrays = [np.zeros((self._capacity, *a.shape[1:]), a.dtype) for a in new]
        rows = (self._added + np.arange(len(flights.flown))) % self._capacity
        for kept, array in zip(self._arrays, new, strict=True):
            kept[rows] = array
        self._added += len(rows)
        self.flights = Flights(*self._arrays[: len(flights)])
        self.notes = self._arrays[len(flights) :]
        self._moves = np.argwhere(self.flights.flown)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The episodes and the times of random moves."""
        return self._moves[rng.integers(len(self._moves), size=count)].T
