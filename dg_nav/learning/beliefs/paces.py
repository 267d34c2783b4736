"""How slow each cell's floor is: the cost of a move for each cell of its length."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.beliefs.logbook import DEPTH, Logbook
from dg_nav.learning.stencil import Stencil

ALIKE = 1.6  # Paces within this factor of each other are the same kind of floor.
CREDIBLE_PACE = 8.0  # The most that is believed from a single move.
FIRST_NOISE = 0.1  # Of one move's cost, as a share, until it has been measured.
USUAL_RANGE = (0.8, 1.25)  # Of the pace of the usual floor.
PRIOR_CELLS = 10  # The belief that a move costs its length is worth this many cells.
NEIGHBOUR_SHARE = 0.5  # How much of its neighbours' slowness an unvisited cell is given.
UNTRIED_CAUTION = 2.0  # The factor on the cautious pace of an unvisited cell.
GRUDGE = 300.0  # In moves: the half-life of the memory of one slow move.
LONGEST_GRUDGE = 50_000.0
SMALL_FLOOR = 600  # In cells. On a larger one a grudge lasts longer, as the trips do.
CELLS_AT_ONCE = 1_000  # Bounds the memory that a refresh takes.


def without_outlier(paces: np.ndarray) -> np.ndarray:
    """Paces `[cell, entry]`, with a lone slowest one cut down to near the next slowest."""
    cap = ALIKE * np.partition(paces, -2, axis=1)[:, -2]
    cap = np.where(paces[:, 2] > 0, cap, np.maximum(cap, CREDIBLE_PACE))
    return np.minimum(paces, cap[:, None])


def since_change(paces: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Which entries `[cell, entry]` describe the floor as it is now.

    It has changed if the newest are unlike nearly all the older ones, the same move's among them.
    One quick move shows that, but it takes two slow ones.
    """
    logged, newest = paces > 0, paces[:, :1]
    alike = (paces < ALIKE * newest) & (ALIKE * paces > newest)
    recent = np.logical_and.accumulate(alike, axis=1)
    older = logged & ~recent
    contradicted = older & (moves == moves[:, :1]) & ~alike
    changed = (
        contradicted.any(axis=1)
        & (8 * (older & alike).sum(axis=1) <= older.sum(axis=1))
        & (recent[:, 1] | (paces[:, 1] > paces[:, 0]))
    )
    return np.where(changed[:, None], recent, logged)


