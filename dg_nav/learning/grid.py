"""The cells that a robot can be in, and the moves between them."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

# Anticlockwise from east: the straight moves, then the diagonals.
OFFSETS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
MAX_CELLS = 25_000_000


class Grid:
    """A rectangle of cells, numbered `y * width + x`, with 4 or 8 moves from each.

    `blocked[y, x]` gives the walls, if they are known. `passable[y, x, move]` says which moves are
    possible, for thin walls and narrow doors; without it, a diagonal needs both side cells free.
    No move ever enters a blocked cell or leaves the grid.

    Attributes:
        offsets: `(dx, dy)` of each move. The first four are the straight ones.
        lengths: `[move]`, in cells.
        free: `[cell]`, not blocked.
        cells: the free cells, in order. Tables have a row for each.
        rank: `[cell]`, its place in `cells`, or -1.
        possible: `[cell, move]`, the move joins two free cells.
        passable: `[cell, move]`, and nothing is known to be in its way.
        targets: `[cell, move]`, where the move should end: the cell itself if it is not passable.
        walls_known: whether `blocked` was given.
    """

    def __init__(
        self,
        width: int,
        height: int,
        moves: int = 4,
        blocked: ArrayLike | None = None,
        passable: ArrayLike | None = None,
    ) -> None:
        for name, extent in (("width", width), ("height", height)):
            if not isinstance(extent, Integral) or extent < 1:
                raise ValueError(f"{name} must be a whole number of 1 or more, not {extent!r}")
        if moves not in (4, 8):
            raise ValueError(f"moves must be 4 or 8, not {moves!r}")
        self.width, self.height, self.moves = int(width), int(height), int(moves)
        self.size = self.width * self.height
        if self.size > MAX_CELLS:
            raise ValueError(f"a {width} x {height} grid is past the limit of {MAX_CELLS:,} cells")

        self.offsets = OFFSETS[: self.moves]
        self.lengths = np.hypot(*np.transpose(self.offsets))
        self.walls_known = blocked is not None
        self.free = np.ones(self.size, bool)
        if blocked is not None:
            self.free = ~as_mask("blocked", blocked, (self.height, self.width)).ravel()
        self.cells = np.flatnonzero(self.free)
        self.rank = np.where(self.free, np.cumsum(self.free) - 1, -1)

        cells = np.arange(self.size)
        neighbours = np.stack([self.shifted(cells, dx, dy) for dx, dy in self.offsets], axis=1)
        self.possible = self.free[:, None] & (neighbours >= 0) & self.free[neighbours]
        self.passable = self.possible.copy()
        if passable is not None:
            shape = (self.height, self.width, self.moves)
            self.passable &= as_mask("passable", passable, shape).reshape(self.size, self.moves)
        elif self.moves == 8:
            straight = self.passable[:, :4]
            self.passable[:, 4:] &= straight & np.roll(straight, -1, axis=1)
        self.targets = np.where(self.passable, neighbours, cells[:, None])

    def shifted(self, cells: np.ndarray, dx: np.ndarray | int, dy: np.ndarray | int) -> np.ndarray:
        """The cells at an offset from the given ones, or -1 where that is off the grid."""
        y, x = np.divmod(cells, self.width)
        x, y = x + dx, y + dy
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        return np.where(inside, y * self.width + x, -1)

    def distances_to(self, goal: int, passable: np.ndarray) -> np.ndarray:
        """The length of the shortest way from every cell, by the given `[cell, move]` moves."""
        cells, moves = np.nonzero(passable)
        ends = self.shifted(cells, *np.transpose(self.offsets)[:, moves])
        backwards = sparse.csr_matrix((self.lengths[moves], (ends, cells)), (self.size,) * 2)
        return csgraph.dijkstra(backwards, indices=goal)

    def check_cell(self, name: str, cell: int) -> None:
        """Refuse anything but the number of a cell of this grid."""
        if not (isinstance(cell, (int, np.integer)) and 0 <= cell < self.size):
            raise ValueError(f"{name} must be a cell from 0 to {self.size - 1}, not {cell!r}")


def as_mask(name: str, values: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """`values` as booleans, refused by name unless they have the given shape."""
    mask = np.asarray(values, dtype=bool)
    if mask.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {mask.shape}")
    return mask
