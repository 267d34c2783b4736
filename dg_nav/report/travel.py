"""Driving times between named places."""

from __future__ import annotations

import csv
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from dg_nav.learning import Learner
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.fingerprint import SQUARE
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.report.site import REACH, Site, cell_for
from dg_nav.spreadsheet import as_cell

CostsTo = Callable[[int, np.ndarray], np.ndarray]  # to one cell, from each of several

_LONGEST_STEP = 3.0  # cells; a corner that is only clipped leaves no move
_TRIED = 16  # driven cells near a place
_MOST_ROUNDS = 30
_SETTLED = 0.002  # share by which a time may still change


def travel_times(site: Site) -> np.ndarray:
    """Seconds at top speed, `[from, to]` in the order of `site.places`; inf if no way is known."""
    poses = list(site.places.values())
    costs = np.full((len(poses),) * 2, np.inf)
    if len(poses) > 1 and (site.floor or len(site.outcomes)):
        cells, costs_to = (_by_table if site.floor else _by_tracks)(site, poses)
        known = np.flatnonzero(cells >= 0)
        for goal in known:
            costs[known, goal] = costs_to(cells[goal], cells[known])
    return costs * site.settings.seconds_per_cost


def _by_table(site: Site, poses: list[Pose]) -> tuple[np.ndarray, CostsTo]:
    """The costs that the robot would start with on this map."""
    knowledge = Knowledge(site.settings, site.occupancy, site.keepout, site.memory.experience)
    cells = (cell_for(knowledge.floor, pose) for pose in poses)
    return np.array([-1 if cell is None else cell for cell in cells]), partial(
        _settled, knowledge.learner
    )


def _by_tracks(site: Site, poses: list[Pose]) -> tuple[np.ndarray, CostsTo]:
    """With no map, only where one move followed another is there surely no wall between."""
    footing = site.footing
    track = footing.patchwork.index[site.outcomes["origin"].argsort(kind="stable")]
    robots = np.sort(site.outcomes["origin"])
    starts, ends = np.unique(np.c_[track[:-1], track[1:]][robots[:-1] == robots[1:]], axis=0).T
    lengths = np.hypot(*(footing.places[starts] - footing.places[ends]).T)
    costs = lengths * (footing.pace[starts] + footing.pace[ends]) / 2
    joined = lengths < _LONGEST_STEP
    tracks = sparse.csr_matrix(
        (costs[joined], (starts[joined], ends[joined])), (len(footing.places),) * 2
    )

    def costs_to(goal: int, cells: np.ndarray) -> np.ndarray:
        return csgraph.dijkstra(tracks, directed=False, indices=goal)[cells]

    return _nearest_in_sight(site, np.array([pose[:2] for pose in poses])), costs_to


def _nearest_in_sight(site: Site, points: np.ndarray) -> np.ndarray:
    """For each point, the nearest driven cell with no wall in between; -1 if none is in reach."""
    reach, walls = REACH + site.raster.cell_size, KDTree((site.memory.walls + 0.5) * SQUARE)
    distances, cells = KDTree(site.centres).query(points, _TRIED, distance_upper_bound=reach)
    lines = np.linspace(points[:, None], site.centres.take(cells, 0, mode="clip"), 20)
    in_sight = np.isfinite(distances) & (walls.query(lines)[0].min(axis=0) > 0.6 * SQUARE)
    return np.where(in_sight.any(axis=1), cells[range(len(points)), in_sight.argmax(axis=1)], -1)


def _settled(learner: Learner, goal: int, cells: np.ndarray) -> np.ndarray:
    """Each question buys the goal's column a little more work."""
    costs = learner.costs_to(goal)[cells]
    for _ in range(_MOST_ROUNDS):
        before, costs = costs, learner.costs_to(goal)[cells]
        if np.allclose(before, costs, rtol=_SETTLED):
            break
    return costs


def save_times(names: list[str], seconds: np.ndarray, file: Path) -> None:
    """A row for each trip. The byte order mark tells spreadsheets that it is UTF-8."""
    cells = [as_cell(name) for name in names]
    with file.open("w", encoding="utf-8-sig", newline="") as stream:
        table = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(["from", "to", "seconds"])
        for start, row in enumerate(seconds.round(1).tolist()):
            table.writerows(
                [cells[start], cells[end], time if math.isfinite(time) else ""]
                for end, time in enumerate(row)
                if end != start
            )
