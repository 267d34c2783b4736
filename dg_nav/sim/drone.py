"""The delivery drone of Juliani's article on goal-based reinforcement learning."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dg_nav.learning import Grid

SIDE = 5
CHARGER = 0  # the corner cell
EPISODE_MOVES = 100
MOVES_PER_CHARGE = 40


class Flight(NamedTuple):
    """What came of one move."""

    delivered: bool
    charged: bool


class DroneWorld:
    """Sure moves on an open grid, one delivery at a time, and a battery that every move drains.

    A move that ends on the charger refills the battery, before that move's own drain. Without a
    `battery`, as in the article's first half, there is no charger and the charge stays full.

    Attributes:
        cell, goal: where the drone is, and where the next delivery goes.
        charger: its cell, or None.
    """

    grid = Grid(SIDE, SIDE)

    def __init__(self, seed: int | np.random.Generator = 0, battery: bool = True) -> None:
        self.charger = CHARGER if battery else None
        self._rng = np.random.default_rng(seed)
        self.reset()

    def reset(self) -> None:
        """Start an episode anywhere, fully charged."""
        self.cell = int(self._rng.integers(self.grid.size))
        self.goal = self._draw_goal()
        self.moves_made = self.deliveries = 0
        self._moves_left = MOVES_PER_CHARGE  # a whole number, so that flat is exactly 0

    @property
    def charge(self) -> float:
        return self._moves_left / MOVES_PER_CHARGE

    @property
    def flat(self) -> bool:
        return self._moves_left == 0

    @property
    def over(self) -> bool:
        return self.flat or self.moves_made == EPISODE_MOVES

    def step(self, action: int) -> Flight:
        """Make one move. One off the edge stays put, and still drains."""
        if self.over:
            raise ValueError("the episode is over: call reset")
        if action not in range(self.grid.moves):
            raise ValueError(f"action must be from 0 to {self.grid.moves - 1}, not {action!r}")
        self.cell = self.grid.targets.item(self.cell, int(action))
        flight = Flight(delivered=self.cell == self.goal, charged=self.cell == self.charger)
        if flight.delivered:
            self.deliveries += 1
            self.goal = self._draw_goal()
        if flight.charged:
            self._moves_left = MOVES_PER_CHARGE
        if self.charger is not None:
            self._moves_left -= 1
        self.moves_made += 1
        return flight

    def _draw_goal(self) -> int:
        while True:
            goal = int(self._rng.integers(self.grid.size))
            if goal not in (self.cell, self.charger):
                return goal
