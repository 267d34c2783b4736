"""Planning on a large floor: exact for the goals in use, and by landmarks for all the others."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from dg_nav.learning.model import FAR, OUT_OF_REACH
from dg_nav.learning.planning.caution import Way, shortest_way
from dg_nav.learning.planning.column import Column
from dg_nav.learning.planning.effort import REFRESH_EFFORT, search_effort, sweep_effort
from dg_nav.learning.planning.hierarchy import Hierarchy
from dg_nav.learning.planning.patch import local_costs
from dg_nav.learning.planning.planner import Planner
from dg_nav.learning.planning.thrift import ThriftyForecast

TENDED = 3  # The columns refined in the background: the goal's two, and the dock's.
REMEMBERED_GOALS = 16  # Those whose first move has been made.
# Landmarks would bend a short trip too much, so it is searched.
NEAR = 1.5  # In spacings, as the crow flies.
LONG_TRIP = 29.0  # From this cost on, the worst of first moves adds under a tenth.
# By which such a search goes past the landmarks' estimate.
MARGIN, FIRST_MOVE_MARGIN = 4.0, 1.5


class LandmarkPlanner(Planner):
    """Landmarks answer only while they are up to date. Until then, a search of the floor does."""

    forecast: ThriftyForecast

    def __init__(self, forecast: ThriftyForecast, refinement: bool) -> None:
        super().__init__(forecast, refinement)
        self.hierarchy = Hierarchy(forecast.expected)
        while self.hierarchy.work():
            pass
        self._grid = forecast.floor.stencil.grid
        self._goals_begun: deque[int] = deque(maxlen=REMEMBERED_GOALS)
        self._awaited: int | None = None  # A goal that is in use, and has no column yet.
        self._passing: Column | None = None  # Kept apart, so as not to displace a goal in use.
        self._turn = self._debt = 0
        self._is_relaxed = False  # Whether there has ever been background work.
        self._owes_a_sweep = False  # Or a model that keeps changing would leave time for none.

    def relax(self, backups: int, all_goals: bool) -> int:
        """The model, the goals in use and the landmarks take turns.

        A job cannot be cut short, so one that overruns the budget is paid off by the next calls.
        """
        self._is_relaxed = True
        tend_landmarks = self.hierarchy.work if all_goals else lambda: 0
        jobs, idle = (self._refresh_model, self._tend_column, tend_landmarks), 0
        while self._debt < backups and idle < len(jobs):
            self._turn = (self._turn + 1) % len(jobs)
            effort = jobs[self._turn]()
            self._debt, idle = self._debt + effort, 0 if effort else idle + 1
        used = min(self._debt, backups)
        self._debt -= used
        return used

    def move_values(self, cell: int, goal: int) -> np.ndarray:
        """The first move to a new goal does not wait for its column."""
        if goal not in self._goals_begun:
            self._goals_begun.append(goal)
            if (self.forecast.hopeful, goal) not in self._columns:
                values = self._first_move_values(cell, goal)
                if values is not None:
                    self._awaited = goal
                    return values
        return super().move_values(cell, goal)

    def trip(self, cell: int, goal: int) -> float:
        expected, hopeful = self.forecast.expected, self.forecast.hopeful
        pieces = hopeful.pieces()
        if pieces.item(cell) != pieces.item(goal):
            return math.inf
        if (expected, goal) in self._columns or (hopeful, goal) in self._columns:
            return super().trip(cell, goal)
        if self.hierarchy.version == expected.version:
            cost = self.hierarchy.cost(cell, goal)
            if cost < OUT_OF_REACH and self._are_near(cell, goal):
                cost = self._short_trip(cell, goal, cost + MARGIN)
            if cost < OUT_OF_REACH:
                return cost
        self.hierarchy.work()  # So that many questions soon bring it up to date.
        if self._passing is None or self._passing.goal != goal:
            self._passing = Column(expected, goal)
        self._passing.refine(self._sweeps)
        return self._passing.values.item(cell)

    def likeliest_way(self, cell: int, goal: int) -> Way | None:
        """A tended column that lags will do while its way is open, since that is costed afresh."""
        is_tended = (self.forecast.expected, goal) in list(self._columns)[-TENDED:]
        column = self.as_it_stands(self.forecast.expected, goal)
        way = shortest_way(column, cell)
        if column.outdated and not (way and is_tended and self._is_relaxed):
            column.refine(0)
            way = shortest_way(column, cell)
        if way is None and column.following[cell] >= 0:  # It passes where the robot may be trapped.
            way = super().likeliest_way(cell, goal)
        return way and way._replace(is_rough=True)

    def shed(self) -> None:
        self.hierarchy = Hierarchy(self.forecast.expected)

    def _short_trip(self, cell: int, goal: int, limit: float) -> float:
        """The expected cost, from the floor round the goal alone; inf if it is past the limit."""
        sketch = self.forecast.expected.sketch_within(goal, limit)
        if sketch[cell] > limit:
            return math.inf
        cells = np.flatnonzero(sketch <= sketch[cell] + MARGIN)
        values, _ = local_costs(self.forecast.expected, cells, sketch[cells])
        return values.item(cells.searchsorted(cell))

    def _first_move_values(self, cell: int, goal: int) -> np.ndarray | None:
        """One backup from the landmarks' costs, unless a way has opened or shut since."""
        outlook, expected, hierarchy = self.forecast.hopeful, self.forecast.expected, self.hierarchy
        if hierarchy.layout != expected.layout:
            return None
        ends = outlook.neighbours[cell]
        if hierarchy.direct is not None and hierarchy.version == expected.version:
            onward, limit = hierarchy.direct[goal].take(ends), FAR
        else:
            onward, limit = hierarchy.costs_from(ends, goal), FAR
            own = outlook.stencil.rest
            if onward[own] < LONG_TRIP or self._are_near(cell, goal):
                limit = min(onward.item(own) + FIRST_MOVE_MARGIN, FAR)
                onward = outlook.sketch_within(goal, limit)[ends]
                if onward[own] > limit:
                    return None
        values = outlook.costs[cell] + outlook.chances[cell] @ np.minimum(onward, limit)
        return values if values.item(values.argmin()) < OUT_OF_REACH else None

    def _are_near(self, cell: int, goal: int) -> bool:
        """Close by, and not only as the crow flies: past a long wall, a search would be long."""
        cells, width = self._grid.cells, self._grid.width
        apart = math.dist(divmod(cells.item(cell), width), divmod(cells.item(goal), width))
        marks = self.hierarchy.landmarks
        return apart <= NEAR * marks.spacing and marks.share_a_patch(cell, goal)

    def _refresh_model(self) -> int:
        return REFRESH_EFFORT if self.forecast.catch_up() else 0

    def _tend_column(self) -> int:
        """One search or one sweep, for a column in use. The one that lags most is searched."""
        hopeful = self.forecast.hopeful
        search, sweep = search_effort(hopeful.stencil.count), sweep_effort(hopeful)
        goal, self._awaited = self._awaited, None
        if goal is not None and (hopeful, goal) not in self._columns:
            self.as_it_stands(hopeful, goal)
            return search
        tended = list(self._columns.values())[: -TENDED - 1 : -1]
        outdated = [column for column in tended if column.outdated]
        if not outdated or self._owes_a_sweep:
            self._owes_a_sweep = False
            if any(each.refine(min(self._sweeps, 1)) for each in tended if not each.outdated):
                return sweep
        if not outdated:
            return 0
        max(outdated, key=lambda each: each.outlook.version - each.version).refine(0)
        self._owes_a_sweep = True
        return search
