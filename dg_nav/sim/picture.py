"""A picture of a run: where the robot drove, and what it learned."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.sim.world import TILES, World

_TILE_COLOURS = ListedColormap(["white", "#37474f", "#ffe0b2", "#d1ecfa", "#d7ccc8"])
_FORCED, _FREE = "#e65100", "#1565c0"


def draw_run(world: World, trips: list[list[Pose]], knowledge: Knowledge, file: Path) -> None:
    aspect = min(max(world.height / world.width, 0.3), 1.2)
    figure = Figure(figsize=(11, 4.7 * aspect + 1.1), layout="constrained")
    routes, costs = figure.subplots(1, 2, sharex=True, sharey=True)
    _draw_routes(routes, world, [trip for trip in trips if trip])
    _draw_costs(costs, world, knowledge)
    for axes in (routes, costs):
        axes.plot(*world.dock[:2], "s", color="#2e7d32", markeredgecolor="white", markersize=11)
        axes.set(xlim=world.bounds[::2], ylim=world.bounds[1::2], xlabel="metres")
    figure.savefig(file, dpi=100)


def _draw_routes(axes: Axes, world: World, trips: list[list[Pose]]) -> None:
    tiles = np.vectorize(TILES.index)(world.tiles)
    extent = (0, world.bounds[2], 0, world.bounds[3])
    axes.imshow(tiles, _TILE_COLOURS, vmin=0, vmax=len(TILES) - 1, origin="lower", extent=extent)
    for trip in trips:
        x, y, _ = np.transpose(trip)
        ends = [world.tile_at(pose.x, pose.y)[::-1] for pose in (trip[0], trip[-1])]
        if any(world.cost_at[end] > 1 for end in ends):
            style, colour, label = ":o", _FORCED, "to or from slow floor"
        else:
            style, colour, label = "-o", _FREE, "other trips"
        axes.plot(x, y, style, color=colour, alpha=0.7, markevery=[-1], markersize=4, label=label)
    key = {line.get_label(): line for line in axes.lines}
    axes.legend(handles=list(key.values()), loc="upper right", fontsize="small")
    axes.set_title("Simulated routes (sand is slow floor)")


def _draw_costs(axes: Axes, world: World, knowledge: Knowledge) -> None:
    raster, dock = knowledge.floor.raster, knowledge.floor.cell_at(*world.dock[:2])
    if dock is None:
        return
    for _ in range(1000):
        knowledge.learner.relax()
    seconds = knowledge.learner.costs_to(dock) * knowledge.seconds_per_cost
    x, y = raster.corner
    extent = (x, x + raster.width * raster.cell_size, y, y + raster.height * raster.cell_size)
    axes.set_facecolor(_TILE_COLOURS(1))
    image = axes.imshow(seconds.reshape(raster.height, -1), "YlGnBu", origin="lower", extent=extent)
    axes.figure.colorbar(image, ax=axes, label="seconds", shrink=0.8)
    axes.set_title("Learned time to the dock (green)")
