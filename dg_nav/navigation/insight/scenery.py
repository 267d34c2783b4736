"""What there is to see of the navigator's knowledge, as plain arrays.

It only reads, and never asks the learner: a question would change which goals that keeps ready.
So it can run beside the control cycle, and watching changes nothing that the robot does.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dg_nav.navigation.insight.footing import Footing
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.routing.route import Route
from dg_nav.navigation.storage.experience import Experience

SAMPLES = 400  # cells that stand for the whole floor, in arrows and dots
MOST_CELLS = 2_000  # of each kind; the nearest to the robot are kept
_NOWHERE = np.empty((0, 2))


class Viewpoint(NamedTuple):
    """The navigator at one tick. The robot and the dock are cells."""

    experience: Experience
    route: Route | None
    robot: int | None
    dock: int | None
    range: float | None  # the cost that the charge still allows


class Scene(NamedTuple):
    """Points are `[n, 2]`, in metres."""

    costs: np.ndarray  # [cell]: to the route's goal, or else to the dock
    arrows: np.ndarray  # [n, 2, 2]: tail and tip of the best move
    slow: np.ndarray
    unreliable: np.ndarray
    in_range: np.ndarray  # from where the robot would still get home
    range_edge: np.ndarray


class Scenery:
    """Of one floor. `survey` is the slow part, and `scene` makes do with the latest."""

    def __init__(self, floor: Floor) -> None:
        self.floor = floor
        self._surveyed: tuple[object, ...] = ()
        self._pace = np.ones(floor.grid.size)
        self._slow = self._unreliable = np.empty(0, int)
        self._from_robot = self._to_dock = np.full(floor.grid.size, np.inf)
        self._homeward = np.full(floor.grid.size, -1)
        self._samples, self._spacing = _spread_evenly(floor)

    def survey(self, view: Viewpoint) -> None:
        floor, experience = self.floor, view.experience.snapshot()
        robot = None if view.range is None else view.robot
        was, self._surveyed = self._surveyed, (experience.packed, floor.revision, view.dock, robot)
        if was == self._surveyed:
            return
        if was[:1] != (experience.packed,):
            footing = Footing(experience.outcomes())
            cells = floor.raster.cells(footing.places)
            here = floor.grid.free[cells]
            self._slow = cells[footing.slow & here]
            self._unreliable = cells[footing.unreliable & here]
            self._pace[:] = 1
            self._pace[cells] = footing.pace
        passable = floor.passable
        self._to_dock, self._homeward = ripple(floor, passable, self._pace, view.dock)
        self._from_robot, _ = ripple(floor, passable, self._pace, robot)

    def scene(self, view: Viewpoint) -> Scene:
        floor, route, samples = self.floor, view.route, self._samples
        costs, ahead = (route.costs, route.next_cells) if route else (self._to_dock, self._homeward)
        in_range = edge = _NOWHERE
        if view.range is not None:
            round_trip = self._from_robot + self._to_dock
            within = round_trip <= view.range
            beyond = ~within & np.isfinite(round_trip)
            cells = np.flatnonzero(within)
            at_edge = cells[beyond[floor.grid.targets[cells, :4]].any(axis=1)]
            in_range, edge = floor.anchors[samples[within[samples]]], self._nearest(at_edge, view)
        return Scene(
            costs.copy(),  # the route goes on changing
            self._arrows(samples, ahead[samples]),
            self._nearest(self._slow, view),
            self._nearest(self._unreliable, view),
            in_range,
            edge,
        )

    def _arrows(self, cells: np.ndarray, ahead: np.ndarray) -> np.ndarray:
        cells, ahead = cells[ahead >= 0], ahead[ahead >= 0]
        way = self._centres(ahead) - self._centres(cells)
        half = 0.35 * self._spacing * way / np.hypot(*way.T)[:, None]
        middles = self.floor.anchors[cells]
        return np.stack([middles - half, middles + half], axis=1)

    def _nearest(self, cells: np.ndarray, view: Viewpoint) -> np.ndarray:
        points = self._centres(cells)
        if len(points) <= MOST_CELLS:
            return points
        distances = np.hypot(*(points - self.floor.anchors[view.robot or 0]).T)
        return points[distances.argpartition(MOST_CELLS)[:MOST_CELLS]]

    def _centres(self, cells: np.ndarray) -> np.ndarray:
        raster = self.floor.raster
        y, x = np.divmod(cells, raster.width)
        return raster.corner + (np.c_[x, y] + 0.5) * raster.cell_size


def ripple(
    floor: Floor, passable: np.ndarray, pace: np.ndarray, source: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The least cost between each cell and the source, and the next cell on the way there.

    SciPy's search is quicker, but holds the interpreter, and so the control cycle, until it ends.
    """
    grid = floor.grid
    costs, ahead = np.full(grid.size, np.inf), np.full(grid.size, -1)
    front = np.array([] if source is None else [source], int)
    costs[front] = 0
    while len(front):
        # The cheapest go first, or slow floor would have the cells behind it done many times over.
        is_due = costs[front] <= costs[front].min() + 4
        due, front = front[is_due], front[~is_due]
        ends = grid.targets[due]
        offers = costs[due, None] + grid.lengths * (pace[due, None] + pace[ends]) / 2
        rows, moves = np.nonzero(passable[due] & (offers < costs[ends] - 1e-6))
        best_last = (-offers[rows, moves]).argsort()
        rows, moves = rows[best_last], moves[best_last]
        reached = ends[rows, moves]
        costs[reached], ahead[reached] = offers[rows, moves], due[rows]
        front = np.union1d(front, reached)
    return costs, ahead


def _spread_evenly(floor: Floor) -> tuple[np.ndarray, float]:
    """The most central free cell of each square of a coarser grid, and that square's side."""
    cells = floor.grid.cells
    y, x = np.divmod(cells, floor.grid.width)
    side = math.ceil(math.sqrt(len(cells) / SAMPLES))
    while True:
        central_first = np.hypot(x % side - side // 2, y % side - side // 2).argsort()
        squares = (y // side * floor.grid.width + x // side)[central_first]
        firsts = np.unique(squares, return_index=True)[1]
        if len(firsts) <= SAMPLES:
            break
        side = math.ceil(1.1 * side)
    chosen, spacing = cells[central_first[np.sort(firsts)]], side * floor.raster.cell_size
    crowded = KDTree(floor.anchors[chosen]).query_pairs(0.55 * spacing, output_type="ndarray")
    return np.delete(chosen, crowded[:, 1]), spacing
