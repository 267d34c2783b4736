"""The time and memory of the node's own control cycle, against the size of the floor."""

from __future__ import annotations

import math
import tracemalloc
from typing import Any

import numpy as np

from dg_nav.bench.drive.course import SENSOR_TICKS, Course
from dg_nav.bench.drive.trips import Crowd
from dg_nav.bench.scale.tools import timed
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Inputs, Outputs
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED, OccupancyMap
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import Settings
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot

GOALS, TRACED_GOALS = 15, 2
SECONDS_A_GOAL = 20
FREE_SHARE = 0.8


class TimedNavigator(Navigator):
    def __init__(self, course: Course) -> None:
        super().__init__(course.settings, course.occupancy)
        self.ticks: list[float] = []  # CPU seconds

    def step(self, now: float, inputs: Inputs) -> Outputs:
        outputs, seconds = timed(super().step, now, inputs)
        self.ticks.append(seconds)
        return outputs


def warehouse(cells: int, cell_size: float) -> OccupancyMap:
    """Rows of shelves inside a wall, with about so many free cells and no more."""
    side = math.ceil(math.sqrt(cells / FREE_SHARE))
    y, x = np.indices((side, side))
    blocked = (y % 8 > 5) & (x % 20 > 3)
    blocked.flat[np.flatnonzero(~blocked)[cells:]] = True
    pixels = np.where(np.pad(blocked, 1, constant_values=True), OCCUPIED, FREE).astype(np.int8)
    return OccupancyMap(pixels.repeat(5, axis=0).repeat(5, axis=1), cell_size / 5, Pose())


def measure(cells: int, seed: int) -> dict[str, Any]:
    """Memory is traced in a run of its own, since tracing slows every call."""
    settings, rng = Settings(), np.random.default_rng(seed)
    course = Course("shelves", settings, warehouse(cells, settings.cell_size), is_ideal=True)
    robot = course.robot(course.random_pose(rng), seed)
    tracemalloc.start()
    _drive(TimedNavigator(course), robot, course, TRACED_GOALS, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    navigator, building = timed(TimedNavigator, course)
    _drive(navigator, robot, course, GOALS, rng)
    ticks, count = 1e3 * np.array(navigator.ticks), len(navigator.knowledge.floor.grid.cells)
    return {
        "free_cells": count,
        "build_s": building,
        "peak_mb": peak / 1e6,
        "full_table_mb": 4 * count**2 / 1e6,
        "mean_tick_ms": ticks.mean(),
        "p99_tick_ms": np.percentile(ticks, 99),
        "longest_tick_ms": ticks.max(),
    }


def _drive(
    navigator: Navigator,
    robot: KinematicRobot,
    course: Course,
    goals: int,
    rng: np.random.Generator,
) -> None:
    """Head for one goal after another, while people cross."""
    robot.obstacles = []
    rig = Rig(navigator, robot, late_by=SENSOR_TICKS)
    rig.hooks.append(crowd := Crowd(course, rig, rng))
    crowd.is_active = True
    for _ in range(goals):
        rig.drive_to(course.random_pose(rng), SECONDS_A_GOAL)
