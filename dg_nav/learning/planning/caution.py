"""A cost that a trip should seldom exceed, for timeouts and the battery reserve."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dg_nav.learning.beliefs.floor import Floor
from dg_nav.learning.model import OUT_OF_REACH
from dg_nav.learning.planning.column import Column
from dg_nav.learning.planning.outlook import Outlook

DEVIATIONS = 3.0  # Of the trip's cost, allowed for bad luck.
UNSURE_ROUTE = 3.0  # The factor on a trip that needs a shut way to open.


class Way(NamedTuple):
    """The cells that a trip is likely to cross, the last before its goal included."""

    values: np.ndarray  # [cell, 1]: the expected costs to that goal, from all of the floor
    cells: np.ndarray
    moves: np.ndarray
    is_rough: bool  # the values may lag behind the outlook, or lack sweeps


def cautious_trip(floor: Floor, outlook: Outlook, way: Way) -> float:
    """The expected cost of a trip, widened for what is unknown and for bad luck.

    Both are measured along the way, then scaled up to the whole trip. On floor that is well known
    and where moves go as asked, nothing is added. If the values are rough, what backups along the
    way would still add to them is counted too.
    """
    values, cells, moves, is_rough = way
    if len(cells) == 0:
        return 0.0
    tries, lengths = outlook.tries[cells, moves], floor.stencil.grid.lengths[moves]
    costs = outlook.costs[cells, moves].astype(float)
    doubt = floor.cautious_paces(cells)[np.arange(len(cells)), moves]
    doubt = np.maximum(doubt / floor.paces.expected[cells, moves], 1)

    chances, onward = outlook.chances[cells, moves], values[outlook.neighbours[cells], 0]
    onward = np.where(chances > 0, onward, 0.0).astype(float)
    mean_onward = (onward * chances).sum(axis=1) / chances.sum(axis=1)
    strays = onward - mean_onward[:, None]
    variance = (
        (chances * strays**2).sum(axis=1)  # where the move ends
        + costs**2 * np.maximum(1 - 1 / tries, 0)  # how many tries it takes
        + tries * lengths**2 * floor.paces.variance[cells]  # what each try costs
    )
    scale = float(values[cells[0], 0]) / costs.sum()
    if is_rough:
        scale *= 1 + np.maximum(costs + mean_onward - values[cells, 0], 0).sum() / costs.sum()
    return float(scale * (costs @ doubt) + DEVIATIONS * math.sqrt(scale * variance.sum()))


def shortest_way(column: Column, cell: int) -> Way | None:
    """The way that the column's sketch took; None if it found none, or if that has shut since."""
    outlook, following, chain = column.outlook, column.following.data, [cell]
    while (cell := following[cell]) >= 0:
        chain.append(cell)
    cells, ends = np.array(chain[:-1], int), np.array(chain[1:], int)
    moves = (outlook.neighbours[cells, : outlook.stencil.rest] == ends[:, None]).argmax(axis=1)
    if chain[-1] != column.goal or not outlook.opens[cells, moves].all():
        return None
    strays = column.values[outlook.neighbours[cells], 0] * outlook.chances[cells, moves]
    if max(strays.max(initial=0), column.values.item(chain[0])) > OUT_OF_REACH:
        return None
    return Way(column.values, cells, moves, is_rough=True)


def greedy_way(outlook: Outlook, values: np.ndarray, cell: int) -> Way:
    """The best moves, each time following the outcome that does most of the progress."""
    cells, moves = [], []
    while values[cell, 0] > 0:
        move = outlook.move_values(values, slice(cell, cell + 1)).argmin()
        ends = outlook.neighbours[cell]
        progress = outlook.chances[cell, move] * (values[cell, 0] - values[ends, 0])
        cells.append(cell)
        moves.append(move)
        slot = progress.argmax()
        if progress[slot] <= 0:  # The column has not settled here.
            break
        cell = ends[slot]
    return Way(values, np.array(cells, int), np.array(moves, int), is_rough=False)
