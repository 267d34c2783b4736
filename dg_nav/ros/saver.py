"""Saves and recalls the navigator's memory on a thread, so that no tick waits for the disk."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from rclpy.node import Node

from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.keeper import Keeper
from dg_nav.navigation.storage.memory import Memory
from dg_nav.ros.clocks import is_simulated
from dg_nav.ros.frames import Frames

_ASK_AGAIN_AFTER = 0.25  # seconds, while the navigator is unsure which floor it is on

Recalled = tuple[Memory, Experience]


class Saver:
    def __init__(self, node: Node, navigator: Navigator, frames: Frames) -> None:
        settings, simulated = navigator.settings, is_simulated(node)
        self._navigator, self._frames = navigator, frames
        self._is_on = settings.keeps_memory(simulated)
        self._keeper = Keeper(settings, node.get_namespace(), node.get_logger().info)
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._keeping: Future[Recalled | None] | None = None
        self._due = -math.inf
        self._experience = navigator.atlas.experience  # that the file is kept from
        self._floor: tuple | None = None  # when this changes, a save is due at once
        self._forgettings_seen = self._forgettings_applied = 0
        self._forgot_on: OccupancyMap | None = None  # the map at the time, if there was one

    @property
    def problem(self) -> str:
        return self._keeper.problem

    @property
    def summary(self) -> str:
        path = self._keeper.path
        return "not kept" if path is None else f"kept in {path}"

    @property
    def is_busy(self) -> bool:
        """Whether the file is being read or written. A recall replaces what is learned by then."""
        return self._keeping is not None and not self._keeping.done()

    def tick(self) -> None:
        navigator, atlas = self._navigator, self._navigator.atlas
        if self._keeping is not None and self._keeping.done():
            self._collect()
        if atlas.forgettings != self._forgettings_seen:
            self._due, self._forgettings_seen = -math.inf, atlas.forgettings
            self._forgot_on = atlas.built_on
        floor = self._frames.fixed, navigator.knowledge.walls is not None, atlas.experience
        if self._keeping is not None or (navigator.now < self._due and floor == self._floor):
            return
        self._due, self._floor = navigator.now + _ASK_AGAIN_AFTER, floor
        if keep := self._keep():
            self._due = navigator.now + navigator.settings.save_interval
            self._keeping = self._thread.submit(keep)

    def finish(self) -> None:
        self._collect()
        if keep := self._keep():
            keep()

    def _keep(self) -> Callable[[], Recalled | None] | None:
        """The work on the disk, if there is any. A map of another place starts experience anew."""
        memory = self._navigator.memory(self._frames.fixed) if self._is_on else None
        if memory is None:
            return None
        kept, self._experience = self._experience, self._navigator.atlas.experience
        return partial(self._keeper.keep, memory, is_new=kept is not self._experience)

    def _collect(self) -> None:
        """What a file held is recalled before the next save, which would otherwise replace it."""
        keeping, self._keeping = self._keeping, None
        if keeping is None:
            return
        atlas = self._navigator.atlas
        if self._forgot_on is not None and self._forgot_on is not atlas.built_on:
            self._forgettings_applied = self._forgettings_seen  # that was about another floor
        if (recalled := keeping.result()) is not None and atlas.experience is self._experience:
            self._navigator.recall(*recalled)
            self._experience = atlas.experience
            if atlas.forgettings != self._forgettings_applied:  # asked before the file was open
                atlas.forget()
        if self._keeper.path:
            self._forgettings_applied = atlas.forgettings
