"""Takes the robot through a series of stops: a named round, or points that were clicked."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.tasking.ordering import Budget
from dg_nav.navigation.tasking.places import Place, Round
from dg_nav.navigation.tasking.situation import Situation
from dg_nav.navigation.tasking.tasks import RETRY_AFTER, Tasks
from dg_nav.navigation.tasking.timetable import Timetable

_SHORTEST_LAP = 10.0  # seconds
_REST = 60.0  # seconds after a lap on which no stop was reached
_MISSES_SHOWN = 3


class Tour:
    """Hands `tasks` one stop at a time. A stop that fails is reported, and the rest go on."""

    def __init__(
        self,
        round_: Round,
        tasks: Tasks,
        fault_of: Callable[[Pose], str | None],
        report: Callable[[str], object],
    ) -> None:
        self.round, self._tasks, self._fault_of, self._report = round_, tasks, fault_of, report
        self.stops = list(round_.stops)  # of this lap; the first may be under way
        self.lap = 1
        self._timetable: Timetable | None = None
        self._is_planned = not round_.name
        self._is_under_way = self._is_off_duty = self._has_arrived = False
        self._is_on_schedule = False  # whether the robot stands where the timetable takes it to be
        self._here: Place | None = None  # the stop last reached
        self._missed: dict[str, str] = {}
        self._leave_at = self._lap_began = self._homing_at = -math.inf
        self._now = 0.0

    def go_on_from(self, lap: int, stops: Sequence[Place]) -> None:
        self.lap, self.stops = lap, list(stops)

    @property
    def stop(self) -> str:
        """The name of the stop that the robot is heading for, or waiting at."""
        if self._is_under_way:
            return self.stops[0].name
        return self._here.name if self._here and self._now < self._leave_at else ""

    @property
    def remark(self) -> str:
        remarks = []
        if self._is_off_duty:
            remarks.append(f"round {self.round.name!r} waits for its working hours")
        elif self._now < self._leave_at:
            remarks.append("waiting at a stop" if self._here else "resting between laps")
        return "; ".join([*remarks, *self.misses])

    @property
    def misses(self) -> list[str]:
        """The latest stops that failed, and have not been reached since."""
        return [f"missed {name}: {why}" for name, why in self._missed.items()][-_MISSES_SHOWN:]

    def restart_leg(self) -> None:
        """Take back the goal that was handed over. Its stop is still to come."""
        if self._is_under_way:
            self._tasks.put_off()
        self._is_under_way = False

    def advance(self, at: Situation) -> bool:
        """Do what is due. False once there is nothing left."""
        tasks, self._now = self._tasks, at.now
        if self._is_under_way and tasks.goal is None:
            self._end_leg(tasks.failure)
        if tasks.paused:
            return True
        if not (self.stops or at.now < self._leave_at or self._begin_lap()):
            if self.round.ends_at_dock:
                tasks.go_home(f"round {self.round.name!r} is done")
            return False
        is_free = tasks.goal is None and not tasks.homing and at.now >= self._leave_at
        if self._keep_hours(at) and is_free and self._plan_lap(at):
            self._begin_leg(at)
        return True

    def _end_leg(self, failure: str | None) -> None:
        stop, self._is_under_way, self._is_on_schedule = self.stops.pop(0), False, not failure
        self._missed.pop(stop.name, None)
        if failure:
            self._missed[stop.name] = failure
            self._report(self.misses[-1])
        else:
            self._here, self._leave_at, self._has_arrived = stop, self._now + stop.wait, True

    def _begin_lap(self) -> bool:
        if self.lap >= self.round.laps:
            return False
        self.go_on_from(self.lap + 1, self.round.stops)
        rested = self._now if self._has_arrived else self._now + _REST
        self._leave_at = max(rested, self._lap_began + _SHORTEST_LAP)
        self._timetable = self._here = None
        self._is_planned = self._has_arrived = False
        return True

    def _keep_hours(self, at: Situation) -> bool:
        """Whether the round may run now. When its hours end, the robot goes home."""
        hours = self.round.hours
        is_on_duty = hours is None or (at.local_time is not None and hours.include(at.local_time))
        if self._tasks.homing:
            self._homing_at = at.now
        tries_again = self._tasks.home_failure and at.now > self._homing_at + RETRY_AFTER
        if not is_on_duty and (tries_again or not self._is_off_duty):
            self.restart_leg()
            self._tasks.go_home("outside working hours")
            self._is_on_schedule, self._leave_at = False, -math.inf
        self._is_off_duty = not is_on_duty
        return is_on_duty

    def _plan_lap(self, at: Situation) -> bool:
        """Whether the lap's timetable is ready. It takes some ticks."""
        if self._is_planned:
            return True
        if self._timetable is None:
            if at.pose is None or at.home.pose is None:
                self._tasks.set_out()
                return False
            own, laps = [stop for stop in self.stops if stop in self.round.stops], self.round.laps
            self._timetable = Timetable(
                self.round, own, laps - self.lap, at.knowledge, at.pose, at.home.pose
            )
        if self._timetable.work():
            clicked = [stop for stop in self.stops if stop not in self.round.stops]
            self.stops = self._timetable.stops + clicked
            self._is_planned, self._is_on_schedule, self._lap_began = True, True, at.now
        return self._is_planned

    def _begin_leg(self, at: Situation) -> None:
        stop = self.stops[0]
        if self._is_time_to_charge(at.energy.budget):
            self._tasks.go_home("this is the cheapest point of the round to charge at")
            self._is_on_schedule = False
            return
        self._is_under_way = True
        if fault := self._fault_of(stop.pose):
            self._tasks.refuse(fault)
        else:
            self._tasks.accept(stop.pose, has_heading=stop.has_heading)

    def _is_time_to_charge(self, budget: Budget | None) -> bool:
        if self._timetable is None or budget is None or not self._is_on_schedule:
            return False
        is_worth_it = budget.now < budget.charged
        return is_worth_it and self._timetable.charges_first(self._here, self.stops, budget)
