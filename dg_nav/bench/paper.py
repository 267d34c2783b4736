"""`dg-nav bench paper`: the experiments of Kaelbling's section 5, beside the published figures."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dg_nav.bench.jobs import run_jobs
from dg_nav.bench.plots import Panel, save_panels
from dg_nav.bench.scoring import optimum, run
from dg_nav.bench.summary import mean_and_sd
from dg_nav.learning import make_learner
from dg_nav.sim.grid_world import GridWorld
from dg_nav.sim.world import World, load_world

STRETCH = 100  # moves for each point of a curve, as in the paper
PUBLISHED_OPTIMUM = 0.09  # goals per move


class Experiment(NamedTuple):
    name: str
    goal: int | None  # None: the goal moves on arrival
    moves: int
    published: dict[str, float | None]  # for each learner, in the unit of `figure`

    def figure(self, goals_per_move: float) -> float:
        """The paper counts goals in a run for one goal, and goals per move for moving goals."""
        return goals_per_move if self.goal is None else goals_per_move * self.moves

    def best_rate(self, world: World) -> float:
        """The optimal goals per move."""
        best = optimum(world)
        if self.goal is None:
            return 1 / best.mean_trip
        return float(1 / np.delete(best.costs[:, self.goal], self.goal).mean())


# The paper does not say where its one goal is, and the winner depends on it.
_ONE_GOAL = {"q": 324.85, "dg": 378.9, "default": None}
_MOVING = {"q": 0.00536, "dg": 0.00619, "default": None, "dg-all-goals": 0.0427}
FIGURES = {
    "figure_1": [
        Experiment("corner goal", 0, 10_000, _ONE_GOAL),
        Experiment("centre goal", 55, 10_000, _ONE_GOAL),
    ],
    "figure_2": [Experiment("moving goals", None, 20_000, {**_MOVING, "dg-relaxation": None})],
}


def goal_rates(experiment: Experiment, learner: str, seed: int) -> np.ndarray:
    """Goals per move in each stretch of one run."""
    floor = GridWorld(load_world("paper"), seed, fixed_goal=experiment.goal)
    trace = run(make_learner(learner, floor.grid, seed), floor, experiment.moves)
    return trace.arrived.reshape(-1, STRETCH).mean(axis=1)


def run_paper(*, seeds: int, seed: int, out: Path) -> dict[str, Any]:
    out.mkdir(parents=True, exist_ok=True)
    world = load_world("paper")
    rows: list[dict[str, Any]] = []
    plots = {}
    for figure, experiments in FIGURES.items():
        panels = []
        for experiment in experiments:
            curves = _curves(experiment, range(seed, seed + seeds))
            best = experiment.best_rate(world)
            rows += _rows(experiment, curves, best)
            panels.append(
                Panel(experiment.name, "moves", "goals per move", experiment.moves, curves, best)
            )
        plots[figure] = save_panels(panels, out / f"paper-{figure.replace('_', '-')}.png")
    return {"results": rows, **plots}


def _curves(experiment: Experiment, seeds: range) -> dict[str, np.ndarray]:
    jobs = [(experiment, learner, seed) for learner in experiment.published for seed in seeds]
    rates = np.array(run_jobs(goal_rates, jobs, experiment.name.capitalize()))
    return dict(zip(experiment.published, np.split(rates, len(experiment.published)), strict=True))


def _rows(
    experiment: Experiment, curves: dict[str, np.ndarray], best: float
) -> list[dict[str, Any]]:
    measured: list[dict[str, Any]] = [
        {
            "learner": learner,
            "published": experiment.published[learner],
            **mean_and_sd("here", [experiment.figure(rate) for rate in rates.mean(axis=1)]),
            "share": float(rates.mean() / best),
        }
        for learner, rates in curves.items()
    ]
    exact = {
        "learner": "optimum",
        "published": experiment.figure(PUBLISHED_OPTIMUM),
        "here": experiment.figure(best),
        "share": 1.0,
    }
    return [{"experiment": experiment.name, **row} for row in [*measured, exact]]
