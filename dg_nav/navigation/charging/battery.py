"""When to charge. Charge is a share of a full battery; cost is in any unit, the same throughout."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

RESOLUTION = 0.01  # a reading may hide this much of a change
MAX_SAG = 0.2  # a larger change than this is more than load or noise
SETTLING_SHARE = 0.05  # of the assumed range: the driving that shows even a slow drain
MAX_RELATIVE_ERROR = 0.25  # of a precise drain
MEMORY = 2.0  # full charges, after which a sample counts 1 / e
SWITCH_RETURNS = 2  # the `low` switch interrupts one task at most this often
MAX_RETURNS = 3  # a task that so many charges did not finish is given up
TOP_UP = 0.3  # at this charge or less, a robot whose way leads past the dock stops there
PASSING = 1.1  # the way by the dock is at most this many times the direct one


class Drain:
    """Learns the charge used per unit of cost, as a least-squares slope.

    Each stretch of driving has its own intercept, so neither charging nor a steady sag under load
    is mistaken for drain. Samples weigh by their cost, so the rate of readings does not matter.

    `assumed_range` is a low guess at the cost that a full charge lasts, used until it is measured.
    """

    def __init__(self, assumed_range: float) -> None:
        if not 0 < assumed_range < math.inf:
            raise ValueError(f"assumed_range must be positive and finite, not {assumed_range!r}")
        self._assumed_range = assumed_range
        self._weight = 0.0
        self._scatter = np.zeros((2, 2))  # of (cost, charge), each about its stretch's mean
        self._stretch_cost = 0.0
        self._stretch_mean = np.zeros(2)
        self._last_charge = math.nan

    def observe(self, charge: float, cost: float) -> None:
        """Take in a reading, with the cost spent driving since the one before."""
        if not (math.isfinite(charge) and 0 <= cost < math.inf):
            raise ValueError(f"need a finite charge and a cost of 0 or more, not {charge}, {cost}")
        if charge > self._last_charge + MAX_SAG:
            self.interrupt()
        self._last_charge = charge
        if cost == 0:
            return
        # Welford's update, weighted.
        self._stretch_cost += cost
        share = cost / self._stretch_cost
        offset = np.array([self._stretch_cost, charge]) - self._stretch_mean
        self._stretch_mean += share * offset
        self._scatter += cost * (1 - share) * np.outer(offset, offset)
        self._weight += cost

    def interrupt(self) -> None:
        """Call when the charge changes without driving: on the dock, or in a long wait."""
        fading = math.exp(-self._slope * self._stretch_cost / MEMORY)
        self._scatter *= fading
        self._weight *= fading
        self._stretch_cost = 0.0

    @property
    def measured(self) -> bool:
        """Whether enough has been seen to tell the drain from a sag."""
        return (
            self._span >= SETTLING_SHARE * self._assumed_range
            or self._slope * self._span >= MAX_SAG
        )

    @property
    def cautious(self) -> float:
        """A drain that the true one should seldom exceed."""
        return self._slope + self._error if self.measured else 1 / self._assumed_range

    @property
    def is_precise(self) -> bool:
        """Whether `cautious` is close enough to the true drain to plan a whole trip by."""
        return self.measured and self._error <= MAX_RELATIVE_ERROR * self._slope

    @property
    def planning_rate(self) -> float:
        """The drain by which a goal may be postponed or refused: a lower bound until precise."""
        if self.is_precise:
            return self.cautious
        return max(self._slope - self._error, 0.0) if self.measured else 0.0

    @property
    def _error(self) -> float:
        unexplained = self._scatter[1, 1] + self._slope * self._scatter[0, 1]
        noise = math.sqrt(max(unexplained, 0.0) / self._weight)
        # Sag and rounding last for many readings, so only a longer span averages them out.
        return (2 * noise + RESOLUTION) / self._span

    @property
    def _slope(self) -> float:
        (spread, together), _ = self._scatter.tolist()
        return max(-together / spread, 0.0) if spread else 0.0

    @property
    def _span(self) -> float:
        """The cost of one stretch that would tell as much as all of them."""
        return float(12 * self._scatter[0, 0]) ** (1 / 3)


class TripCosts(NamedTuple):
    """Cautious costs between the robot, its goal and the dock."""

    to_goal: float
    goal_to_dock: float
    to_dock: float
    dock_to_goal: float

    @property
    def passes_dock(self) -> bool:
        """Whether the dock lies ahead, on the way to the goal."""
        ahead = self.to_dock > 0 and self.dock_to_goal < self.to_goal
        return ahead and self.to_dock + self.dock_to_goal <= PASSING * self.to_goal


class Verdict(Enum):
    GO_ON = auto()
    CHARGE_FIRST = auto()
    TOO_FAR = auto()  # even for a full charge


class BatteryRule:
    """Works on a task only while the way home still fits, and the charge is above the switch.

    Call `new_task` when the goal changes, `decide` at any time, and `charged` when charging ends.
    The charge passed in should be free of passing sags.

    Args:
        low: the switch: at this charge the robot goes home. 0 turns it off.
        full: the charge at which charging ends.
        reserve: the charge to have left on reaching the dock.
    """

    def __init__(self, drain: Drain, *, low: float, full: float, reserve: float = 0.05) -> None:
        if not (0 <= low < full <= 1 and 0 <= reserve < full):
            raise ValueError(
                f"the low level ({low}) and the reserve ({reserve}) must be 0 or more and below "
                f"the level at which charging ends ({full}), which is at most 1"
            )
        self.drain = drain
        self.low, self.full, self.reserve = low, full, reserve
        self.is_going_home = False
        self.new_task()

    def new_task(self) -> None:
        """Start afresh on another goal. A trip home that is under way goes on."""
        self._returns = 0
        self._set_out_full = False

    def charged(self) -> None:
        """End the trip home."""
        self.is_going_home = False
        self._returns += 1
        self._set_out_full = True
        self.drain.interrupt()

    def must_charge(self, charge: float, to_dock: float) -> bool:
        """Whether a robot with no task should go home."""
        return charge <= self.low or self._left(charge, to_dock) < self.reserve

    def decide(self, charge: float, costs: TripCosts) -> Verdict:
        """What to do about the task. CHARGE_FIRST holds until `charged`, so it cannot dither."""
        if self.is_going_home:
            return Verdict.CHARGE_FIRST
        self._set_out_full |= charge >= self.full
        way_home = max(costs.to_goal + costs.goal_to_dock, costs.to_dock)

        # An uncertain drain refuses no goal: the robot measures it while it can return to the dock.
        drain, round_trip = self.drain.planning_rate, costs.dock_to_goal + costs.goal_to_dock
        if not math.isfinite(way_home):
            return Verdict.TOO_FAR
        if charge - drain * way_home >= self.reserve:
            top_up = charge <= TOP_UP and costs.passes_dock and not self._set_out_full
            can_return = self._left(charge, costs.to_dock) >= self.reserve
            if can_return and not top_up and (charge > self.low or self._switch_would_loop(costs)):
                return Verdict.GO_ON
        elif self.full - drain * round_trip < self.reserve:
            return Verdict.TOO_FAR

        if self._returns >= MAX_RETURNS:
            return Verdict.TOO_FAR
        self.is_going_home = True
        return Verdict.CHARGE_FIRST

    def _switch_would_loop(self, costs: TripCosts) -> bool:
        """Whether another charge would only bring the robot to the switch again."""
        crosses = self.full - self.drain.planning_rate * costs.dock_to_goal <= self.low
        return (self._set_out_full and crosses) or self._returns >= SWITCH_RETURNS

    def _left(self, charge: float, cost: float) -> float:
        return charge - self.drain.cautious * cost
