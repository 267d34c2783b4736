"""Puts the battery rule to the robot: its readings, its driving, and the table's costs."""

from __future__ import annotations

import math

from dg_nav.navigation.charging.battery import BatteryRule, Drain, TripCosts, Verdict
from dg_nav.navigation.charging.gauge import Gauge
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.tasking.ordering import Budget
from dg_nav.navigation.tasking.tasks import Tasks

_ASSUMED_RANGE = 900.0  # seconds of driving on a full charge, until it is measured
_EVERY = 1.0  # seconds between looks at the table
_LARGE_FLOOR = 6000  # cells, from which the route too takes some ticks
_LONG_WAIT = 10.0  # seconds of standing, whose drain is not put down to driving
_DETOUR = 3.0  # times the straight line, for a way that is not known
_ALLOWANCE = 1.2  # times the expected cost, when charging is planned ahead
_LEAP = 0.05  # a change of charge between two looks that no driving explains


class Energy:
    """Costs here are seconds of driving at the speed allowed."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.gauge = Gauge(settings.battery_empty, settings.battery_full)
        self._drain = Drain(_ASSUMED_RANGE)
        self._recalled_drain: float | None = None
        self._rule = self._new_rule()
        self._goal: Pose | None = None
        self._looked = self._drove = -math.inf
        self._last_charge = self._spent = 0.0

    def _new_rule(self) -> BatteryRule:
        low, full = self.settings.battery_low, self.settings.battery_resume
        return BatteryRule(self._drain, low=low, full=full, reserve=min(0.05, full / 2))

    @property
    def drain(self) -> float | None:
        """The share of a charge that a second of driving uses at most, if that is known."""
        return self._drain.cautious if self._drain.measured else self._recalled_drain

    @property
    def range(self) -> float | None:
        """The seconds at top speed that the charge allows, above the reserve."""
        if (charge := self.gauge.charge) is None:
            return None
        return (
            max(charge - self._rule.reserve, 0) / self._drain.cautious * self.settings.speed_share
        )

    @property
    def budget(self) -> Budget | None:
        """What the charge allows before the rule would step in, once the drain is known."""
        rule, charge = self._rule, self.gauge.charge
        if charge is None or not self.drain:
            return None
        least = max(rule.low, rule.reserve)
        shares = (charge - least, rule.full - least, least - rule.reserve)
        seconds = self.settings.speed_share / (_ALLOWANCE * self.drain)
        return Budget(*(share * seconds for share in shares))

    def retune(self, settings: Settings) -> None:
        self.settings = settings
        rule, fresh = self._rule, self._new_rule()
        rule.low, rule.full, rule.reserve = fresh.low, fresh.full, fresh.reserve

    def recall(self, drain: float | None) -> None:
        """Start from an earlier run's drain in place of a guess."""
        if drain and not self._drain.measured:
            self._recalled_drain = drain
            self._drain = self._rule.drain = Drain(1 / drain)

    def spend(self, now: float, metres: float) -> None:
        """Note a distance that the wheels were asked for."""
        if metres:
            if now - self._drove > _LONG_WAIT:
                self._drain.interrupt()
            self._spent += abs(metres) / self.settings.allowed_speed
            self._drove = now

    def advise(
        self, now: float, tasks: Tasks, knowledge: Knowledge, pose: Pose | None, dock: Pose | None
    ) -> None:
        """Send the robot home, or refuse its goal, if the charge calls for it."""
        charge = self.gauge.charge
        if self.gauge.is_silent(now):
            if tasks.is_on_duty and not (tasks.homing or tasks.paused):
                tasks.go_charge("battery_state has fallen silent")
            return
        tasks.note_charge(charge)
        if charge is None:
            return
        if self._rule.is_going_home and not tasks.homing:
            self._rule.charged()
        if tasks.charging:
            self._drain.interrupt()
        new_goal = tasks.goal is not self._goal
        if new_goal and not tasks.homing:
            self._rule = self._new_rule()
        elif new_goal:
            self._rule.new_task()
        self._goal = tasks.goal
        if not new_goal and now - self._looked < _EVERY:
            return
        if new_goal and self._puts_off(now, tasks.goal, knowledge):
            return
        self._looked = now
        self._learn_drain(charge)
        if tasks.is_on_duty and not (tasks.homing or tasks.paused):
            self._decide(charge, tasks, knowledge, pose, dock)

    def _puts_off(self, now: float, goal: Pose | None, knowledge: Knowledge) -> bool:
        """A robot under way on a large floor searches it in this tick, and decides in the next."""
        is_large = len(knowledge.floor.grid.cells) > _LARGE_FLOOR
        if goal is None or not is_large or now - self._drove > _EVERY or self._looked == -math.inf:
            return False
        knowledge.cautious_seconds(goal, goal)
        self._looked = -math.inf
        return True

    def _learn_drain(self, charge: float) -> None:
        if abs(charge - self._last_charge) > _LEAP:
            self._drain.interrupt()
        self._drain.observe(charge, self._spent)
        self._last_charge, self._spent = charge, 0.0

    def _decide(
        self,
        charge: float,
        tasks: Tasks,
        knowledge: Knowledge,
        pose: Pose | None,
        dock: Pose | None,
    ) -> None:
        def cost(start: Pose | None, end: Pose | None) -> float:
            if start is None or end is None:
                return 0.0
            if math.isfinite(seconds := knowledge.cautious_seconds(start, end)):
                return seconds / self.settings.speed_share
            # The way is shut for now. If it stays so, the trip itself will say so.
            return _DETOUR * start.distance_to(end) / self.settings.allowed_speed

        goal, to_dock = tasks.goal, cost(pose, dock)
        if goal is None:
            go_home = self._rule.must_charge(charge, to_dock)
        else:
            costs = TripCosts(cost(pose, goal), cost(goal, dock), to_dock, cost(dock, goal))
            verdict = self._rule.decide(charge, costs)
            go_home = verdict is Verdict.CHARGE_FIRST
            if verdict is Verdict.TOO_FAR:
                tasks.end_goal("the goal is too far to reach and return from on a full charge")
        if go_home:
            low = charge <= self.settings.battery_low
            tasks.go_charge(
                "the charge is low" if low else "the charge would not last the way home"
            )
