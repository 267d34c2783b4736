"""Results against the moves and the seconds that they took: their measurement, table and plot."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from dg_nav.bench.plots import save_figure
from dg_nav.bench.summary import mean_and_sd

NEAR = 0.9  # of the reference
TEST_SEED = 10**9  # of what the results are measured on, far from any run's


class Point(NamedTuple):
    moves: int
    seconds: float
    result: float


class Run(NamedTuple):
    points: list[Point]
    full_length: float = math.nan  # the share of the last episodes that did not run flat


def measured(stages: Iterable[int], test: Callable[[], float]) -> list[Point]:
    """A point after each stage of learning, which yields the moves so far. Tests are not timed."""
    points, seconds, start = [], 0.0, time.process_time()
    for moves in stages:
        seconds += time.process_time() - start
        points.append(Point(moves, seconds, test()))
        start = time.process_time()
    return points


def marks(first: int, last: int) -> list[int]:
    """Whole numbers in equal ratios, of 1.5 at most."""
    count = math.ceil(math.log(last / first, 1.5)) + 1
    return np.unique(np.geomspace(first, last, count).round().astype(int)).tolist()


class Race(NamedTuple):
    world: str
    unit: str
    reference: float  # the result of a pilot that knows the best routes
    runs: dict[str, list[Run]]  # for each method, one for each seed

    def rows(self) -> list[dict[str, Any]]:
        """Where each method ends, and what it had spent when its mean first came `NEAR`."""
        rows = []
        for method, runs in self.runs.items():
            curve = np.mean([run.points for run in runs], axis=0)
            near = curve[curve[:, 2] >= NEAR * self.reference]
            row = {
                "world": self.world,
                "method": method,
                **mean_and_sd(self.unit, [run.points[-1].result for run in runs]),
                "moves": round(curve[-1, 0]),
                "seconds": curve[-1, 1],
                f"moves_to_{NEAR:.0%}": round(near[0, 0]) if len(near) else None,
                f"seconds_to_{NEAR:.0%}": near[0, 1] if len(near) else None,
            }
            rows.append(row)
        return rows


def save_plot(races: list[Race], file: Path) -> str:
    """A column for each race: the mean of the seeds, in a band from the worst to the best."""
    figure = Figure(figsize=(3.2 * len(races), 5.6), layout="constrained")
    for race, column in zip(races, figure.subplots(2, len(races), sharey="col").T, strict=True):
        for spent, (axes, label) in enumerate(zip(column, ("moves", "CPU seconds"), strict=True)):
            for method, runs in race.runs.items():
                points = np.array([run.points for run in runs])
                x, results = points[:, :, spent].mean(axis=0), points[:, :, 2]
                axes.semilogx(x, results.mean(axis=0), ".-", label=method)
                axes.fill_between(x, results.min(axis=0), results.max(axis=0), alpha=0.2)
            axes.axhline(race.reference, color="black", linestyle="--", lw=0.8, label="reference")
            axes.set(xlabel=label, ylabel=race.unit, ylim=(0, 1.12 * race.reference))
        column[0].set_title(race.world)
        column[1].legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), frameon=False)
    return save_figure(figure, file)
