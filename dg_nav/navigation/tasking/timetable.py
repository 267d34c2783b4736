"""What the table says of one lap of a round: the order of its stops, and when to charge."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.tasking.ordering import Budget, better_orders, charging_plan
from dg_nav.navigation.tasking.places import Place, Round

_START, _DOCK = 0, 1
_NO_WAY = 1e6  # seconds
_DOCKING = 60.0  # seconds that a visit to the dock takes, besides the way and the charging
_LOOK_AHEAD = 60  # stops


class Timetable:
    """Call `work` once a tick until it is done. Each call reads one column of the table at most."""

    def __init__(
        self,
        round_: Round,
        stops: Sequence[Place],
        laps_after: float,
        knowledge: Knowledge,
        start: Pose,
        dock: Pose,
    ) -> None:
        self.stops = list(stops)
        self._round, self._laps_after = round_, laps_after
        points = list(dict.fromkeys(stop.pose for stop in [*round_.stops, *stops]))
        self._index = {pose: index for index, pose in enumerate(points, _DOCK + 1)}
        self._seconds = np.zeros((len(points) + 2,) * 2)
        self._steps = self._draw_up([start, dock, *points], knowledge)
        self._lap: list[Place] = []

    def work(self) -> bool:
        """True once `stops` is in its final order."""
        return next(self._steps, True)

    def _draw_up(self, points: list[Pose], knowledge: Knowledge) -> Iterator[bool]:
        cells = [knowledge.floor.cell_at(point.x, point.y) for point in points]
        for column, goal in enumerate(cells):
            costs = None if goal is None else knowledge.learner.costs_to(goal)
            self._seconds[:, column] = [
                _NO_WAY if costs is None or cell is None else costs[cell] for cell in cells
            ]
            knowledge.is_tick_full = True
            yield False
        self._seconds = np.minimum(self._seconds * knowledge.seconds_per_cost, _NO_WAY)
        if self._round.is_reordered:
            for order in better_orders(self._lap_costs()):  # noqa: B007
                yield False
            self.stops = [self.stops[index - 1] for index in order[1:-1]]
        self._lap = list(self.stops if self._round.is_reordered else self._round.stops)

    def _lap_costs(self) -> np.ndarray:
        """Between the robot, each stop, and wherever the lap must end."""
        end = _START if self._laps_after else _DOCK
        points = [_START, *(self._index[stop.pose] for stop in self.stops), end]
        costs = self._seconds[np.ix_(points, points)]
        if self._laps_after:  # the stop that the robot stands at has had its turn
            costs[0, costs[0] == 0] = _NO_WAY
        elif not self._round.ends_at_dock:
            costs[:, -1] = 0
        return costs

    def charges_first(self, here: Place | None, stops: Sequence[Place], budget: Budget) -> bool:
        """Whether the cheapest way through `stops`, and any next lap, begins at the dock."""
        ahead = [*stops, *(self._lap if self._laps_after else ())]
        points = [self._index[stop.pose] for stop in ahead if stop.pose in self._index]
        points = [point for point in points if self._seconds[_DOCK, point] < _NO_WAY]
        start = _START if here is None else self._index.get(here.pose)
        if start is None:
            return False
        order = [start, *points[:_LOOK_AHEAD]]
        return 0 in charging_plan(self._seconds, order, _DOCK, budget, _DOCKING)
