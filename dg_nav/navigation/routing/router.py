"""Keeps the route of the trip under way up to date, at a small cost to any one tick."""

from __future__ import annotations

import math
from itertools import chain

from dg_nav.learning import Learner
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.routing.route import Route

_MEND_EVERY = 2.0  # seconds
_MEND_AFTER = 1.0  # metres, or a jump of the pose would leave the mended floor behind
_SHIFT = 2.0  # metres
_SEARCHED_A_SECOND = 500  # cells, which sets how often the whole floor is searched afresh
_CELLS_A_TICK = 12_000  # in all the stages of a search that one tick takes on


class Router:
    """The floor near the robot is mended at once. The rest is searched a stage at a time."""

    def __init__(self, floor: Floor, learner: Learner) -> None:
        self._floor, self._learner = floor, learner
        self._search_every = max(len(floor.grid.cells) / _SEARCHED_A_SECOND, _MEND_EVERY)
        self._route: Route | None = None
        self._coming: _Search | None = None
        self._mended_in = -1
        self._searched = self._mended = -math.inf
        self._passable = floor.passable  # at the last whole search

    @property
    def goal(self) -> int | None:
        """That of the latest search."""
        route = self._coming.route if self._coming else self._route
        return route.goal if route else None

    def route(self, now: float, cell: int, goal: int) -> Route | None:
        """None for the first few calls with a new goal, if the floor is large."""
        if self._route is not None and not self._serves(self._route, cell, goal):
            self._route = None
        if self._coming is not None and not self._serves(self._coming.route, cell, goal):
            self._coming = None
        if self._coming is None and self._needs_searching(now, goal):
            route = Route(self._floor, self._learner, goal)
            self._coming = _Search(route, cell, len(self._floor.grid.cells))
        self.search_on(now)
        if self._route is not None and self._needs_mending(self._route, now, cell):
            self._route.mend(cell)
            self._mended, self._mended_in = now, cell
        return self._route

    def search_on(self, now: float) -> bool:
        """Do one tick's share of the search under way. False if there is none."""
        if (search := self._coming) is not None and search.advance():
            self._route, self._coming, self._passable = search.route, None, self._floor.passable
            self._searched, self._mended, self._mended_in = now, now, search.cell
        return search is not None

    def _serves(self, route: Route, cell: int, goal: int) -> bool:
        """From afar, the route to a goal that has shifted a little will do until the new is in."""
        if route.goal == goal:
            return True
        old, new, here = self._floor.anchors[[route.goal, goal, cell]].tolist()
        return math.dist(old, new) < _SHIFT < math.dist(here, new) / 2

    def _needs_searching(self, now: float, goal: int) -> bool:
        if self._route is None or self._route.goal != goal:
            return True
        waited, passable = now - self._searched, self._floor.passable
        if waited < _MEND_EVERY or passable is self._passable:
            return waited >= self._search_every
        # Mending notices a way that has shut, but not a better one that has opened.
        return waited >= self._search_every or bool((passable > self._passable).any())

    def _needs_mending(self, route: Route, now: float, cell: int) -> bool:
        if route.revision != self._floor.revision or now - self._mended >= _MEND_EVERY:
            return True
        return math.dist(*self._floor.anchors[[cell, self._mended_in]]) > _MEND_AFTER


class _Search:
    """A route in the making."""

    def __init__(self, route: Route, cell: int, cells: int) -> None:
        self.route, self.cell = route, cell
        # On a large floor the first two calls do nothing: a new goal keeps the battery rule busy.
        self._stages, self._next_stage = chain([cells], route.search(cell)), 0

    def advance(self) -> bool:
        """Do one tick's share, and return whether that was the last of it."""
        taken_on = self._next_stage
        for cells in self._stages:
            self._next_stage, taken_on = cells, taken_on + cells
            if taken_on > _CELLS_A_TICK:
                return False
        return True
