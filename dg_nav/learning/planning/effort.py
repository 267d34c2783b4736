"""What background work on a large floor is charged, in backups.

A backup of one cell for every goal has no meaning without the full table. So each job is charged
by its size instead, at rates that make a backup about ten microseconds of a desktop core.
"""

from __future__ import annotations

from dg_nav.learning.model import Model

REFRESH_EFFORT = 150  # For one chunk of the model.


def search_effort(cells: int) -> int:
    """For a Dijkstra search that reaches so many cells."""
    return 15 + cells // 90


def sweep_effort(model: Model) -> int:
    """For one backup of every cell, towards one goal."""
    return 4 + model.neighbours.size // 3_500
