"""The few cells around each cell in which a move can end.

A move is taken to be two steps: a *heading*, which is normally the move asked for, then a *push*.
Either can be any of the grid's moves or no step at all, and a step into a wall goes nowhere. A
*pattern* gives the chance of each `[heading, push]`. That covers slip, drift, veering and stalling.
"""

from __future__ import annotations

import numpy as np

from dg_nav.learning.grid import Grid


class Stencil:
    """Free cells, by their rank, with *slots* for the cells within two steps of each.

    Attributes:
        count: the number of free cells. As a cell, it stands for a wall or the outside.
        steps: `[step]` offsets, the moves and then `rest`.
        offsets: `[slot]` offsets. The first slots are the steps, so slot `rest` is the cell itself.
        slot_after: `[heading, push]`, the slot reached if neither is stopped.
        opposite: `[slot]`, the slot that looks back.
        around: `[cell, slot]` cells.
        landings: the same, with the cell itself in place of a wall.
        adjacent: `[cell, 8]`, the cells that touch each one.
        needs: `[step, 3]`, the slots that must be open for it: its end, and any corners it cuts.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.count, self.rest = len(grid.cells), grid.moves
        steps = [*grid.offsets, (0, 0)]
        sums = [(x + dx, y + dy) for x, y in steps for dx, dy in steps]
        offsets = list(dict.fromkeys(steps + sums))
        self.steps, self.offsets = np.array(steps), np.array(offsets)
        self.slot_after = np.reshape([offsets.index(end) for end in sums], (len(steps), -1))
        self.opposite = np.array([offsets.index((-x, -y)) for x, y in offsets])

        self.around = np.empty((self.count, len(offsets)), np.int32)
        for slot, offset in enumerate(offsets):
            cells = grid.shifted(grid.cells, *offset)
            self.around[:, slot] = np.where(
                (cells >= 0) & grid.free[cells], grid.rank[cells], self.count
            )
        own = np.arange(self.count, dtype=np.int32)[:, None]
        self.landings = np.where(self.around < self.count, self.around, own)
        self.adjacent = self.around[:, np.abs(self.offsets).max(axis=1) == 1]

        self.needs = np.full((len(steps), 3), self.rest)
        self.needs[:, 0] = np.arange(len(steps))
        if grid.moves == 8 and not grid.walls_known:
            self.needs[4:8, 1:] = [(0, 1), (1, 2), (2, 3), (3, 0)]

        slots = np.eye(len(offsets), dtype=np.float32)
        self._after_both = slots[self.slot_after]
        self._after_one = slots[: len(steps)]
        box = np.mgrid[-2:3, -2:3].transpose(1, 2, 0)[:, :, None]
        self._nearest = np.linalg.norm(box - self.offsets, axis=3).argmin(axis=2)

    def slot_of(self, cells: np.ndarray | int, ends: np.ndarray | int) -> np.ndarray:
        """The slots nearest to where moves ended, from and to cells of the grid."""
        (y, x), (end_y, end_x) = divmod(cells, self.grid.width), divmod(ends, self.grid.width)
        dx, dy = end_x - x, end_y - y
        shrink = np.maximum(np.maximum(abs(dx), abs(dy)), 2)
        return self._nearest[(4 * dx // shrink + 5) // 2, (4 * dy // shrink + 5) // 2]

    def spread(self, patterns: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Where moves end, `[cell, move, slot]`, under patterns `[cell, move, heading, push]`.

        `first[cell, move, heading]` and `second[cell, heading, push]` are the chances that each
        step gets through, the second from where that heading leads.
        """
        headed = patterns * first[..., None]
        headed[:, :, self.rest] += np.einsum("cmhp,cmh->cmp", patterns, 1 - first)
        pushed = (headed * second[:, None]).reshape(-1, self.slot_after.size)
        stopped = np.einsum("cmhp,chp->cmh", headed, 1 - second).reshape(-1, len(self.steps))
        ends = pushed @ self._after_both.reshape(-1, len(self.offsets)) + stopped @ self._after_one
        return ends.reshape(*patterns.shape[:2], len(self.offsets))

    def explain(self, slots: np.ndarray | int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The reverse of `spread`: the chance of ending in a slot, for each `[heading, push]`.

        Here `first` is `[case, heading]`, `second` is `[case, heading, push]`, and `slots` is one
        slot or one for each case.
        """
        unpushed = self._after_one.T[slots][..., None]
        ends = unpushed + second * (self._after_both.transpose(2, 0, 1)[slots] - unpushed)
        held = ends[:, self.rest, None]
        return held + first[:, :, None] * (ends - held)
