"""Robots on one grid world, which share experience through the navigator's own code."""

from __future__ import annotations

import numpy as np

from dg_nav.learning import make_learner
from dg_nav.navigation.fleet.gossip import Gossip
from dg_nav.navigation.fleet.wire import Badge
from dg_nav.navigation.routing.feed import Feed, as_moves
from dg_nav.navigation.settings import PERIOD
from dg_nav.navigation.storage.experience import Experience, origin_named
from dg_nav.sim.grid_world import GridWorld, Step
from dg_nav.sim.world import World

TICKS_A_SECOND = round(1 / PERIOD)  # a cost of 1 takes a second


class Member:
    """A robot with goals of its own, which is told nothing of the walls."""

    def __init__(self, world: World, seed: int, name: str) -> None:
        self._floor, self._seed = GridWorld(world, seed), seed
        self._grid = self._floor.grid
        self._badge = Badge.of(name, "point", "grid", 1.0, world.name)
        self.experience = Experience(1.0, origin_named(name))
        self.gossip = Gossip(print)
        self._rebuild()
        self._set_off(0)

    def tick(self, tick: int) -> bytes | None:
        """Returns the robot's message to the others."""
        now = tick * PERIOD
        merged, message = self.gossip.step(now, self.experience, self._badge)
        if tick >= self._arrival:
            self._learn(*self._move)
            self._set_off(tick)
        self._feed.offer(merged)
        for move in as_moves(self._feed.take(), self._moves_in):
            self.learner.observe(*move)
        if self._feed.needs_rebuild(now):
            self._rebuild()
        return message

    def _set_off(self, tick: int) -> None:
        cell = self._floor.cell
        action = self.learner.act(cell, self._floor.goal)
        step = self._floor.step(action)
        self._move, self._arrival = (cell, action, step), tick + step.cost * TICKS_A_SECOND

    def _learn(self, cell: int, action: int, step: Step) -> None:
        self.learner.observe(cell, action, step.next_cell, step.cost)
        self.learner.relax()
        (y, x), (to_y, to_x) = (divmod(each, self._grid.width) for each in (cell, step.next_cell))
        self.experience.add((x, y), self._grid.offsets[action], (to_x - x, to_y - y), step.cost)

    def _rebuild(self) -> None:
        self.learner = make_learner("default", self._grid, self._seed)
        self._feed = Feed(self.experience)
        if len(outcomes := self.experience.snapshot().outcomes()):
            self.learner.recall(*self._moves_in(outcomes))

    def _moves_in(self, outcomes: np.ndarray) -> list[np.ndarray]:
        places, strides = outcomes["place"], (1, self._grid.width)
        actions = (outcomes["move"][:, None] == self._grid.offsets).all(axis=2).argmax(axis=1)
        ends = places + outcomes["landing"]
        return [places @ strides, actions, ends @ strides, outcomes["cost"]]


class Team:
    """Robots that drive at the same time, and pass through each other. The first has the seed."""

    def __init__(self, world: World, seed: int, size: int) -> None:
        seeds = [seed, *np.random.SeedSequence(seed).generate_state(size - 1).tolist()]
        self.members = [Member(world, each, f"robot{n}") for n, each in enumerate(seeds)]
        self.bytes_sent = self._ticks = 0

    def run_until(self, seconds: float) -> None:
        while self._ticks < seconds * TICKS_A_SECOND:
            self._ticks += 1
            for message in filter(None, [member.tick(self._ticks) for member in self.members]):
                self.bytes_sent += len(message)
                for member in self.members:
                    member.gossip.hear(message)
