"""Costs to one goal, worked out over a small part of the floor only."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.model import Model
from dg_nav.learning.planning.column import largest_change
from dg_nav.learning.planning.effort import sweep_effort
from dg_nav.learning.planning.outlook import Outlook

SETTLED = 0.02  # The largest change in a sweep, in costs of one straight move.
MOST_SWEEPS = 40


def local_costs(outlook: Outlook, cells: np.ndarray, sketch: np.ndarray) -> tuple[np.ndarray, int]:
    """Expected costs from those cells, given their shortest paths to the goal; and the effort.

    A move that would leave the cells goes nowhere.
    """
    own = np.arange(len(cells))
    place = np.full(outlook.stencil.count, -1, np.int32)
    place[cells] = own
    neighbours = place[outlook.neighbours[cells]]
    neighbours = np.where(neighbours < 0, own[:, None], neighbours)
    patch = Model(neighbours, outlook.chances[cells], outlook.costs[cells])

    values, goal = sketch.astype(np.float32)[:, None], np.array([sketch.argmin()])
    sweeps, change = 0, np.inf
    while change > SETTLED and sweeps < MOST_SWEEPS:
        before, values = values, patch.backup(values, goal)
        sweeps, change = sweeps + 1, largest_change(before.T, values.T).item()
    return values[:, 0], (2 + sweeps) * sweep_effort(patch)
