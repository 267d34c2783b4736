"""What the robot should be doing: the operator's goal, the dock, or nothing."""

from __future__ import annotations

import math
from collections.abc import Hashable

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Command, Ending, State
from dg_nav.navigation.settings import Settings

RETRY_AFTER = 30.0  # seconds between attempts to get home
RESTARTED = "a round was under way before the restart"  # a pause that any new task ends


class Tasks:
    """A person's pause outranks the battery, and the battery outranks the goal."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.goal: Pose | None = None
        self.has_heading = True  # whether the goal's yaw matters
        self.has_more = False  # whether further goals will follow unasked
        self.is_setting_out = False  # the next goal waits for a pose, which may need undocking
        self.home_failure = ""  # why the last trip home failed
        self.endings: list[Ending] = []
        self.paused: str | None = None  # why
        self.homing: str | None = None  # why
        self.charging = False
        self.is_on_duty = False  # it has had a task, so low charge may move it
        self._must_charge = False
        self._ticket: Hashable = None
        self._outcome = (State.IDLE, "")
        self._retry_at = -math.inf

    @property
    def failure(self) -> str | None:
        """Why the last goal failed, if it did."""
        state, reason = self._outcome
        return reason if state is State.FAILED else None

    @property
    def is_held(self) -> bool:
        """Whether only a person may let the robot go on."""
        is_paused = self.paused not in (None, RESTARTED)
        return is_paused or (self.charging and not self.settings.auto_resume)

    def replace(self, *, has_more: bool) -> None:
        """A new task ends the old, even if it then proves bad. Only low charge outlasts it."""
        self._drop_goal("another task replaced it")
        self.has_more, self._outcome = has_more, (State.IDLE, "")
        if self.paused == RESTARTED:
            self.paused = None
        if not self._must_charge:
            self._stop_homing()

    def accept(self, goal: Pose, ticket: Hashable = None, *, has_heading: bool = True) -> None:
        self.goal, self._ticket, self.has_heading = goal, ticket, has_heading
        self.is_on_duty, self._outcome = True, (State.IDLE, "")

    def set_out(self) -> None:
        self.is_setting_out = self.is_on_duty = True

    def refuse(self, fault: str, ticket: Hashable = None) -> None:
        self._ticket = ticket
        self.end_goal(fault)

    def withdraw(self, ticket: Hashable) -> None:
        if ticket is not None and ticket == self._ticket:
            self._drop_goal("cancelled")
            self.has_more, self._outcome = False, (State.IDLE, "cancelled")

    def put_off(self) -> None:
        """Drop a goal that will be given again."""
        self._drop_goal("put off")

    def obey(self, command: Command) -> None:
        if command is Command.PAUSE:
            self.paused = "paused on request"
        elif command is Command.RESUME:
            if self.paused is None and self.charging:
                self._stop_homing()
            self.paused, self._retry_at = None, -math.inf
        else:
            self._stop_homing()
            self._drop_goal("sent to the dock" if command is Command.DOCK else "cancelled")
            self.paused, self.has_more = None, False
            self.is_on_duty = command is Command.DOCK
            self.homing = "sent to the dock" if command is Command.DOCK else None
            self._outcome = (State.IDLE, "" if command is Command.DOCK else "cancelled")

    def give_way(self, cause: str) -> None:
        """A person has taken the robot."""
        if self.goal is not None or self.has_more or (self.homing and not self.charging):
            self.paused = cause if self.paused in (None, RESTARTED) else self.paused
        else:
            self.is_on_duty = False
        if self.charging and self.goal is None and not self.has_more:
            self._stop_homing()
        self.charging = False

    def go_home(self, why: str) -> None:
        self.homing, self.is_on_duty = self.homing or why, True

    def go_charge(self, why: str) -> None:
        self.homing, self._must_charge = why, True

    def note_charge(self, charge: float | None) -> None:
        """Enough charge ends charging, and also a way home on which the robot was paused."""
        if charge is None or charge >= self.settings.battery_resume:
            leaves = (
                self.settings.auto_resume if self.charging else self.paused and self._must_charge
            )
            if leaves:
                self._stop_homing()

    def end_goal(self, failure: str | None) -> None:
        self._drop_goal(failure)
        self._outcome = (State.FAILED, failure) if failure else (State.ARRIVED, "")

    def fail_task(self, failure: str) -> None:
        """Fail the goal and any that would follow. Low charge still sends the robot to its dock."""
        self.has_more = False
        self.end_goal(failure)

    def abandon(self, failure: str) -> None:
        """Give up everything, and stand until a person says otherwise."""
        self._drop_goal(failure)
        self.obey(Command.CANCEL)
        self.end_goal(failure)

    def end_homing(self, now: float, failure: str | None) -> None:
        is_made_good = self.failure == self.home_failure
        self.charging, self.home_failure = failure is None, failure or ""
        if failure and self._must_charge:
            self._retry_at = now + RETRY_AFTER
        elif failure:
            self._stop_homing()
            self._outcome = (State.FAILED, failure)
        elif self._outcome[0] is State.ARRIVED or is_made_good:
            self._outcome = (State.IDLE, "")

    def _drop_goal(self, failure: str | None) -> None:
        if self._ticket is not None:
            self.endings.append(Ending(self._ticket, failure))
        self.goal = self._ticket = None

    def _stop_homing(self) -> None:
        self.homing, self.charging, self._must_charge = None, False, False
        self._retry_at = -math.inf

    def state(self, now: float) -> tuple[State, str]:
        """What the robot is doing, and why."""
        if self.paused:
            return State.PAUSED, f"{self.paused}; call ~/resume to go on, or ~/cancel"
        if not self.homing:
            is_driving = self.goal is not None or self.is_setting_out
            return (State.DRIVING, "") if is_driving else self._outcome
        if now < self._retry_at:
            return State.FAILED, f"{self.home_failure}; the charge is low, so it will try again"
        reason = self.homing
        if self.charging and not self.settings.auto_resume:
            reason = "at the dock: charge the robot, then call ~/resume"
        if self.goal is not None:
            reason += "; the goal waits until it has charged"
        elif self._outcome[0] is State.FAILED:
            reason += f"; {self._outcome[1]}"
        return State.CHARGING if self.charging else State.DOCKING, reason
