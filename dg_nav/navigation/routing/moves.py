"""Turns the robot's trajectory into the moves that a learner learns from."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dg_nav.learning import Grid
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.floor import Floor

_TOO_SHORT = 0.35  # cells: clipping a corner says nothing of the floor
_ASTRAY = math.cos(math.radians(25))


class Move(NamedTuple):
    cell: int
    action: int
    landing: int
    cost: float


class MoveTracker:
    """Compares what the wheels were asked to do with what odometry saw.

    Only distance asked for is counted, so waiting, braking for someone and turning on the spot
    cost the floor nothing, and a correction of the localization is no part of any move.
    """

    def __init__(self) -> None:
        self.begin(None)

    def begin(self, cell: int | None, action: int | None = None) -> None:
        """Start a move, dropping any that was under way. A cell of None starts no other."""
        self.cell, self._action = cell, action
        self._asked = self._travelled = 0j

    def extend(self, before: Pose, after: Pose, asked: float) -> None:
        """Add a stretch of the trajectory, over which the wheels were asked for `asked` metres."""
        self._asked += asked * complex(math.cos(after.yaw), math.sin(after.yaw))
        self._travelled += complex(after.x - before.x, after.y - before.y)

    def cross(
        self, floor: Floor, before: Pose, after: Pose, cell: int | None, asked: float
    ) -> Move | None:
        """A smooth move is the robot's way across one cell, and ends when it has clearly left."""
        if floor.owner[floor.raster.pixel(after.x, after.y)] == self.cell:
            self.extend(before, after, asked)
        return None if cell is None or cell == self.cell else self.end(floor, cell)

    def end(self, floor: Floor, landing: int) -> Move | None:
        """The move that ends in `landing`, if it says anything. The next starts there."""
        cell, action, grid = self.cell, self._action, floor.grid
        asked, travelled = (way / floor.raster.cell_size for way in (self._asked, self._travelled))
        self.begin(landing)
        if cell is not None and action is None:
            action = nearest_move(grid, cell, asked)
        if cell is None or action is None:
            return None
        length = float(grid.lengths[action])
        if landing != cell and asked and went_as_asked(asked, travelled):
            # At any angle but the move's own, the robot clips cells that it did not slip into.
            landing = int(grid.targets[cell, action])
            return Move(cell, action, landing, length * max(abs(asked) / abs(travelled), 0.8))
        return Move(cell, action, landing, max(abs(asked), length))


def nearest_move(grid: Grid, cell: int, asked: complex) -> int | None:
    """The cell's move that is nearest to the direction driven, if any is near."""
    if abs(asked) < _TOO_SHORT:
        return None
    directions = np.array(grid.offsets) / grid.lengths[:, None]
    alignment = directions @ (asked.real, asked.imag) / abs(asked) * grid.passable[cell]
    return int(alignment.argmax()) if alignment.max() > 0.7 else None


def went_as_asked(asked: complex, travelled: complex) -> bool:
    """Whether the robot went the way that it was driven, however slowly, and was not carried."""
    along = (travelled * asked.conjugate()).real / abs(asked)
    return along >= _ASTRAY * abs(travelled) and _TOO_SHORT / 2 < along < 1.25 * abs(asked) + 0.15
