"""A grid world as a goal-conditioned Gymnasium environment."""

from __future__ import annotations

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from dg_nav.deep.rendering import METADATA, checked_mode, frame
from dg_nav.sim.grid_world import GridWorld
from dg_nav.sim.world import DOOR, FLOOR, SLIPPERY, SLOW, WALL, World, load_world

Observation = dict[str, np.ndarray]

TILE_COLOURS = {
    FLOOR: (1.0, 1.0, 1.0),
    WALL: (0.2, 0.3, 0.3),
    SLOW: (1.0, 0.9, 0.7),
    SLIPPERY: (0.8, 0.9, 1.0),
    DOOR: (0.8, 0.8, 0.8),
}
GOAL_COLOUR, ROBOT_COLOUR = (0.2, 0.7, 0.2), (0.8, 0.2, 0.2)


class GridEnv(gymnasium.Env):
    """An episode is one trip. Each part of an observation is the `[x, y]` of a cell.

    `world` is a shipped world's name, a world file or a `World`.
    """

    metadata = METADATA

    def __init__(
        self, world: World | str | os.PathLike[str] = "paper", render_mode: str | None = None
    ) -> None:
        self.world = world if isinstance(world, World) else load_world(world)
        self.render_mode = checked_mode(render_mode)
        self._floor = GridWorld(self.world, seed=int(self.np_random.integers(2**63)))
        place = spaces.Box(0, np.array([self.world.width, self.world.height]), dtype=np.int64)
        self.observation_space = spaces.Dict(
            observation=place, achieved_goal=place, desired_goal=place
        )
        self.action_space = spaces.Discrete(self._floor.grid.moves)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None:
            self._floor.restart()
        else:
            self._floor = GridWorld(self.world, seed)
        self._goal = self._floor.goal  # The simulator moves its own on arrival.
        return self._observe(), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        step = self._floor.step(action)
        seen = self._observe()
        reward = float(self.compute_reward(seen["achieved_goal"], seen["desired_goal"]))
        return seen, reward, step.arrived, False, {"cost": step.cost, "is_success": step.arrived}

    def compute_reward(
        self, achieved_goal: ArrayLike, desired_goal: ArrayLike, info: Any = None
    ) -> np.ndarray:
        """0 at the goal, or else minus the cost of the move that must follow. Takes batches.

        Charging each move one step early leaves out only the first, whose cost is no choice. So
        the best policy is the same, and hindsight replay needs no `info`.
        """
        place = np.asarray(achieved_goal, int)
        arrived = (place == np.asarray(desired_goal)).all(axis=-1)
        return np.where(arrived, 0.0, -self.world.cost_at[place[..., 1], place[..., 0]])

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        tiles = np.where(self.world.doors & (not self._floor.doors_open), WALL, self.world.tiles)
        colours = np.array([[TILE_COLOURS[tile] for tile in row] for row in tiles])
        colours[divmod(self._goal, self.world.width)] = GOAL_COLOUR
        colours[divmod(self._floor.cell, self.world.width)] = ROBOT_COLOUR
        return frame(colours)

    def _observe(self) -> Observation:
        cell, width = self._floor.cell, self.world.width
        cells = {"observation": cell, "achieved_goal": cell, "desired_goal": self._goal}
        return {name: np.array([each % width, each // width]) for name, each in cells.items()}
