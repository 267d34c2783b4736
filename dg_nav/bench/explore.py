"""`dg-nav bench explore`: exploring against random goals, on the built-in simulator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from dg_nav.bench.drive.course import LATENCY, POSE_NOISE, RANGE_NOISE
from dg_nav.bench.jobs import run_jobs
from dg_nav.bench.named_worlds import build_world
from dg_nav.bench.plots import Panel, save_panels
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Goal, State
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import Settings
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import World

WORLDS = ("office", "shortcut", "generated")
LONGEST = 3  # random goals are given this many times as long as exploring took
_MARKS = 4  # errors are measured this often in the time that exploring took
_GOALS = 30


class Trial(NamedTuple):
    seconds: float  # that exploring took
    error: float  # when it ended
    first_error: float  # before any driving
    random_errors: list[float]  # at each mark


class Surveyor:
    """A robot on one floor, and the true costs that its estimates are held against."""

    def __init__(self, world: World, seed: int, mode: str) -> None:
        settings = Settings(bounds=world.bounds, mode=mode, seed=seed)
        robot = KinematicRobot(
            world,
            settings.body,
            seed,
            range_noise=RANGE_NOISE,
            pose_noise=POSE_NOISE,
            latency=LATENCY,
        )
        self.rig = Rig(Navigator(settings, world.occupancy()), robot)
        self._rng = np.random.default_rng(seed)
        floor = self.rig.navigator.knowledge.floor
        grid, start = floor.grid, floor.cell_at(world.start.x, world.start.y)
        self._cells = np.flatnonzero(floor.region == floor.region[start])
        self._spots = floor.anchors[self._cells]
        self._goals = self._rng.choice(self._cells, _GOALS).tolist()
        pace = np.ones(grid.size)
        pace[self._cells] = [world.cost_at[world.tile_at(*spot)[::-1]] for spot in self._spots]
        cells, moves = np.nonzero(grid.passable)
        costs = pace[cells] * grid.lengths[moves]
        backwards = csr_matrix((costs, (grid.targets[cells, moves], cells)), (grid.size,) * 2)
        self._truth = dijkstra(backwards, indices=self._goals)[:, self._cells]

    def error(self) -> float:
        """The mean relative error of the table, from every cell to a sample of goals."""
        learner, is_trip = self.rig.navigator.knowledge.learner, self._truth > 0
        estimates = np.array([learner.costs_to(goal)[self._cells] for goal in self._goals])
        return float(np.abs(estimates[is_trip] / self._truth[is_trip] - 1).mean())

    def drive_at_random(self, until: float) -> None:
        rig = self.rig
        while rig.robot.time < until:
            if rig.outputs.status.state is not State.DRIVING:
                spot = self._rng.choice(self._spots).tolist()
                rig.inputs.orders.append(Goal(Pose(*spot)))
            rig.tick()


def run_trial(world: World, seed: int) -> Trial:
    """Pushes are left out: under them, smooth driving has no exact cost to compare with."""
    world = replace(world, slip=0, slippery_slip=0, drift=(0, 0), battery_run_time=1e9)
    explorer, wanderer = Surveyor(world, seed, "explore"), Surveyor(world, seed, "navigate")
    first_error, errors = wanderer.error(), []
    while explorer.rig.navigator.agenda.is_exploring:
        explorer.rig.tick()
    seconds = explorer.rig.robot.time
    for mark in range(1, LONGEST * _MARKS + 1):
        wanderer.drive_at_random(until=seconds * mark / _MARKS)
        errors.append(wanderer.error())
    return Trial(seconds, explorer.error(), first_error, errors)


def speedup(trials: Sequence[Trial]) -> float:
    """How many times as long random goals take to the same mean error; LONGEST if they never do."""
    errors = np.mean([[trial.first_error, *trial.random_errors] for trial in trials], axis=0)
    wanted = np.mean([trial.error for trial in trials])
    times = np.arange(len(errors)) / _MARKS
    return float(np.interp(-wanted, -np.minimum.accumulate(errors), times))


def run_explore(*, worlds: Sequence[str], seeds: int, seed: int, out: Path) -> dict[str, Any]:
    names = list(dict.fromkeys(worlds or WORLDS))
    jobs = [(build_world(name, n), n) for name in names for n in range(seed, seed + seeds)]
    out.mkdir(parents=True, exist_ok=True)
    trials = run_jobs(run_trial, jobs, "Exploring")
    groups = {name: trials[at * seeds : (at + 1) * seeds] for at, name in enumerate(names)}
    return {
        "results": [_row(name, group) for name, group in groups.items()],
        "speedup": speedup(trials),
        "plot": save_panels([_panel(*each) for each in groups.items()], out / "explore.png"),
    }


def _row(name: str, trials: list[Trial]) -> dict[str, Any]:
    means = Trial(*(np.mean(column, axis=0) for column in zip(*trials, strict=True)))
    return {
        "world": name,
        "seconds": means.seconds,
        "error_before": means.first_error,
        "error_explored": means.error,
        "error_random_same_time": means.random_errors[_MARKS - 1],
        "error_random_twice": means.random_errors[2 * _MARKS - 1],
        "speedup": speedup(trials),
    }


def _panel(name: str, trials: list[Trial]) -> Panel:
    errors = np.array([trial.random_errors for trial in trials])
    explored = np.array([[trial.error] * errors.shape[1] for trial in trials])
    curves = {"random goals": 1 - errors, "exploring, when it ended": 1 - explored}
    axes = "times as long as exploring took", "1 - mean relative error"
    return Panel(name, *axes, LONGEST, curves, limit=1.0, floor=0.7, point_at=1.0)
