"""The delivery drone as a Gymnasium environment, singly and in batches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv

from dg_nav.checks import number
from dg_nav.deep.rendering import METADATA, checked_mode, frame
from dg_nav.sim.drone import EPISODE_MOVES, SIDE, DroneWorld

Observation = dict[str, np.ndarray]

BATTERY, DELIVERIES = MEASUREMENTS = range(2)
PIXELS_SHAPE = (SIDE, SIDE, 3)
WHITE, GREEN, BLUE = (1, 1, 1), (0, 1, 0), (0, 0, 1)


def observe(worlds: Sequence[DroneWorld]) -> Observation:
    """The article's pixels, `[world, y, x, RGB]`, and its measurements."""
    pixels, each = np.zeros((len(worlds), SIDE * SIDE, 3), np.float32), np.arange(len(worlds))
    if worlds[0].charger is not None:
        pixels[:, worlds[0].charger] = BLUE
    pixels[each, [world.goal for world in worlds]] = GREEN
    pixels[each, [world.cell for world in worlds]] = WHITE
    return {
        "pixels": pixels.reshape(-1, *PIXELS_SHAPE),
        "measurements": np.array([(w.charge, w.deliveries) for w in worlds], np.float32),
    }


class DroneEnv(gymnasium.Env):
    """A delivery earns 1, and a move that ends on the charger earns `charge_reward`.

    A flat battery terminates the episode, and its hundredth move truncates it.
    """

    metadata = METADATA

    def __init__(
        self, battery: bool = True, charge_reward: float = 0.0, render_mode: str | None = None
    ) -> None:
        self.render_mode = checked_mode(render_mode)
        self.observation_space = spaces.Dict(
            pixels=spaces.Box(0, 1, PIXELS_SHAPE),
            measurements=spaces.Box(0, np.array([1, EPISODE_MOVES], np.float32)),
        )
        self.action_space = spaces.Discrete(DroneWorld.grid.moves)
        self._battery, self._charge_reward = battery, number(charge_reward, "charge_reward")
        if charge_reward and not battery:
            raise ValueError("charge_reward needs a battery: without one there is no charger")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.world = DroneWorld(self.np_random, self._battery)
        return self._observe(), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        outcome = self.move(action)
        return self._observe(), *outcome, {}

    def move(self, action: int) -> tuple[float, bool, bool]:
        """A step without its picture: the reward, terminated and truncated."""
        world = self.world
        delivered, charged = world.step(action)
        return delivered + charged * self._charge_reward, world.flat, world.over and not world.flat

    def render(self) -> Any:
        return self.render_mode and frame(self._observe()["pixels"])

    def _observe(self) -> Observation:
        return {name: batch[0] for name, batch in observe([self.world]).items()}


class DroneVectorEnv(SyncVectorEnv):
    """Quicker than its parent, since all the drones are painted at once."""

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        super().__init__([lambda: DroneEnv(**options)] * num_envs)
        self._drones = cast(list[DroneEnv], self.envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, dict[str, Any]]:
        """A drone whose episode is over ignores its action, and starts the next."""
        outcomes = []
        for env, action in zip(self._drones, np.asarray(actions).tolist(), strict=True):
            if env.world.over:
                env.reset()
                outcomes.append((0.0, False, False))
            else:
                outcomes.append(env.move(action))
        rewards, terminated, truncated = map(np.array, zip(*outcomes, strict=True))
        return self._observe(), rewards, terminated, truncated, {}

    def _observe(self) -> Observation:
        return observe([env.world for env in self._drones])
