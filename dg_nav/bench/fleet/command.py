"""How much sooner a robot drives well when it shares experience with others."""

from __future__ import annotations

import copy
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dg_nav.bench.fleet.robots import Team
from dg_nav.bench.jobs import run_jobs
from dg_nav.bench.named_worlds import build_world
from dg_nav.bench.scoring import RUN_COST, Optimum, optimum
from dg_nav.bench.summary import mean_and_sd, write_csv
from dg_nav.learning import Learner
from dg_nav.sim.world import World

TARGET = 0.95
_FIRST_CHECK, _CHECK_GROWTH = 10.0, 1.1  # times are known to 10%, alone and in a fleet alike


class Race(NamedTuple):
    robots: int
    seed: int
    time: float  # inf if the target was not reached
    bytes_a_second: float  # sent by each robot


def reaches(learner: Learner, best: Optimum, target: float = TARGET) -> bool:
    """Whether a trip's optimal cost over its cost when greedy is, on average, at least that.

    Both are exact, for every start and goal; a trip that would never end counts as 0. None counts
    as more than 1, so the sum can stop once too much is lost.
    """
    learner, cells = copy.deepcopy(learner), best.model.grid.cells  # questions refine its columns
    to_spare = len(cells) * (1 - target)
    for goal in np.random.default_rng(0).permutation(cells).tolist():
        starts = cells[cells != goal]
        actions = learner.action_costs_to(goal)[starts].argmin(axis=1)
        to_spare -= 1 - best.shares(starts, actions, goal).mean()
        if to_spare < 0:
            return False
    return True


def race(world: World, robots: int, seed: int) -> Race:
    """Drive until the first robot's own table reaches the target."""
    team, best, time = Team(world, seed, robots), optimum(world), _FIRST_CHECK
    while True:
        team.run_until(time)
        traffic = team.bytes_sent / robots / time
        if reaches(team.members[0].learner, best):
            return Race(robots, seed, time, traffic)
        if time > RUN_COST:
            return Race(robots, seed, math.inf, traffic)
        time *= _CHECK_GROWTH


def run_fleet(*, world: str, robots: int, seeds: int, seed: int, out: Path) -> dict[str, Any]:
    worlds = {each: build_world(world, each) for each in range(seed, seed + seeds)}
    if worlds[seed].doors.any():
        raise ValueError(f"{world} has doors, so there is no one optimum to reach")
    out.mkdir(parents=True, exist_ok=True)
    jobs = [(floor, size, each) for size in (1, robots) for each, floor in worlds.items()]
    races = run_jobs(race, jobs, "Learning")
    alone, together = _row(races[:seeds]), _row(races[seeds:])
    return {
        "speedup": alone["time"] / together["time"],
        "world": world,
        "seeds": seeds,
        "target": TARGET,
        "results": [alone, together],
        "runs_csv": write_csv(out / "fleet.csv", [each._asdict() for each in races]),
    }


def _row(races: list[Race]) -> dict[str, Any]:
    """If a run falls short of the target, there is no mean time, and so no speedup."""
    times = [each.time if math.isfinite(each.time) else math.nan for each in races]
    return {
        "robots": races[0].robots,
        "reached": int(np.isfinite(times).sum()),
        **mean_and_sd("time", times),
        "bytes_a_second": float(np.mean([each.bytes_a_second for each in races])),
    }
