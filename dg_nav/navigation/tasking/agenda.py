"""Turns the operator's orders into tasks, and keeps a task of many goals going."""

from __future__ import annotations

import math

from dg_nav.navigation.charging.gauge import Gauge
from dg_nav.navigation.charging.home import Home
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Click, Command, Errand, Goal, Order, Withdrawal
from dg_nav.navigation.perception.pose_tracker import PoseTracker
from dg_nav.navigation.routing.atlas import Atlas
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.tasking.bookmark import Bookmark
from dg_nav.navigation.tasking.exploration import Exploration
from dg_nav.navigation.tasking.places import MAX_STOPS, Place, Places, Round
from dg_nav.navigation.tasking.situation import Situation
from dg_nav.navigation.tasking.tasks import RESTARTED, Tasks
from dg_nav.navigation.tasking.tour import Tour

_HELD = "the robot was paused, or being charged by hand, before the restart"
_NOTED_EVERY = 1.0  # metres between the poses that a bookmark keeps
_AT_ORIGIN = 0.2  # metres within which odometry may just have started again from zero


class Agenda:
    """A goal, a place or a round replaces the task. A clicked point is added to it."""

    def __init__(
        self, tasks: Tasks, atlas: Atlas, pose_tracker: PoseTracker, gauge: Gauge, places: Places
    ) -> None:
        self._pose_tracker, self._gauge = pose_tracker, gauge
        self._tasks, self._atlas, self._named = tasks, atlas, places
        self._series: Tour | Exploration | None = None
        self._restored: Bookmark | None = None  # until the robot knows where it is
        self._near: Pose | None = None
        self._dock: Pose | None = None  # as it was when the robot was there
        self._clicks = 0
        self._afterword = ""
        self.news: list[str] = []

    @property
    def places(self) -> dict[str, Place]:
        return self._named.places

    @property
    def stops(self) -> list[Place]:
        """Those still to come, in order."""
        return self._tour.stops if self._tour else []

    @property
    def stop(self) -> str:
        return self._tour.stop if self._tour else ""

    @property
    def remark(self) -> str:
        if awaited := self._awaited():
            return f"the round waits for {awaited}"
        return self._series.remark if self._series else self._afterword

    @property
    def is_exploring(self) -> bool:
        return isinstance(self._series, Exploration)

    @property
    def _tour(self) -> Tour | None:
        return self._series if isinstance(self._series, Tour) else None

    def take(self, order: Order) -> None:
        tasks = self._tasks
        if order is Command.FORGET:
            self._atlas.forget()
            self.news.append("the floor's costs were forgotten on request")
        elif tasks.settings.mode == "observe":
            tasks.refuse("in observe mode the robot takes no task", getattr(order, "ticket", None))
        elif isinstance(order, Withdrawal):
            tasks.withdraw(order.ticket)
        elif isinstance(order, Click):
            self._append(order)
        elif isinstance(order, Goal):
            self._begin(None)
            if fault := order.fault or self._fault_of(order.pose):
                tasks.refuse(fault, order.ticket)
            else:
                tasks.accept(Pose(*order.pose), order.ticket)
        elif isinstance(order, Errand):
            self._run(order.name)
        elif order is Command.EXPLORE:
            self._begin(Exploration(tasks))
        else:
            tasks.obey(order)
            if order in (Command.CANCEL, Command.DOCK):
                self._series, self._restored, self._afterword = None, None, ""
            elif order is Command.RESUME and self._restored is not None:
                self._restored = self._restored._replace(has_battery=False)

    def advance(self, at: Situation) -> None:
        """Hand over the next goal, if one is due."""
        tasks = self._tasks
        tasks.is_setting_out = False
        if not tasks.has_more:
            self._series = self._restored = None
        if self._series is None or self._atlas.fault or self._awaited():
            return
        if (pose := self._pose_tracker.pose) is not None:
            if self._restored is not None:
                self._check_whereabouts(self._restored, pose, at.home)
            if at.pose and (self._near is None or pose.distance_to(self._near) > _NOTED_EVERY):
                self._near, self._dock = pose, at.home.pose
        if not self._series.advance(at):
            self._afterword, self._series, tasks.has_more = self._series.remark, None, False

    def _check_whereabouts(self, before: Bookmark, pose: Pose, home: Home) -> None:
        """A localizer or odometry that has restarted too may put the robot anywhere."""
        self._restored, self._near, self._dock = None, before.near, before.dock
        is_reset = not self._pose_tracker.in_map_frame and pose.distance_to(Pose()) < _AT_ORIGIN
        if is_reset or before.near is None or pose.distance_to(before.near) > 1.5 * _NOTED_EVERY:
            self._tasks.paused = self._tasks.paused or RESTARTED
        if before.dock is not None and not is_reset:
            home.recall(before.dock)

    def _awaited(self) -> str:
        """What a round had before the restart, and must have again to go on."""
        before = self._restored
        if before is None:
            return ""
        if self._pose_tracker.odom is None:
            return "odometry"
        if before.in_map_frame and not self._pose_tracker.in_map_frame:
            return "localization"
        return "battery_state" if before.has_battery and self._gauge.charge is None else ""

    def note(self, move: Move) -> None:
        if isinstance(self._series, Exploration):
            self._series.note(move, self._atlas.knowledge)

    def follow(self, change: Pose) -> None:
        """Localization has begun. Points that were clicked stay where they are on the floor."""
        if tour := self._tour:
            tour.restart_leg()
            tour.stops = [
                stop if stop.name in self.places else stop._replace(pose=change.compose(stop.pose))
                for stop in tour.stops
            ]
        self._tasks.goal = self._tasks.goal and change.compose(self._tasks.goal)

    def bookmark(self) -> Bookmark | None:
        """How far the present round has come, if there is one."""
        tour = self._tour
        if tour is None or not tour.round.name or not self._tasks.has_more:
            return None
        stops = tuple((stop.name, stop.wait) for stop in tour.stops if stop.name in self.places)
        if self._restored is not None:
            return self._restored._replace(stops=stops, is_held=self._tasks.is_held)
        had_inputs = self._pose_tracker.in_map_frame, self._gauge.charge is not None
        return Bookmark(
            tour.round.name,
            tour.lap,
            stops,
            self._near,
            self._dock,
            *had_inputs,
            self._tasks.is_held,
        )

    def restore(self, bookmark: Bookmark) -> None:
        """Take up a round from before a restart. It waits for a person unless it may resume."""
        if self._tasks.settings.mode != "navigate":
            return
        if (round_ := self._named.rounds.get(bookmark.round)) is None:
            self.news.append(f"round {bookmark.round!r} was under way, but is no longer defined")
            return
        places = {stop.name: stop for stop in round_.stops}
        stops = [
            places[name]._replace(wait=wait) for name, wait in bookmark.stops if name in places
        ]
        tour = Tour(round_, self._tasks, self._fault_of, self.news.append)
        tour.go_on_from(int(min(bookmark.lap, round_.laps)), stops)
        self._begin(tour)
        self._restored = bookmark
        if bookmark.is_held or not round_.resumes:
            self._tasks.paused = _HELD if bookmark.is_held else RESTARTED

    def _begin(self, series: Tour | Exploration | None) -> None:
        self._series, self._restored, self._afterword, self._clicks = series, None, "", 0
        self._near = self._dock = None
        self._tasks.replace(has_more=series is not None)

    def _run(self, name: str) -> None:
        try:
            found = self._named.find(name)
        except ValueError as error:
            self._begin(None)
            self._tasks.refuse(str(error))
            return
        round_ = found if isinstance(found, Round) else Round("", (found,))
        self._begin(Tour(round_, self._tasks, self._fault_of, self.news.append))

    def _append(self, click: Click) -> None:
        fault = click.fault or self._fault_of(click.pose)
        if fault or len(self.stops) >= MAX_STOPS:
            self.news.append(f"a point was not added: {fault or f'{MAX_STOPS} stops are waiting'}")
            return
        if self._tour is None or not self._tasks.has_more or self._tasks.paused == RESTARTED:
            tour = Tour(Round("", ()), self._tasks, self._fault_of, self.news.append)
            if self._series is None and self._tasks.goal is not None:  # that goal comes first
                self._series, self._tasks.has_more = tour, True
            else:
                self._begin(tour)
        self._clicks += 1
        self.stops.append(Place(f"point {self._clicks}", Pose(*click.pose), has_heading=False))

    def _fault_of(self, goal: Pose) -> str | None:
        if not all(map(math.isfinite, goal)):
            return "the goal is not finite"
        if self._atlas.fault:  # the trip will find out
            return None
        max_shift = self._tasks.settings.max_goal_shift
        fault = self._atlas.knowledge.floor.fault_of(goal.x, goal.y, max_shift)
        return fault and f"the goal {fault}"
