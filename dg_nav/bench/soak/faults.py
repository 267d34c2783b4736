"""What goes wrong in a soak: doors shut, sensors fall silent, and the pose and the clock jump."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dg_nav.bench.soak.doors import Doors
from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.settings import PERIOD
from dg_nav.sim.rig import Rig

#: Mean seconds from the end of one to the start of the next.
EVERY = {"door": 600, "drop_out": 300, "pose_jump": 600, "clock_jump": 1800}
_SILENT_FOR = {"odometry": 20, "scan": 20, "localization": 20, "battery": 120}  # seconds at most

Undo = Callable[[], object]


class Faults:
    """A hook for the rig. Each kind comes at random, whatever the others and the robot do."""

    def __init__(self, rig: Rig, doors: Doors, rng: np.random.Generator) -> None:
        self._rig, self._doors, self._rng = rig, doors, rng
        self.counts: Counter[str] = Counter()
        self.pose_error = Pose()  # added to what the localizer reports
        self._silent: str | None = None
        self._due = {kind: rng.exponential(mean) for kind, mean in EVERY.items()}
        self._undo: dict[str, Undo] = {}
        self._next = 0.0

    def __call__(self, inputs: Inputs) -> None:
        rig = self._rig
        if rig.localizer is not None and "pose_jump" in self._undo and rig.robot.velocity == STOP:
            self._due["pose_jump"] += PERIOD  # a real localizer recovers only in motion
        if rig.robot.time >= self._next:
            self._change(rig.robot.time)
        if rig.localizer is None:
            inputs.localization = self.pose_error
        elif inputs.localization is not None:
            inputs.localization = self.pose_error.compose(inputs.localization)
        if offset := self._rig.clock_offset:
            inputs.odometry = [replace(each, stamp=each.stamp + offset) for each in inputs.odometry]
            inputs.scan = inputs.scan and replace(inputs.scan, stamp=inputs.scan.stamp + offset)
        if self._silent:
            setattr(inputs, self._silent, [] if self._silent == "odometry" else None)

    def _change(self, now: float) -> None:
        kind = min(self._due, key=self._due.__getitem__)
        if now >= self._due[kind]:
            if undo := self._undo.pop(kind, None):
                undo()
                seconds = self._rng.exponential(EVERY[kind])
            else:
                seconds, self._undo[kind] = getattr(self, f"_begin_{kind}")()
                self.counts[kind] += 1
            self._due[kind] = now + seconds
        self._next = min(self._due.values())

    def _begin_door(self) -> tuple[float, Undo]:
        self._doors.shut_one(self._rng)
        return self._rng.uniform(30, 600), self._doors.open

    def _begin_drop_out(self) -> tuple[float, Undo]:
        self._silent = str(self._rng.choice(list(_SILENT_FOR)))
        seconds = self._between(0.3, _SILENT_FOR[self._silent])
        return seconds, lambda: setattr(self, "_silent", None)

    def _begin_pose_jump(self) -> tuple[float, Undo]:
        """The pose is wrong by 5 cm to 3 m, and by some turn, until the localizer recovers."""
        true, metres = self._rig.robot.pose, self._between(0.05, 3)
        aside = Pose(yaw=self._rng.uniform(0, math.tau)).compose(Pose(metres))
        believed = true.compose(aside._replace(yaw=self._rng.normal(0, metres / 3)))
        self.pose_error = believed.compose(true.inverse())
        return self._between(0.3, 20), lambda: setattr(self, "pose_error", Pose())

    def _begin_clock_jump(self) -> tuple[float, Undo]:
        self._rig.clock_offset += self._rng.choice([-1, 1]) * self._between(0.1, 86_400)
        return 0.0, lambda: None

    def _between(self, least: float, most: float) -> float:
        """Each order of size is as likely as any other."""
        return math.exp(self._rng.uniform(math.log(least), math.log(most)))
