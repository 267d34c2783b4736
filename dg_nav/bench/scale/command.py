"""`dg-nav bench scale`: the default learner on floors too large for the full table."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from dg_nav.bench.jobs import run_alone
from dg_nav.bench.plots import save_figure
from dg_nav.bench.scale import load, movingai, transfer
from dg_nav.learning import MAX_FREE_CELLS

FLOOR_CELLS = (600, 2_400, 20_000)  # A flat, a house and a warehouse.
TRANSFER_SIDES = (50, 100)
NO_GRIDS = "not measured: see --grids"
PLOTTED = {
    "Memory, MB": ("peak_mb", "full_table_mb"),
    "Time to build, s": ("build_s",),
    "Time of a tick, ms": ("longest_tick_ms", "p99_tick_ms", "mean_tick_ms"),
}


def run_scale(
    *, grids: Path | None, trips: int, cells: int, seed: int, out: Path
) -> dict[str, Any]:
    """Everything is one job, on one thread, and is timed in its CPU time."""
    if cells > MAX_FREE_CELLS:
        raise ValueError(f"cells must be at most {MAX_FREE_CELLS:,}, not {cells:,}")
    scenarios = [] if grids is None else movingai.scenarios_in(grids)
    sizes = [size for size in FLOOR_CELLS if size < cells] + [cells]
    sides = [side for side in TRANSFER_SIDES if side**2 <= cells]
    out.mkdir(parents=True, exist_ok=True)
    job = (scenarios, trips, sides, sizes, seed)
    on_grids, transfers, growth = run_alone(_measure, job, "Measuring")
    return {
        "routes": [routes for routes, _ in on_grids] or NO_GRIDS,
        "estimates": [estimates for _, estimates in on_grids] or NO_GRIDS,
        "transfer": transfers,
        "growth": growth,
        "max_free_cells": MAX_FREE_CELLS,
        "plot": _plot(growth, out / "scale.png"),
    }


def _measure(
    scenarios: list[movingai.Scenario], trips: int, sides: list[int], sizes: list[int], seed: int
) -> tuple[list[Any], list[Any], list[Any]]:
    return (
        [movingai.measure(each, trips, seed) for each in scenarios],
        [row for side in sides for row in transfer.measure(side, seed)],
        [load.measure(size, seed) for size in sizes],
    )


def _plot(growth: list[dict[str, Any]], file: Path) -> str:
    figure = Figure(figsize=(11, 3.3), layout="constrained")
    sizes = [row["free_cells"] for row in growth]
    for axes, (title, names) in zip(figure.subplots(1, 3), PLOTTED.items(), strict=True):
        for name in names:
            axes.loglog(sizes, [row[name] for row in growth], "o-", label=name.replace("_", " "))
        axes.set(title=title, xlabel="free cells")
        axes.legend(frameon=False)
    return save_figure(figure, file)
