"""From pixels to cells: where the robot fits in each, and which moves join them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

NOBODY = -1
_ROOM_ENOUGH = 0.1  # metres to spare, past which an anchor prefers the centre of its cell
_WITHIN_A_CELL = np.zeros((3, 3, 3), bool)
_WITHIN_A_CELL[1] = ndimage.generate_binary_structure(2, 1)


class Cells(NamedTuple):
    """A rectangle of cells, numbered row by row."""

    owner: np.ndarray  # [row, column]: the cell that a pixel belongs to; NOBODY if too tight
    anchors: np.ndarray  # [y, x, 2]: row and column of each cell's roomiest pixel
    passable: np.ndarray  # [y, x, move]


def survey(clearance: np.ndarray, span: int, fit: float, offsets: np.ndarray) -> Cells:
    """Cut pixels into cells `span` pixels wide, for a robot that needs a clearance of `fit`.

    A cell is the connected floor round its anchor, and a move is passable where two cells' floors
    touch. So a door stays open and a thin wall stays shut wherever the grid lines fall.
    """
    height, width = clearance.shape[0] // span, clearance.shape[1] // span
    blocks = clearance.reshape(height, span, width, span).swapaxes(1, 2).reshape(-1, span, span)
    off_centre = np.hypot(*(np.indices((span, span)) - span // 2)).astype(np.float32)
    roominess = np.where(blocks >= fit, blocks.clip(max=fit + _ROOM_ENOUGH) - 1e-3 * off_centre, -1)
    row, column = np.divmod(roominess.reshape(len(blocks), -1).argmax(axis=1), span)

    cell = np.arange(len(blocks), dtype=np.int32)
    pieces, _ = ndimage.label(blocks >= fit, _WITHIN_A_CELL)
    anchored = (pieces > 0) & (pieces == pieces[cell, row, column][:, None, None])
    owner = np.where(anchored, cell[:, None, None], np.int32(NOBODY))
    owner = owner.reshape(height, width, span, span).swapaxes(1, 2).reshape(clearance.shape)
    _adopt_cut_off_pixels(owner, clearance >= fit, span)

    anchors = np.c_[cell // width * span + row, cell % width * span + column]
    passable = _passable(owner, height, width, offsets)
    return Cells(owner, anchors.reshape(height, width, 2), passable)


def _adopt_cut_off_pixels(owner: np.ndarray, fits: np.ndarray, span: int) -> None:
    """Floor that a wall cuts off from its own cell's anchor joins a cell that it touches."""
    rows, columns = np.nonzero(fits & (owner == NOBODY))
    last_row, last_column = owner.shape[0] - 1, owner.shape[1] - 1
    for _ in range(2 * span):
        if not rows.size:
            return
        neighbours = (
            owner[np.maximum(rows - 1, 0), columns],
            owner[np.minimum(rows + 1, last_row), columns],
            owner[rows, np.maximum(columns - 1, 0)],
            owner[rows, np.minimum(columns + 1, last_column)],
        )
        owner[rows, columns] = adopter = np.max(neighbours, axis=0)
        rows, columns = rows[adopter == NOBODY], columns[adopter == NOBODY]


def _passable(owner: np.ndarray, height: int, width: int, offsets: np.ndarray) -> np.ndarray:
    touches = np.zeros((height, width, 3, 3), bool)  # [y, x, dy, dx]; an offset of -1 is index -1
    for one, other in ((owner[:, :-1], owner[:, 1:]), (owner[:-1], owner[1:])):
        border = (one != other) & (one != NOBODY) & (other != NOBODY)
        y, x = np.divmod(one[border], width)
        dy, dx = np.divmod(other[border], width) - np.array([y, x])
        near = (abs(dx) <= 1) & (abs(dy) <= 1)
        y, x, dy, dx = y[near], x[near], dy[near], dx[near]
        touches[y, x, dy, dx] = touches[y + dy, x + dx, -dy, -dx] = True

    passable = np.empty((height, width, len(offsets)), bool)
    for move, (dx, dy) in enumerate(offsets):
        passable[..., move] = touches[..., dy, dx]
        if dx and dy:  # a diagonal needs both ways round
            across_first = touches[..., 0, dx] & np.roll(touches[..., dy, 0], -dx, axis=1)
            along_first = touches[..., dy, 0] & np.roll(touches[..., 0, dx], -dy, axis=0)
            passable[..., move] |= across_first & along_first
    return passable
