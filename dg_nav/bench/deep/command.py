"""`dg-nav bench deep`: the default learner beside neural networks, in moves and in seconds."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from dg_nav.bench.deep.curves import Race, Run, save_plot
from dg_nav.bench.jobs import require_extra, run_jobs
from dg_nav.bench.summary import mean_and_sd

NO_BATTERY, BATTERY = "no battery", "battery"
OURS, Q, DFP, RIVAL = "default", "neural Q", "DFP", "DQN + HER"
CHARGE_REWARDS = (0.0, 0.5)


def run_deep(*, seeds: int, seed: int, out: Path) -> dict[str, Any]:
    require_extra("deep", "torch", "gymnasium", "safetensors", "stable_baselines3")
    from dg_nav.bench.deep import drone, grids

    out.mkdir(parents=True, exist_ok=True)
    # The longest first, so that the cores finish together.
    entries: dict[tuple[str, str | float], tuple[Any, ...]] = {
        (BATTERY, DFP): (drone.train_network, drone.FuturePredictor),
        ("office", RIVAL): (grids.train_rival, "office"),
        ("paper", RIVAL): (grids.train_rival, "paper"),
        (NO_BATTERY, Q): (drone.train_network, drone.QAgent),
        **{(world, OURS): (grids.train_default, world) for world in grids.RIVALS},
        (BATTERY, OURS): (drone.train_default, True),
        (NO_BATTERY, OURS): (drone.train_default, False),
        **{("camping", reward): (drone.camping, reward) for reward in CHARGE_REWARDS},
    }
    jobs = [(*entry, each) for entry in entries.values() for each in range(seed, seed + seeds)]
    results = iter(run_jobs(_on_one_thread, jobs, "Training"))
    runs = {key: [next(results) for _ in range(seeds)] for key in entries}

    def race(world: str, rival: str, unit: str, reference: float) -> Race:
        return Race(world, unit, reference, {name: runs[world, name] for name in (OURS, rival)})

    drones = [
        race(NO_BATTERY, Q, "deliveries", drone.reference_deliveries(battery=False)),
        race(BATTERY, DFP, "deliveries", drone.reference_deliveries(battery=True)),
    ]
    on_grids = [race(world, RIVAL, "share", 1.0) for world in grids.RIVALS]
    return {
        "drone": [row for each in drones for row in each.rows()],
        "grids": [row for each in on_grids for row in each.rows()],
        "camping": [_camping_row(reward, runs["camping", reward]) for reward in CHARGE_REWARDS],
        **mean_and_sd("q_deliveries", _finals(runs[NO_BATTERY, Q])),
        **mean_and_sd("dfp_deliveries", _finals(runs[BATTERY, DFP])),
        "dfp_full_length": float(np.mean([run.full_length for run in runs[BATTERY, DFP]])),
        "default_full_length": float(np.mean([run.full_length for run in runs[BATTERY, OURS]])),
        "reference_no_battery": drones[0].reference,
        "reference_battery": drones[1].reference,
        "plot": save_plot(drones + on_grids, out / "deep.png"),
    }


def _on_one_thread(work: Callable[..., Any], *arguments: Any) -> Any:
    """So that neither the result nor the seconds depend on the number of cores."""
    import torch

    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # The first one imports much, which is not training.
    return work(*arguments)


def _finals(runs: list[Run]) -> list[float]:
    return [run.points[-1].result for run in runs]


def _camping_row(reward: float, runs: list[dict[str, float]]) -> dict[str, float]:
    row = {"charge_reward": reward}
    for name in runs[0]:
        row |= mean_and_sd(name, [run[name] for run in runs])
    return row
