"""How unsure the cost of each cell still is, and which cell is best tried next."""

from __future__ import annotations

import numpy as np

from dg_nav.learning import Grid
from dg_nav.navigation.insight.footing import SLOW_PACE

ODD = 3.0  # standard deviations more slips than the floor's usual share
TRIES_WHERE_ODD = 6
_WORTH_A_TRIP = 1.5  # cells' worth of doubt, on and around a goal
_SETTING_OUT = 1.0  # cells that any new goal is taken to cost, besides the way there


def slips_oddly(slips: np.ndarray, tries: np.ndarray, usual: float) -> np.ndarray:
    return (slips >= 2) & (slips - usual * tries > ODD * np.sqrt(tries * usual * (1 - usual)))


def vouched(tried: np.ndarray, slow: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The tries that a cell's neighbours are worth: one if half are tried, none if any is slow."""
    return 2 * tried * (slow == 0) / np.maximum(neighbours, 1)


class Doubt:
    """One try shows a cell's pace, and floor comes in patches. Slips take more tries to know.

    Attributes:
        left: `[cell]`, the share of the evidence needed that is still missing.
    """

    def __init__(self, grid: Grid, wanted: np.ndarray) -> None:
        self._grid = grid
        self._tries, self._slips, self._visits = np.zeros((3, grid.size), np.float32)
        self._is_slow, self._is_given_up = np.zeros((2, grid.size), bool)
        self._is_wanted = wanted
        self._all_tries, self._all_slips = 2.0, 1.0
        self.left = wanted.astype(np.float32)

    @property
    def known(self) -> float:
        """The share of the evidence wanted that is in."""
        return max(1 - float(self.left.sum()) / np.count_nonzero(self._is_wanted), 0)

    def note(
        self, cells: np.ndarray, actions: np.ndarray, landings: np.ndarray, costs: np.ndarray
    ) -> None:
        grid = self._grid
        slipped = grid.targets[cells, actions] != landings
        np.add.at(self._tries, cells, 1)
        np.add.at(self._slips, cells, slipped)
        self._is_slow[cells[costs > SLOW_PACE * grid.lengths[actions]]] = True
        self._all_tries += len(cells)
        self._all_slips += slipped.sum()
        self._reckon(np.union1d(cells, grid.targets[cells]))

    def visit(self, cell: int) -> None:
        """A cell that teaches nothing when the robot goes there is not asked for again."""
        self._visits[cell] += 1
        if self._visits[cell] > self._tries[cell] + 1:
            self.give_up(cell)

    def give_up(self, cells: int | np.ndarray) -> None:
        self._is_given_up[cells], self.left[cells] = True, 0

    def _reckon(self, cells: np.ndarray) -> None:
        around, joined = self._grid.targets[cells], self._grid.passable[cells]
        tries, nearby = self._tries[cells], self._tries[around] * joined
        slips = self._slips[cells] + (self._slips[around] * joined).sum(axis=1)
        is_odd = slips_oddly(slips, tries + nearby.sum(axis=1), self._all_slips / self._all_tries)
        slow = (self._is_slow[around] & joined).sum(axis=1)
        tried, wanted = (nearby > 0).sum(axis=1), (self._is_wanted[around] & joined).sum(axis=1)
        evidence = tries + vouched(tried, slow, wanted)
        needed = np.where(is_odd, TRIES_WHERE_ODD, 1)
        # Beside slow floor any cell matters, since it may look like a way round.
        matters = (self._is_wanted[cells] | (slow > 0)) & ~self._is_given_up[cells]
        self.left[cells] = np.maximum(1 - evidence / needed, 0) * matters

    def best_goal(
        self, cell: int, passable: np.ndarray, heading: float = 0.0, turn_cost: float = 0.0
    ) -> int | None:
        """The cell with the most doubt on and around it, for the way there. None if none is left.

        `turn_cost` is that of a radian, in cells. The search spreads only as far as could pay.
        """
        grid, left = self._grid, self.left
        is_seen, ring = np.zeros(grid.size, bool), np.array([cell])
        best, most, way = None, 0.0, _SETTING_OUT
        while len(ring) and (1 + grid.moves) / (way := way + 1) > most:
            is_seen[ring] = True
            reached = grid.targets[ring][passable[ring]]
            ring = np.unique(reached[~is_seen[reached]])
            if len(doubtful := ring[left[ring] > 0]):
                around, joined = grid.targets[doubtful], passable[doubtful]
                gain = left[doubtful] + (left[around] * joined).sum(axis=1)
                # An untried cell amid slow floor draws routes to it.
                gain += 2 * (self._is_slow[around] & joined).sum(axis=1) >= joined.sum(axis=1)
                rows, columns = np.divmod(doubtful, grid.width)
                offsets = columns - cell % grid.width + 1j * (rows - cell // grid.width)
                turns = np.abs(np.angle(offsets * np.exp(-1j * heading)))
                worth = gain * (gain >= _WORTH_A_TRIP) / (way + turn_cost * turns)
                if worth.max() > most:
                    best, most = int(doubtful[worth.argmax()]), worth.max()
        return best
