"""A base that docks and undocks by its own actions, as a Create 3 does."""

from __future__ import annotations

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import DockAction, Inputs
from dg_nav.navigation.perception.pipeline import PerceptionPipeline
from dg_nav.navigation.tasking.tasks import Tasks
from dg_nav.navigation.types import Hazard, HazardKind

_STAGING = Pose(-0.5, 0.0, 0.0)  # in front of the dock and facing it, from the docked pose
_MISSED = 0.06  # metres
_ATTEMPTS = 3
_TIME_ALLOWED = {DockAction.DOCK: 90.0, DockAction.UNDOCK: 30.0}
_CONFIRMED_WITHIN = 2.0  # seconds by which the dock's status may trail an action's result
_RISES_WITHIN = 300.0  # seconds; a Create 3 gains a percent in about a minute and a half
_TAPERS_FROM, _TAPERED = 0.8, 4  # from this charge on, a charger may be so many times slower
_FULL = 0.99


def staging_pose(dock: Pose) -> Pose:
    return dock.compose(_STAGING)


class Docking:
    """Runs one action at a time, each for a bounded time and a bounded number of attempts."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self.docked = False
        self.action: DockAction | None = None
        self.must_reseat = False  # docked, but the charge does not rise
        self._failures = dict.fromkeys(DockAction, 0)
        self._deadline = self._rise_by = self._charge_to_beat = 0.0
        self._ran_at = -1.0
        self._has_risen = False

    def start(self, now: float, action: DockAction) -> None:
        """Starts nothing in the tick that an action ended, so the node sees each attempt apart."""
        if now != self._ran_at:
            self.action, self._deadline = action, now + _TIME_ALLOWED[action]

    def cancel(self) -> None:
        self.action = None

    def watch(self, now: float, inputs: Inputs, charge: float | None, astray: float) -> None:
        """Follow the dock's status and the charge. Other bases are docked once they are there.

        `astray` is how many metres the robot takes itself to be from its dock.
        """
        settings, tasks = self._tasks.settings, self._tasks
        docked = inputs.docked if settings.dock_actions else tasks.charging
        self._update(now, docked, inputs.dock_action_ended, charge)
        if tasks.charging and settings.auto_resume:
            self._check_charging(now, charge)
        else:
            self._rise_by = now + _RISES_WITHIN
        if tasks.charging and settings.dock_actions:
            tasks.charging = self.docked and not self.must_reseat
        elif tasks.charging and self.must_reseat and astray > _MISSED:
            tasks.charging = False  # it arrived by a wrong pose, which has been put right since

    def takes_over(self, now: float) -> bool:
        """Whether docking or undocking is all that the task needs now. If so, it is begun."""
        tasks = self._tasks
        if not tasks.settings.dock_actions:
            return False
        if self.action is DockAction.DOCK and not tasks.homing:
            self.cancel()
        if failure := self._give_up():
            tasks.abandon(failure)
        elif self.action is None and self.docked:
            if tasks.homing and not self.must_reseat:
                tasks.end_homing(now, None)
            else:
                self.start(now, DockAction.UNDOCK)
        return bool(failure or self.action or self.docked)

    def fault(
        self, now: float, perception: PerceptionPipeline, hazards: list[Hazard]
    ) -> str | None:
        """On its dock a TurtleBot 4 turns its lidar off, so leaving needs no fresh scan."""
        if any(hazard.kind is HazardKind.CLIFF for hazard in hazards):
            return "there is a cliff by the dock"
        if self.action is DockAction.DOCK and not self.docked:
            return perception.get_fault(now)
        awaited = (
            perception.pose_tracker.get_localization_fault(now)
            if self.needs_scan(perception)
            else None
        )
        return (
            perception.pose_tracker.get_odometry_fault(now)
            or awaited
            or perception.base_fault
            or None
        )

    def needs_scan(self, perception: PerceptionPipeline) -> bool:
        """Whether the robot is docked and has yet to be localized.

        AMCL ties an initial pose to its next scan, so undocking before one would misplace it.
        """
        is_docked = self._tasks.settings.dock_actions and self.docked
        return is_docked and perception.pose_tracker.from_odom is None

    def _update(self, now: float, docked: bool | None, ended: bool, charge: float | None) -> None:
        if docked is not None and docked != self.docked:
            self.docked, self.must_reseat, self._has_risen = docked, False, False
            self._charge_to_beat = charge or 0.0
        if self.action is None:
            return
        self._ran_at = now
        if ended:
            self._deadline = min(self._deadline, now + _CONFIRMED_WITHIN)
        succeeded = self.docked == (self.action is DockAction.DOCK)
        # Undocking goes on, backing and turning, after the contacts have parted.
        if succeeded and self._deadline <= now + _CONFIRMED_WITHIN:
            self._failures[DockAction.UNDOCK] = 0
            self.action = None
        elif now > self._deadline:
            self._failures[self.action] += 1
            self.action = None

    def _check_charging(self, now: float, charge: float | None) -> None:
        """The charge must rise, and go on rising: a robot can be nudged off its contacts."""
        if not self.docked or charge is None:
            return
        if not self._has_risen:  # the reading may lag the last of the drive
            self._charge_to_beat = min(self._charge_to_beat, charge)
        if charge > self._charge_to_beat + 0.005 or charge >= _FULL:
            self._has_risen, self.must_reseat, self._failures[DockAction.DOCK] = True, False, 0
            patience = _RISES_WITHIN if charge < _TAPERS_FROM else _TAPERED * _RISES_WITHIN
            self._rise_by, self._charge_to_beat = now + patience, charge
        elif now > self._rise_by and not self.must_reseat:
            self._failures[DockAction.DOCK] += 1
            self.must_reseat = True

    def _give_up(self) -> str | None:
        """Why to stop trying, if it is time to. The count then starts again."""
        for action, failures in self._failures.items():
            if failures >= _ATTEMPTS:
                self._failures[action] = 0
                what = "the charge does not rise" if self.must_reseat else "its action failed"
                self.must_reseat = False
                return f"could not {action.value} in {_ATTEMPTS} attempts: {what}"
        return None

    def forget_failures(self) -> None:
        self._failures = dict.fromkeys(DockAction, 0)
