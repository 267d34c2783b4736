"""Keeps the navigator's knowledge built on the newest map, and on all of the experience."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.routing.feed import Feed, as_moves
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.experience import Experience

_PREPARING = "preparing the map"


class _Pending(NamedTuple):
    """A rebuild under way, and what it will lack."""

    occupancy: OccupancyMap | None
    clock: int  # this robot's own moves since then
    feed: Feed  # and other robots'


class Atlas:
    """Asks for one rebuild at a time. Where it is safe to, the robot drives on meanwhile."""

    def __init__(
        self, settings: Settings, occupancy: OccupancyMap | None, keepout: OccupancyMap | None
    ) -> None:
        self._settings, self._occupancy, self._keepout = settings, occupancy, keepout
        self.experience, self.obstacles = Experience(settings.cell_size), ObstacleLayer()
        self.knowledge = Knowledge(settings, occupancy, keepout, self.experience.snapshot())
        self.knowledge.adopt(self.experience, self.obstacles)
        self._walls = self.knowledge.walls  # of the place that the experience is from, if known
        self.fault: str | None = None  # why the present knowledge will not do
        self.built_on = occupancy  # the map that the knowledge stands on
        self.forgettings = 0  # how often `forget` has been called
        self._member: int | None = None  # this robot's origin in its fleet
        self._horizons = self.experience.horizons  # that the latest rebuild was asked to heed
        self._feed = Feed(self.experience)
        self._pending: _Pending | None = None
        self._is_wanted = self._is_overtaken = False

    def use_map(self, occupancy: OccupancyMap) -> None:
        old = self._occupancy
        if (
            old is not None
            and (old.resolution, old.origin) == (occupancy.resolution, occupancy.origin)
            and np.array_equal(old.pixels, occupancy.pixels)
        ):
            return
        self._occupancy, self._is_wanted = occupancy, True
        if old is None:
            self.fault, self._is_overtaken = _PREPARING, True

    def start_from(self, experience: Experience, obstacles: ObstacleLayer) -> None:
        """Put other experience in place of all that there is."""
        if self._member is not None:
            experience.join(self._member)
            experience.advance(self.experience.clock)
        self.experience, self.obstacles, self._feed = experience, obstacles, Feed(experience)
        self.fault, self._is_wanted, self._is_overtaken = _PREPARING, True, True

    def start_afresh(self) -> None:
        self.start_from(Experience(self._settings.cell_size), ObstacleLayer())
        self._walls = None

    def join(self, origin: int) -> None:
        """Be this member of a fleet, whatever experience comes to be in use."""
        self._member = origin
        self.experience.join(origin)

    def forget(self) -> None:
        """Drop what this robot has learned of the floor's costs. Cliffs and obstacles stay.

        It drives on by the old table until the new one is built.
        """
        self.experience.forget(keep_others=self._member is not None)
        self.forgettings += 1
        self._is_wanted = True

    def offer(self, outcomes: list[bytes]) -> None:
        """Other robots' moves have just been merged into the experience."""
        self._feed.offer(outcomes)
        if self._pending is not None:
            self._pending.feed.offer(outcomes)

    def catch_up(self, now: float) -> list[Move]:
        """One tick's work on what is shared and forgotten. Returns what it told the table."""
        self.experience.sweep()
        if self._member is None:  # a fleet's robots must all hold the same
            self.experience.thin()
        if self.fault is not None or self.knowledge.is_tick_full:
            return []
        told = self._tell(self._feed.take())
        is_behind = self._pending is None and self._feed.needs_rebuild(now)
        self._is_wanted |= is_behind or self.experience.horizons is not self._horizons
        return told

    def receive(self, rebuilt: Knowledge | ValueError) -> bool:
        """Take a rebuild's result. True if its map is of another place, where nothing applies."""
        pending, self._pending = self._pending, None
        if isinstance(rebuilt, ValueError):
            self.fault = f"the map cannot be used: {rebuilt}"
        elif pending is not None and not self._is_overtaken:
            old = self.knowledge
            if old.floor is rebuilt.floor and old.obstacles is not self.obstacles:
                old.obstacles.clear_all()
            rebuilt.adopt(self.experience, self.obstacles)
            self.built_on, self._feed = pending.occupancy, pending.feed
            self.knowledge, self._walls, self.fault = rebuilt, rebuilt.walls, None
            self._tell(self.experience.added_since(pending.clock))
            if rebuilt.is_elsewhere:
                self.start_afresh()
                return True
        return False

    def request(self) -> Callable[[], Knowledge | ValueError] | None:
        """A rebuild to run now, if one is due. Its result goes to `receive`."""
        if self._pending is not None or not self._is_wanted:
            return None
        self._is_wanted, self._is_overtaken, self._horizons = False, False, self.experience.horizons
        self._pending = _Pending(self._occupancy, self.experience.clock, Feed(self.experience))
        self.knowledge.learner.shed()  # two learners must fit in memory
        sources = self._settings, self._occupancy, self._keepout, self.experience.snapshot()
        old_walls, floor = self._walls, self.knowledge.floor
        same_floor = floor if floor.occupancy is self._occupancy else None

        def rebuild() -> Knowledge | ValueError:
            try:
                return Knowledge(*sources, old_walls, same_floor)
            except ValueError as error:
                return error

        return rebuild

    def _tell(self, outcomes: list[bytes]) -> list[Move]:
        for move in (moves := list(as_moves(outcomes, self.knowledge.moves_in))):
            self.knowledge.observe(move)
        return moves