def beyond_noise(difference: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The difference if it is over 3.5 standard errors, 0 if under 2.5, and a ramp between."""
    return difference * np.clip(np.abs(difference) / np.sqrt(variance + 1e-12) - 2.5, 0, 1)


class Paces:
    """Estimates from the logbook. A move is like its cell, and a cell like the usual floor,
    unless the difference is more than noise.

    Attributes:
        expected, hopeful, cautious: `[cell, move]`.
        variance: `[cell]`, of the pace of one move.
    """

    def __init__(self, stencil: Stencil, logbook: Logbook, sharing: bool, forgetting: bool) -> None:
        self._adjacent, self._logbook = stencil.adjacent, logbook
        self._sharing, self._forgetting = sharing, forgetting
        self._moves = stencil.rest
        self._grudge = GRUDGE * max(stencil.count / SMALL_FLOOR, 1) ** 0.5
        self.expected, self.hopeful, self.cautious = np.ones((3, stencil.count, self._moves))
        self.variance = np.zeros(stencil.count)
        self._usual, self._average, self._noise = 1.0, 1.0, FIRST_NOISE**2
        # For each cell, and last for "no cell": its mean pace; how many moves that is from, how
        # many were slow and how many repeats; and its expected and hoped excess over the usual.
        self._means, self._counts, self._slow, self._repeats = np.zeros((4, stencil.count + 1))
        self._excess, self._hoped_excess = np.zeros((2, stencil.count + 1))

    def surprising(self, cell: int, move: int, pace: float) -> bool:
        """Whether one move's pace should be acted on at once."""
        return abs(pace / self.hopeful[cell, move] - 1) > 0.3

    def untried(self) -> np.ndarray:
        """The paces that the estimates for floor far from any move are made from."""
        return np.array([self._usual, max(self._usual, self._average)])

    def likely(self, cells: np.ndarray) -> np.ndarray:
        """`[cell]`, with no hope in it: an untried cell is as most of its tried neighbours are."""
        paces, nearby = self.expected[cells].mean(axis=1), self._adjacent[cells]
        tried = (self._counts[nearby] > 0).sum(axis=1)
        guessed = np.flatnonzero((self._counts[cells] == 0) & (tried > 0))
        ranked = np.sort(np.where(self._counts[nearby] > 0, self._means[nearby], np.inf), axis=1)
        middle = (tried[guessed] - 1) // 2, tried[guessed] // 2
        paces[guessed] = (ranked[guessed, middle[0]] + ranked[guessed, middle[1]]) / 2
        return paces

    def survey(self) -> None:
        """Refit what all cells share: the usual pace, and how noisy one move's pace is."""
        relative = self.variance / np.maximum(self._means[:-1], 1e-9) ** 2
        repeats = self._repeats[:-1]
        self._noise = (FIRST_NOISE**2 + repeats @ np.minimum(relative, 0.25)) / (1 + repeats.sum())
        self._average = (self._means.sum() + PRIOR_CELLS) / ((self._counts > 0).sum() + PRIOR_CELLS)
        plain = self._means[(self._means < ALIKE) & (ALIKE * self._means > 1)]
        self._usual = float(
            np.clip(np.median(np.append(plain, np.ones(PRIOR_CELLS))), *USUAL_RANGE)
        )

    def refresh(self, cells: np.ndarray, now: int) -> None:
        """Bring the estimates for those cells up to date."""
        visited = self._logbook.paces[cells, 0] > 0
        for some in np.array_split(cells[visited], 1 + len(cells) // CELLS_AT_ONCE):
            self._estimate(some, now)
        self._guess(cells[~visited])

    def _estimate(self, cells: np.ndarray, now: int) -> None:
        """For cells that have been visited."""
        paces, moves = self._logbook.paces[cells].astype(float), self._logbook.moves[cells]
        current = since_change(paces, moves) if self._forgetting else paces > 0
        slowest, paces = (paces * current).max(axis=1), without_outlier(paces * current)
        groups = (np.arange(len(cells))[:, None] * self._moves + moves).ravel()
        tries, sums, squares = (
            np.bincount(groups, entries.ravel(), len(cells) * self._moves).reshape(-1, self._moves)
            for entries in (current, paces, paces**2)
        )
        counts, by_move = tries.sum(axis=1), sums / np.maximum(tries, 1)
        means, repeats = sums.sum(axis=1) / counts, counts - (tries > 0).sum(axis=1)
        scatter = np.maximum((squares - sums * by_move).sum(axis=1), 0)
        self.variance[cells] = scatter / np.maximum(repeats, 1)
        self._means[cells], self._counts[cells], self._repeats[cells] = means, counts, repeats

        # Each cell against the usual floor, then each move against its cell.
        excess = beyond_noise(means - self._usual, self._noise * self._usual**2 / counts)
        variance = (scatter + 2 * self._noise * means**2) / (repeats + 2)
        own = beyond_noise(by_move - means[:, None], variance[:, None] / np.maximum(tries, 1))
        expected = np.where(tries > 0, own, 0) + (self._usual + excess)[:, None]
        self.expected[cells] = expected = np.maximum(expected, means[:, None] / DEPTH)
        unexcused = np.where(counts < 3, slowest, 0)  # Too few moves to call any an outlier.
        margin = 2 * np.sqrt(variance / counts)
        self.cautious[cells] = np.maximum(expected + margin[:, None], unexcused[:, None])

        # Hope: slowness fades with the time since it was last seen.
        slow = paces > np.minimum(ALIKE * self._usual, means[:, None] * 0.99)
        self._slow[cells] = slow.sum(axis=1) * (excess > 0)
        memory = self._memory(cells, now) if self._forgetting else np.ones(len(cells))
        slowness = np.maximum(expected - self._usual, 0)
        self.hopeful[cells] = expected - slowness * (1 - memory[:, None])
        self._excess[cells], self._hoped_excess[cells] = excess, excess * memory

    def _memory(self, cells: np.ndarray, now: int) -> np.ndarray:
        """How much of a cell's slowness is still held against it: more, the more it was seen."""
        support = self._slow[cells] + self._slow[self._adjacent[cells]].sum(axis=1)
        half_life = np.clip(self._grudge * support**2, self._grudge, LONGEST_GRUDGE)
        return 0.5 ** (((now - self._logbook.times[cells, 0]) / half_life) ** 2)

    def _guess(self, cells: np.ndarray) -> None:
        """An unvisited cell is usual floor, but somewhat like any slow cells that it touches."""
        nearby = self._adjacent[cells]
        share = self._sharing * NEIGHBOUR_SHARE / np.maximum((self._counts[nearby] > 0).sum(1), 1)
        for paces, excess in ((self.expected, self._excess), (self.hopeful, self._hoped_excess)):
            paces[cells] = (self._usual + share * np.maximum(excess[nearby], 0).sum(1))[:, None]
        self.cautious[cells] = UNTRIED_CAUTION * np.maximum(self.expected[cells], self._average)
