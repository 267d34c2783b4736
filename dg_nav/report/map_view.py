"""`dg-nav map`: a map as the robot would use it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from dg_nav.navigation.mapping.cells import NOBODY
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.profiles import profile_settings
from dg_nav.user_file import naming

_KEY = {
    "wall or unknown": "#37474f",
    "too tight": "#b0bec5",
    "cut off": "#ffb74d",
    "drivable": "#e3f2fd",
}


def show_map(file: Path, robot: str, cell_size: float | None, out: Path) -> dict[str, Any]:
    settings = profile_settings(robot, cell_size=cell_size)
    occupancy = load_map(file)
    with naming(file):
        floor = Floor(settings, occupancy)
    sizes = np.bincount(floor.region[floor.grid.free])
    out.mkdir(parents=True, exist_ok=True)
    picture = out / f"{file.stem}_grid.png"
    _draw(floor, floor.region == sizes.argmax(), picture)
    return {
        "free_cells": int(sizes.sum()),
        "connected_cells": int(sizes.max()),
        "regions": int(np.count_nonzero(sizes)),
        "width": floor.grid.width,
        "height": floor.grid.height,
        "cell_size": settings.cell_size,
        "picture": picture,
    }


def _draw(floor: Floor, connected: np.ndarray, picture: Path) -> None:
    raster = floor.raster
    kinds = np.where(floor.owner == NOBODY, floor.clearance > 0, 2 + connected[floor.owner])
    xs, ys = (
        start + raster.cell_size * np.arange(cells + 1)
        for start, cells in zip(raster.corner, (raster.width, raster.height), strict=True)
    )
    aspect = np.clip(raster.height / raster.width, 0.3, 1.5)
    figure = Figure(figsize=(12, 11 * aspect + 1), layout="constrained")
    axes = figure.subplots()
    colours, extent = ListedColormap(list(_KEY.values())), (xs[0], xs[-1], ys[0], ys[-1])
    axes.imshow(kinds, colours, vmin=0, vmax=3, origin="lower", extent=extent, interpolation="none")
    axes.vlines(xs, ys[0], ys[-1], "#37474f", linewidth=0.2, alpha=0.5)
    axes.hlines(ys, xs[0], xs[-1], "#37474f", linewidth=0.2, alpha=0.5)
    axes.set(
        xlabel="metres", title=f"Where the robot's centre can go, in {raster.cell_size:g} m cells"
    )
    key = [Patch(color=colour, label=label) for label, colour in _KEY.items()]
    axes.legend(handles=key, loc="upper right")
    figure.savefig(picture, dpi=110)
