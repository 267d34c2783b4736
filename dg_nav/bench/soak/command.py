"""Days of driving under faults, on the node's own control cycle: `dg-nav bench soak`."""

from __future__ import annotations

import math
import os
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from dg_nav.bench.drive.course import Course
from dg_nav.bench.drive.trips import Crowd, is_at
from dg_nav.bench.jobs import run_jobs
from dg_nav.bench.soak.doors import Doors
from dg_nav.bench.soak.faults import Faults
from dg_nav.navigation.geometry import STOP
from dg_nav.navigation.interface import Goal, Inputs, Outputs, State
from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.profiles import profile_settings
from dg_nav.navigation.settings import PERIOD
from dg_nav.navigation.storage.keeper import Keeper
from dg_nav.navigation.storage.memory import Memory
from dg_nav.sim.world import load_world

MAP = "maps/aws_small_house/map.yaml"  # under DG_NAV_TEST_DATA
BATTERY = 2.5 * 3600  # seconds that a Burger runs for, and that it takes to charge
RESTART_EVERY = 3 * 3600  # seconds, on average
_WATCHDOG, _STARTING = 0.4, 5.0  # seconds from a crash to the stop, and on to the next start
_PATIENCE = 3 * BATTERY  # seconds after which a goal that has not ended counts as failed


class TimedNavigator(Navigator):
    spent = 0.0  # processor seconds

    def step(self, now: float, inputs: Inputs) -> Outputs:
        began = time.thread_time()
        outputs = super().step(now, inputs)
        self.spent += time.thread_time() - began
        return outputs


class Soak:
    """A dispatcher that sends one goal after another, and sends it again after a restart."""

    def __init__(self, course: Course, seed: int, file: Path) -> None:
        self._goals, self._rng, *rngs = map(
            np.random.default_rng, np.random.SeedSequence(seed).spawn(5)
        )
        self._course, self.file = course, file
        self._settings = replace(course.settings, map=course.name, memory_file=str(file))
        self.robot = robot = course.robot(course.random_pose(self._goals), seed)
        robot.run_time, robot.charge_time, robot.charge = BATTERY, BATTERY, 0.55
        self._start()
        self.rig = course.make_rig(self._navigator, robot, seed)
        self._doors = Doors(course, robot, rngs[0])
        self.faults, self.crowd = (
            Faults(self.rig, self._doors, rngs[1]),
            Crowd(course, self.rig, rngs[2]),
        )
        self.rig.hooks += [self.faults, self.crowd]
        self.arrivals = self.cut_off = self.charges = self.restarts = 0
        self.failures: list[dict[str, Any]] = []
        self.driving_ticks, self.driving_seconds = 0, 0.0  # the latter of the processor
        self._next_goal()

    def _start(self) -> None:
        self._navigator = TimedNavigator(self._settings, self._course.occupancy)
        self._keeper = Keeper(self._settings, "", log=lambda _line: None)
        self._saved: Memory | None = None
        self._save_at = self.robot.time
        self._crash_at = self.robot.time + self._rng.exponential(RESTART_EVERY)
        memory = self._navigator.memory("map")
        if memory is not None and (recalled := self._keeper.keep(memory)):
            self._navigator.recall(*recalled)

    def _next_goal(self) -> None:
        self._goal, self._asked_at = self._course.random_pose(self._goals), self.robot.time
        self.rig.inputs.orders.append(Goal(self._goal, ticket=self._goal))
        self._doors.mark()

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds / PERIOD)):
            was, spent = self.rig.outputs.status.state, self._navigator.spent
            outputs = self.rig.tick()
            state, now = outputs.status.state, self.robot.time
            self.crowd.is_active = state in (State.DRIVING, State.DOCKING)
            if self.crowd.is_active:
                self.driving_ticks += 1
                self.driving_seconds += self._navigator.spent - spent
            self.charges += state is State.CHARGING and was is not State.CHARGING
            for ending in outputs.endings:
                if ending.ticket == self._goal:
                    self._judge(ending.failure)
            if now > self._asked_at + _PATIENCE:
                self._judge(f"it never ended: {state.value}, {outputs.status.reason}")
            if now >= self._save_at:
                self._saved = self._navigator.memory("map") or self._saved
                self._save_at = now + self._settings.save_interval
            if now >= self._crash_at:
                self._restart()

    def _judge(self, failure: str | None) -> None:
        """The robot has arrived if it stands where its localizer shows the goal to be."""
        poses = self.robot.pose, self.faults.pose_error.compose(self.robot.pose)
        if not failure and any(is_at(pose, self._goal) for pose in poses):
            self.arrivals += 1
        elif failure and self._doors.have_parted(self.robot.pose, self._goal):
            self.cut_off += 1
        else:
            reason = failure or "arrived off the goal"
            self.failures.append({"hour": self.robot.time / 3600, "reason": reason})
        self._next_goal()

    def write(self) -> None:
        """Only a save that will be read, or measured, is really written."""
        if self._saved is not None:
            self._keeper.keep(self._saved)
        if self._keeper.problem:
            raise ValueError(self._keeper.problem)

    def _restart(self) -> None:
        self.write()
        self._keeper.close()
        self.robot.advance(_WATCHDOG)
        self.robot.command(STOP)
        self.robot.advance(_STARTING)
        self._start()
        self.rig.restart(self._navigator)
        self.rig.inputs.orders.append(Goal(self._goal, ticket=self._goal))
        self.restarts += 1


