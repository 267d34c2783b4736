"""The commands that race learners on grid worlds: compare, bench worlds and bench ablation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dg_nav.bench.named_worlds import GENERATORS
from dg_nav.bench.races.entrants import RIVALS, WALLS_GIVEN
from dg_nav.bench.races.runs import Entry, Run, grouped, report, run_all
from dg_nav.bench.scoring import RUN_COST
from dg_nav.bench.summary import mean_and_sd
from dg_nav.learning import ABLATIONS

OURS = "default"
BENCH_WORLDS = ("paper", "rooms", "office", "shortcut", "door", "generated", "generated-door")
ABLATION_WORLDS = ("paper", "office", "door", "generated")
RIVAL_SEEDS = 5  # on every world but `generated`, where the race is decided


def run_compare(
    *, learners: Sequence[str], worlds: Sequence[str], cost: int, seeds: int, seed: int, out: Path
) -> dict[str, Any]:
    entries = _entries(worlds or ["paper"], learners, range(seed, seed + seeds), cost)
    return report(run_all(entries, out), "compare", out)


def run_worlds(
    *, worlds: Sequence[str], rivals: bool, seeds: int, seed: int, out: Path
) -> dict[str, Any]:
    learners = [OURS, *RIVALS, WALLS_GIVEN] if rivals else [OURS]
    entries = [
        entry._replace(check_honesty=entry.learner == OURS and entry.world not in GENERATORS)
        for entry in _entries(worlds or BENCH_WORLDS, learners, range(seed, seed + seeds), RUN_COST)
        if entry.learner == OURS or entry.world == "generated" or entry.seed < seed + RIVAL_SEEDS
    ]
    runs = run_all(entries, out)
    groups = grouped(runs)
    figures = report(runs, "worlds", out, floor=0.4)
    figures["default_learner"] = [_details(world, each[OURS]) for world, each in groups.items()]
    if rivals and "generated" in groups:
        figures |= regret_against_rivals(groups["generated"])
    return figures


def run_ablation(*, worlds: Sequence[str], seeds: int, seed: int, out: Path) -> dict[str, Any]:
    learners = [OURS, *ABLATIONS]
    entries = _entries(worlds or ABLATION_WORLDS, learners, range(seed, seed + seeds), RUN_COST)
    runs = run_all(entries, out)
    groups = grouped(runs)
    figures = report(runs, "ablation", out, floor=0.6)
    for row in figures["results"]:
        ours, variant = groups[row["world"]][OURS], groups[row["world"]][row["learner"]]
        row |= mean_and_sd("change", (_shares(variant) - _shares(ours)).tolist())
        del row["runs"]
    return figures


def regret_against_rivals(runs: dict[str, list[Run]]) -> dict[str, Any]:
    """Our mean regret, 1 minus the share, over that of the best rival."""
    regrets = {learner: float(1 - _shares(group).mean()) for learner, group in runs.items()}
    best = min(RIVALS, key=regrets.__getitem__)
    return {
        "regret": regrets[OURS],
        "best_rival": best,
        "best_rival_regret": regrets[best],
        "regret_ratio": regrets[OURS] / regrets[best],
    }


def _entries(
    worlds: Sequence[str], learners: Sequence[str], seeds: range, cost: int
) -> list[Entry]:
    """Runs on one world stand together, so that a worker seldom solves it twice."""
    return [
        Entry(world, learner, seed, cost)
        for world, seed, learner in product(dict.fromkeys(worlds), seeds, dict.fromkeys(learners))
    ]


def _details(world: str, runs: list[Run]) -> dict[str, Any]:
    row = {
        "world": world,
        "worst_share": float(_shares(runs).min()),
        **mean_and_sd("share_by_goals", [run.score.goal_share for run in runs]),
    }
    honest = [run.honesty for run in runs if run.honesty is not None]
    return {**row, **mean_and_sd("honesty", honest)} if honest else row


def _shares(runs: list[Run]) -> np.ndarray:
    return np.array([run.score.share for run in runs])
