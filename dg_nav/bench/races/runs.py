"""Scored runs of named learners on named worlds, and their tables, CSV files and curves."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dg_nav.bench.jobs import on_cluster, run_jobs
from dg_nav.bench.named_worlds import GENERATORS, build_world
from dg_nav.bench.plots import Panel, save_panels
from dg_nav.bench.races.entrants import build_learner, script_of
from dg_nav.bench.scoring import Score, honesty, score
from dg_nav.bench.summary import mean_and_sd, write_csv
from dg_nav.sim.world import World


class Entry(NamedTuple):
    """One run to make. `build_world` and `build_learner` read the names."""

    world: str
    learner: str
    seed: int
    cost: int
    check_honesty: bool = False


class Run(NamedTuple):
    entry: Entry
    score: Score
    honesty: float | None


def run_all(entries: list[Entry], out: Path) -> list[Run]:
    """Make the runs, having first refused any bad name or setting, or a folder it cannot use."""
    worlds, scripts = {}, {}  # The user's files are read here: a worker may not have them.
    for entry in {(entry.world, entry.learner): entry for entry in entries}.values():
        world = build_world(entry.world, entry.seed)
        build_learner(entry.learner, world, entry.seed)
        worlds[entry.world] = None if entry.world in GENERATORS else world
        scripts[entry.learner] = script_of(entry.learner) if on_cluster() else None
    out.mkdir(parents=True, exist_ok=True)
    jobs = [(entry, worlds[entry.world], scripts[entry.learner]) for entry in entries]
    return run_jobs(_run_one, jobs, "Learning")


def _run_one(entry: Entry, world: World | None, script: bytes | None) -> Run:
    world = world or build_world(entry.world, entry.seed)
    learner = build_learner(entry.learner, world, entry.seed, script)
    result = score(learner, world, entry.seed, entry.cost)
    checked = entry.check_honesty and not world.doors.any()
    return Run(entry, result, honesty(learner, world, entry.seed) if checked else None)


def grouped(runs: list[Run]) -> dict[str, dict[str, list[Run]]]:
    """The runs by world, then by learner."""
    groups: dict[str, dict[str, list[Run]]] = {}
    for run in runs:
        groups.setdefault(run.entry.world, {}).setdefault(run.entry.learner, []).append(run)
    return groups


def summarise(runs: list[Run]) -> dict[str, Any]:
    """One row of a table, from runs that differ only in their seeds."""
    return {
        "world": runs[0].entry.world,
        "learner": runs[0].entry.learner,
        "runs": len(runs),
        **mean_and_sd("share", [run.score.share for run in runs]),
        **mean_and_sd("early", [run.score.early_share for run in runs]),
    }


def report(runs: list[Run], name: str, out: Path, floor: float = 0.0) -> dict[str, Any]:
    """The table of results, and the names of the files written. `floor` crops the curves."""
    groups = grouped(runs)
    panels = [
        Panel(
            title=world,
            x_label="cost spent",
            y_label="share of optimum",
            x_end=runs[0].entry.cost,
            curves={
                learner: np.array([run.score.curve for run in group])
                for learner, group in learners.items()
            },
            limit=1.0,
            floor=floor,
        )
        for world, learners in groups.items()
    ]
    return {
        "results": [summarise(group) for each in groups.values() for group in each.values()],
        "runs_csv": write_csv(out / f"{name}.csv", list(map(_run_row, runs))),
        "curves_csv": write_csv(out / f"{name}-curves.csv", list(_curve_rows(runs))),
        "plot": save_panels(panels, out / f"{name}.png"),
    }


def _run_row(run: Run) -> dict[str, Any]:
    figures = {name: value for name, value in vars(run.score).items() if name != "curve"}
    return {**_key(run), **figures}


def _curve_rows(runs: list[Run]) -> Iterable[dict[str, Any]]:
    for run in runs:
        stretch = run.entry.cost / len(run.score.curve)
        for point, share in enumerate(run.score.curve.tolist(), start=1):
            yield {**_key(run), "cost": point * stretch, "share": share}


def _key(run: Run) -> dict[str, Any]:
    return {"world": run.entry.world, "learner": run.entry.learner, "seed": run.entry.seed}