def run_soak(
    *,
    hours: float,
    world: str | None,
    map_file: Path | None,
    robot: str,
    cell_size: float | None,
    ideal: bool,
    seed: int,
) -> dict[str, Any]:
    # The built-in robot has no docking actions, and charges wherever its dock is.
    settings = replace(
        profile_settings(robot, cell_size=cell_size), dock_actions=False, auto_resume=True
    )
    if world is None and map_file is None and (data := os.environ.get("DG_NAV_TEST_DATA")):
        map_file = Path(data, MAP)
    if map_file is not None:
        course = Course(str(map_file), settings, load_map(map_file))
    else:
        drawn = replace(load_world(world or "office"), door_period=10**12)
        course = Course(drawn.name, settings, drawn.occupancy(), drawn)
    course = replace(course, is_ideal=ideal).with_outdated_map(seed)
    return run_jobs(_soak, [(course, hours, seed)], "Soaking")[0]


def _soak(course: Course, hours: float, seed: int) -> dict[str, Any]:
    days = []
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(course, seed, Path(folder, "soak.dgnav"))
        for hour in track(range(math.ceil(hours)), "Hours", console=Console(stderr=True)):
            soak.run(3600 * min(hours - hour, 1))
            if hour % 24 == 23 or hour + 1 >= hours:
                days.append(_day(soak))
    robot, failed = soak.robot, len(soak.failures)
    return {
        "days": days,
        "failed_goals": soak.failures,
        "course": course.name,
        "simulated_hours": hours,
        "goals": soak.arrivals + failed,
        "goals_cut_off": soak.cut_off,
        "success_rate": soak.arrivals / (soak.arrivals + failed or math.nan),
        "collisions": robot.collisions,
        "contacts": robot.contacts,
        "ran_flat": int(robot.ran_flat),
        "charges": soak.charges,
        "restarts": soak.restarts,
        "people": soak.crowd.count,
        **{f"{kind}s": count for kind, count in sorted(soak.faults.counts.items())},
    }


def _day(soak: Soak) -> dict[str, Any]:
    soak.write()
    tick = soak.driving_seconds / (soak.driving_ticks or math.nan)
    soak.driving_ticks, soak.driving_seconds = 0, 0.0
    return {
        "hour": round(soak.robot.time / 3600),
        "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "file_kb": soak.file.stat().st_size / 1000 if soak.file.exists() else 0.0,
        "driving_tick_ms": 1000 * tick,
    }
