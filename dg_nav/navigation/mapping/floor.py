"""The floor as it is now: the map, plus whatever stands on it, as pixels and as cells."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from dg_nav.learning import MAX_FREE_CELLS, Grid
from dg_nav.navigation.mapping import clearance as distances
from dg_nav.navigation.mapping.cells import NOBODY, survey
from dg_nav.navigation.mapping.limits import check_size
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.mapping.raster import Raster
from dg_nav.navigation.mapping.wall_index import WallIndex
from dg_nav.navigation.settings import Settings

MARGIN = 0.03  # the least gap that a path leaves between the body and anything else, in metres
ELBOW_ROOM = 0.2  # the gap that it leaves where it can


def _inside(parts: tuple[slice, ...], wholes: tuple[slice, ...]) -> tuple[slice, ...]:
    """Where one window lies in another that holds it."""
    return tuple(
        slice(part.start - whole.start, part.stop - whole.start)
        for part, whole in zip(parts, wholes, strict=True)
    )


class Floor:
    """Where the robot's centre may be. `grid` holds what is fixed; `passable` follows obstacles."""

    def __init__(
        self,
        settings: Settings,
        occupancy: OccupancyMap | None = None,
        keepout: OccupancyMap | None = None,
    ) -> None:
        self.occupancy = occupancy
        self.fit = settings.robot_radius + MARGIN
        self.roomy = settings.robot_radius + ELBOW_ROOM
        if occupancy is None:
            lower, upper = np.reshape(settings.bounds, (2, 2))
            area = np.prod(upper - lower)
        else:
            lower, upper = distances.free_extent(occupancy)
            area = np.count_nonzero(distances.free_pixels(occupancy)) * occupancy.resolution**2
        # Walls' margins and masks take cells away, so only a plain excess is refused this early.
        cells_at_most = area / settings.cell_size**2
        is_plain = keepout is None and cells_at_most > 2 * MAX_FREE_CELLS
        check_size(lower, upper, settings.cell_size, cells_at_most if is_plain else 0)
        self.raster = raster = Raster.covering(lower, upper, settings.cell_size)
        if occupancy is None:
            fixed = distances.clearance_within(raster, settings.bounds, self.roomy)
        else:
            fixed = distances.clearance_from_map(raster, occupancy, self.roomy)
        if keepout is not None:
            fixed = np.minimum(fixed, distances.clearance_from_mask(raster, keepout, self.roomy))
        self.fixed_clearance = fixed
        self.clearance = fixed.copy()

        moves = 4 if settings.motion == "step" else 8
        self._offsets = np.array(Grid(1, 1, moves).offsets)
        self.owner, anchors, passable = survey(fixed, raster.span, self.fit, self._offsets)
        self._anchors = raster.centres(anchors[..., 0], anchors[..., 1])
        blocked = self.owner[anchors[..., 0], anchors[..., 1]] == NOBODY
        if blocked.all():
            raise ValueError(
                f"a robot of radius {settings.robot_radius} m fits nowhere on the floor"
            )
        check_size(lower, upper, settings.cell_size, int(np.count_nonzero(~blocked)))
        self.grid = Grid(raster.width, raster.height, moves, blocked, passable)
        #: [cell, move]. A change makes a new array, so an old one can be kept for comparison.
        self.passable = self.grid.passable
        #: [rank, move]: `grid.targets`, among the free cells.
        self.neighbours = self.grid.rank[self.grid.targets[self.grid.cells]].astype(np.int32)
        cells, actions = np.nonzero(self.grid.passable)
        joins = coo_matrix(
            (np.ones(len(cells), bool), (cells, self.grid.targets[cells, actions])),
            shape=(self.grid.size,) * 2,
        )
        self.region = connected_components(joins, directed=False)[1]  # [cell], obstacles apart
        self.revision = 0  # rises whenever `passable` changes
        self.edits = 0  # rises whenever `clearance` may have

    @cached_property
    def wall_index(self) -> WallIndex | None:
        """The map's surfaces, for scan matching. None without a map."""
        return None if self.occupancy is None else WallIndex(self.occupancy)

    @property
    def anchors(self) -> np.ndarray:
        """[cell, 2]: the point that stands for each cell. On open floor it is the centre."""
        return self._anchors.reshape(-1, 2)

    def clearance_at(self, x: float, y: float) -> float:
        return float(self.clearance[self.raster.pixel(x, y)])

    def least_clearance(self, x: float, y: float, reach: float) -> float:
        """The least clearance of any point within `reach`."""
        row, column = self.raster.pixel(x, y)
        side = math.ceil(reach / self.raster.resolution)
        rows, columns = (slice(max(at - side, 0), at + side + 1) for at in (row, column))
        return float(self.clearance[rows, columns].min())

    def cell_at(self, x: float, y: float, previous: int | None = None) -> int | None:
        """The cell under a point, or the nearest where the point is too tight a spot.

        The previous cell holds for one pixel past its border, so that noise causes no flicker.
        Beside a wall a cell may be no wider than that, so standing on its anchor counts too.
        """
        row, column = self.raster.pixel(x, y)
        if self.fixed_clearance[row, column] <= 0:
            return None
        cell = self.owner.item(row, column)
        if cell != NOBODY and (cell == previous or math.dist(self.anchors[cell], (x, y)) < 0.03):
            return cell
        around = self.owner[row - 1 : row + 2, column - 1 : column + 2]
        if previous in around.ravel().tolist():
            return previous
        spot = self.nearest_spot(x, y, self.roomy)
        cell = NOBODY if spot is None else self.owner.item(self.raster.pixel(*spot))
        return None if cell == NOBODY else cell

    def nearest_spot(self, x: float, y: float, reach: float) -> np.ndarray | None:
        """The nearest point within `reach` where the robot fits, which may be the point itself."""
        return self._nearest_fit(self.clearance, x, y, reach)

    def _nearest_fit(
        self, clearance: np.ndarray, x: float, y: float, reach: float
    ) -> np.ndarray | None:
        point = np.array([x, y])
        if clearance[self.raster.pixel(x, y)] >= self.fit:
            return point
        window = self.raster.window(point[None], reach)
        rows, columns = np.nonzero(clearance[window] >= self.fit)
        spots = self.raster.centres(rows + window[0].start, columns + window[1].start)
        distance = np.hypot(*(spots - point).T)
        return spots[distance.argmin()] if (distance <= reach).any() else None

    def fault_of(self, x: float, y: float, reach: float) -> str | None:
        """Why the robot can never stand within `reach` of a point, whatever obstacles do."""
        raster, point = self.raster, np.array([x, y])
        outside = (point < raster.corner).any() or (point > raster.far_corner).any()
        if outside or self.fixed_clearance[raster.pixel(x, y)] <= 0:
            if self.occupancy is None:
                return "is outside the grid (parameter bounds), or in a keep-out zone"
            if outside:
                return "is outside the grid"
            return "is unreachable: it is in a wall, unknown space or a keep-out zone"
        if self._nearest_fit(self.fixed_clearance, x, y, reach) is None:
            return "is unreachable: it is too close to a wall for the robot to fit"
        return None

    def place_obstacles(self, points: np.ndarray, changed: np.ndarray) -> None:
        """Make `points` all the obstacles that there are. Only the floor near `changed` differs."""
        self.edits += 1
        near = self.raster.window(changed, self.roomy)
        context = self.raster.window(changed, 2 * self.roomy)
        inner = _inside(near, context)
        distance = distances.distance_to_points(self.raster, context, points)[inner]
        fitted = self.clearance[near] >= self.fit
        self.clearance[near] = np.minimum(self.fixed_clearance[near], distance)
        if (fitted != (self.clearance[near] >= self.fit)).any():
            self._resurvey(near)

    def _resurvey(self, window: tuple[slice, slice]) -> None:
        """Cut the cells round a window afresh, leaving the survey's rim, which lacks context."""
        raster, span = self.raster, self.raster.span

        def widened(cells: int) -> tuple[slice, ...]:
            return tuple(
                slice(max(side.start // span - cells, 0), min(-(-side.stop // span) + cells, end))
                for side, end in zip(window, (raster.height, raster.width), strict=True)
            )

        def pixels_of(cells: tuple[slice, ...]) -> tuple[slice, ...]:
            return tuple(slice(side.start * span, side.stop * span) for side in cells)

        (rows, columns), kept = widened(4), widened(2)
        inner = _inside(kept, (rows, columns))
        cells = survey(self.clearance[pixels_of((rows, columns))], span, self.fit, self._offsets)
        owner = cells.owner[pixels_of(inner)]
        y, x = np.divmod(owner, columns.stop - columns.start)
        renumbered = (y + rows.start) * raster.width + x + columns.start
        self.owner[pixels_of(kept)] = np.where(owner == NOBODY, NOBODY, renumbered)
        anchors = cells.anchors[inner] + (rows.start * span, columns.start * span)
        self._anchors[kept] = raster.centres(anchors[..., 0], anchors[..., 1])
        shape = raster.height, raster.width, -1
        passable = cells.passable[inner] & self.grid.passable.reshape(shape)[kept]
        if (self.passable.reshape(shape)[kept] != passable).any():
            self.passable = self.passable.copy()
            self.passable.reshape(shape)[kept] = passable
            self.revision += 1
