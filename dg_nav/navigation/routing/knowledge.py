"""Everything known about one floor: its shape, what stands on it, and what driving on it costs."""

from __future__ import annotations

import math
from functools import lru_cache, partial

import numpy as np

from dg_nav.learning import make_learner
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.fingerprint import are_unrelated, wall_fingerprint
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.routing.route import Route
from dg_nav.navigation.routing.router import Router
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.experience import Experience, Snapshot

_SHUT = 100.0  # times the shortest way: such a cost is not driving, but waiting for a door
_LASTING = 5.0  # seconds that an obstacle must stay before the table is told; people pass sooner
_ALL_GOALS_EVERY = 0.3  # seconds between turns for the goals not in use, which can wait
_LONGEST_PAUSE = 0.5  # seconds without background work


class Knowledge:
    """Experience is the truth. The grid and the table are rebuilt from it when the map changes.

    Building one is slow, and touches nothing shared, so it can be done beside the control cycle.
    """

    def __init__(
        self,
        settings: Settings,
        occupancy: OccupancyMap | None,
        keepout: OccupancyMap | None,
        experience: Snapshot,
        old_walls: np.ndarray | None = None,
        floor: Floor | None = None,
    ) -> None:
        """`floor` is one already made from these maps. Only its fixed parts are read here."""
        self.seconds_per_cost, self._backups = settings.seconds_per_cost, settings.backups_per_tick
        self.floor = floor or Floor(settings, occupancy, keepout)
        self.floor.wall_index  # noqa: B018 - builds the index here, outside the control cycle
        self.walls = None if occupancy is None else wall_fingerprint(occupancy)
        #: Whether this map has next to nothing in common with the one before it.
        self.is_elsewhere = are_unrelated(old_walls, self.walls)
        self.learner = make_learner(settings.learner, self.floor.grid, seed=settings.seed)
        if len((moves := self.moves_in(experience.outcomes()))[0]):
            self.learner.recall(*moves)
        self._router, self.is_tick_full = Router(self.floor, self.learner), False
        self._edits = self.floor.edits
        self._relaxed = self._relaxed_all = -math.inf
        grid = self.floor.grid
        self._distances_to = lru_cache(4)(partial(grid.distances_to, passable=grid.passable))
        self._told = self._last_passable = grid.passable
        self._looked, self._told_revision = -math.inf, 0

    def adopt(self, experience: Experience, obstacles: ObstacleLayer) -> None:
        """Go on from here with the living experience and obstacles."""
        self.experience, self.obstacles = experience, obstacles
        obstacles.attach_floor(self.floor)

    def moves_in(self, outcomes: np.ndarray) -> list[np.ndarray]:
        """The cells, actions, next cells and costs of the outcomes that apply to this floor."""
        grid, raster = self.floor.grid, self.floor.raster
        places, costs = outcomes["place"].astype(int), outcomes["cost"]
        cells, next_cells = raster.cells(places), raster.cells(places + outcomes["landing"])
        matches = (outcomes["move"][:, None] == np.array(grid.offsets)).all(axis=2)
        actions = matches.argmax(axis=1)
        applies = matches.any(axis=1) & grid.passable[cells, actions] & grid.free[next_cells]
        return [
            *(each[applies].astype(np.int32) for each in (cells, actions, next_cells)),
            costs[applies],
        ]

    def observe(self, move: Move) -> None:
        """One all-goals update, from this robot's move or another's."""
        self.is_tick_full = True
        self.learner.observe(*move)

    def learn(self, move: Move) -> None:
        """The same, and a record of the move."""
        self.observe(move)
        x, y = self.floor.raster.place(move.cell)
        to_x, to_y = self.floor.raster.place(move.landing)
        offset = self.floor.grid.offsets[move.action]
        self.experience.add((x, y), offset, (to_x - x, to_y - y), move.cost)

    def relax(self, now: float) -> None:
        """One tick's background work. It gives way to a tick that has learned, seen or planned."""
        is_tick_full = self.is_tick_full or self._edits != self.floor.edits
        self.is_tick_full, self._edits = False, self.floor.edits
        if is_tick_full and now - self._relaxed < _LONGEST_PAUSE:
            return
        if not is_tick_full and self._router.search_on(now):
            return
        self._relaxed = now
        if now - self._looked >= _LASTING and self._told_revision != self.floor.revision:
            self._tell_of_lasting_obstacles(now)
        elif now - self._relaxed_all < _ALL_GOALS_EVERY:
            self.learner.keep_up(self._backups)
        else:
            self._relaxed_all = now
            self.learner.relax(self._backups)

    def _tell_of_lasting_obstacles(self, now: float) -> None:
        passable = self.floor.passable
        lasting = passable | self._last_passable
        if (lasting != self._told).any():
            self.learner.set_passable(lasting)
        if (lasting == passable).all():
            self._told_revision = self.floor.revision
        self._looked, self._told, self._last_passable = now, lasting, passable

    def route(self, cell: int, goal: int) -> Route:
        """A route over the whole floor, at once. It is no part of the trip under way."""
        route = Route(self.floor, self.learner, goal)
        for _ in route.search(cell):
            pass
        if self._router.goal is not None:  # a single-goal learner goes on with the trip's goal
            self.learner.prepare(cell, self._router.goal)
        return route

    def route_to_follow(self, now: float, cell: int, goal: int) -> Route | None:
        """The route of the trip under way. On a large floor, a new goal's takes a few calls."""
        self.is_tick_full = True
        return self._router.route(now, cell, goal)

    def choose(self, cell: int, route: Route) -> int:
        """The learner's move, unless an obstacle has just appeared in its way."""
        action = self.learner.act(cell, route.goal)
        if self.floor.passable[cell, action]:
            return action
        return self.floor.grid.targets[cell].tolist().index(route.cells_from(cell)[1])

    def cautious_seconds(self, start: Pose, end: Pose) -> float:
        """Seconds at top speed that a trip should seldom exceed; inf if every way is shut."""
        cell, goal = self.floor.cell_at(start.x, start.y), self.floor.cell_at(end.x, end.y)
        if cell is None or goal is None:
            return math.inf
        cost = self.learner.cautious_cost(cell, goal)
        straight = max(start.distance_to(end) / self.floor.raster.cell_size, 1)
        if _SHUT * straight < cost < math.inf and cost > _SHUT * self._distances_to(goal)[cell]:
            return math.inf
        return cost * self.seconds_per_cost
