"""Where walls are likely to be before they are tried: they come in lines and blocks."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.grid import OFFSETS
from dg_nav.learning.stencil import Stencil

PLAIN_ODDS = 0.2  # Of a wall, with nothing known nearby.
LOG_ODDS_RANGE = (-2.0, 3.5)
# What each clue adds to the log odds, from each of the four sides.
WALL_BESIDE, WALL_BEYOND, WALL_LINE = 1.5, 0.4, 1.6
FLOOR_BEYOND, FLOOR_DIAGONAL = -0.3, -0.15


class WallPrior:
    """The odds of a wall in each cell, judged only from the cells around it."""

    def __init__(self, stencil: Stencil) -> None:
        offsets = stencil.offsets.tolist()
        self._around = stencil.around
        self._slots = np.transpose(
            [
                [offsets.index(end) for end in ([x, y], [2 * x, 2 * y], [x - y, y + x])]
                for x, y in OFFSETS[:4]
            ]
        )
        self.odds = np.full(stencil.count + 1, PLAIN_ODDS)

    def revise(self, cells: np.ndarray, closed: np.ndarray, seen_open: np.ndarray) -> np.ndarray:
        """Judge those cells afresh, and return the factor by which the odds of each changed."""
        near = self._around[cells][:, self._slots]
        # A neighbour's own prior is divided out, or guesses would feed on each other.
        evidence = closed[near] / (1 - closed[near]) / self.odds[near]
        wall = np.maximum((evidence - 1) / (evidence + 3), 0) * ~seen_open[near]
        floor = (seen_open[near] | (evidence < 0.1)) & (near < len(self._around))
        clues = (
            WALL_BESIDE * wall[:, 0]
            + WALL_BEYOND * wall[:, 1]
            + WALL_LINE * wall[:, 0] * wall[:, 1]
            + FLOOR_BEYOND * floor[:, 1]
            + FLOOR_DIAGONAL * floor[:, 2]
        )
        odds = PLAIN_ODDS * np.exp(np.clip(clues.sum(axis=1), *LOG_ODDS_RANGE))
        factors, self.odds[cells] = odds / self.odds[cells], odds
        return factors
