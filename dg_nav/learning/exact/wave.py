"""Value iteration as a wave that spreads from the goals, and the bound that stops it.

A cell's costs hang mostly on cells nearer the goals. So only a ring is swept. Behind it costs have
settled, and ahead of it they are guessed from the ring, so no stale error has to be worn down.

The bound: if a backup would change no value by more than a share e of its cell's cheapest move,
the values are exact for a model whose costs are all within e of the true ones. So they are within
e too. `Wave.settle` checks that for every value. The constants here set only the speed.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from dg_nav.learning.exact.routes import Basin
from dg_nav.learning.model import OUT_OF_REACH, Model

BAND = 48  # The most cells in one backup. The ring is measured in such bands.
WIDEST_RING = 40
WIDENING = 0.4  # For each sweep. The cells round the goals take longest, and need few others.
STRIDE = 4  # The farthest that the front moves in a sweep.
LOOKAHEAD = 5  # Guessed before each sweep.
SHORT_SWEEP = 5  # While the rear is stuck, every other sweep covers only this many.
NEARLY_SETTLED = 1.5  # After a change of this many allowances, the next is usually below one.
PATIENCE = 150  # Sweeps with the rear stuck, after which rising values void the guesses.
MAX_SWEEPS = 2_000  # Past this much work, policy iteration is the cheaper way.


def rounding(model: Model) -> float:
    """The most that arithmetic can put a backup out by, as a share of its result."""
    return (model.neighbours.shape[1] + 3) * float(np.finfo(model.chances.dtype).epsneg)


class Wave:
    """The costs to go in one basin, in float32 where that is fine enough for the tolerance.

    Attributes:
        values: `[cell, goal]`.
    """

    def __init__(self, basin: Basin, tolerance: float) -> None:
        self._basin = basin
        self._cheapest = basin.model.costs.min(axis=1, keepdims=True)
        self._allowances = tolerance * self._cheapest
        self._bands, self._anchors = _bands(basin.parents)
        self._backups_left = MAX_SWEEPS * len(self._bands)
        sketch = basin.sketch[:, None]
        self._rises = (sketch - sketch[self._anchors]).astype(np.float32)
        self.values = np.broadcast_to(sketch, (len(sketch), basin.goals))
        self._work_in(np.float32)
        np.fill_diagonal(self.values, 0.0)

    def settle(self) -> bool:
        """Work until the values are within the tolerance. False if sweeps cannot get them there."""
        if not self._keep_precise():
            return False
        if not self._spread():
            self._overestimate()
        first_read, last_read = self._bands_read()
        unchecked = np.ones(len(self._bands), bool)
        while unchecked.any():
            if self._backups_left <= 0 or not self._keep_precise():
                return False
            allowances = (self._allowances - self._noise()).astype(self.values.dtype)
            for number, band in enumerate(self._bands):
                if unchecked[number]:
                    best = self._backup(band)
                    unchecked[number] = self._differs(best, band, allowances[band])
                    if unchecked[number]:
                        self.values[band] = best
                        unchecked |= (first_read <= number) & (number <= last_read)
        return True

    def _spread(self) -> bool:
        """Move the ring from the goals to the far end. False if the guesses were far too low."""
        bands, allowances = self._bands, NEARLY_SETTLED * self._allowances.astype(self.values.dtype)
        rear, front, stuck = 0, self._basin.goals // BAND + 2, 0
        width = float(front)
        while rear < len(bands) and self._backups_left > 0:
            if stuck > PATIENCE and self._is_climbing(bands[rear]):
                return False
            width = min(width + WIDENING, WIDEST_RING)
            if stuck % 2:
                stop = min(front, rear + SHORT_SWEEP)
            else:
                for band in bands[front : front + LOOKAHEAD]:
                    self._guess(band)
                stop = front = max(front, min(front + STRIDE, rear + int(width)))
            stuck += 1
            for number, band in enumerate(bands[rear:stop], rear):
                best = self._backup(band)
                if number == rear and not self._differs(best, band, allowances[band]):
                    rear, stuck = rear + 1, 0
                self.values[band] = best
        return True

    def _is_climbing(self, band: slice) -> bool:
        return bool((self._backup(band) - self.values[band]).max() > self._cheapest.min() / 2)

    def _overestimate(self) -> None:
        self.values += self._cheapest.sum(where=self._cheapest < OUT_OF_REACH)
        np.fill_diagonal(self.values, 0.0)

    def _guess(self, band: slice) -> None:
        anchors = self.values.take(self._anchors[band], axis=0)
        np.add(anchors, self._rises[band], out=self.values[band])

    def _backup(self, band: slice) -> np.ndarray:
        self._backups_left -= 1
        best = np.minimum.reduce(self._priced.onward(self._values_and_ones, band))
        if band.start < self._basin.goals:
            np.fill_diagonal(best[:, band.start :], 0.0)
        return best

    def _differs(self, best: np.ndarray, band: slice, allowances: np.ndarray) -> bool:
        return bool((np.abs(best - self.values[band]) > allowances).any())

    def _bands_read(self) -> tuple[np.ndarray, np.ndarray]:
        """For each band, the first and the last band that its backup reads."""
        starts, read = np.array([band.start for band in self._bands]), self._basin.model.neighbours
        first, last = (
            starts.searchsorted(extreme.reduceat(read.ravel(), starts * read.shape[1]), "right") - 1
            for extreme in (np.minimum, np.maximum)
        )
        return first, last

    def _work_in(self, precision: type[np.floating]) -> None:
        """A move's cost becomes the weight of a row of ones, which saves a pass over the sums."""
        model, (count, goals) = self._basin.model, self.values.shape
        self._priced = Model(
            np.column_stack([model.neighbours, np.full(count, count)]),
            np.concatenate([model.chances, model.costs[:, :, None]], axis=2, dtype=precision),
            np.zeros_like(model.costs),
        )
        self._values_and_ones = np.ones((count + 1, goals), precision)
        self._values_and_ones[:-1] = self.values
        self.values = self._values_and_ones[:-1]

    def _noise(self) -> float:
        """The most that rounding can hide of a change."""
        underflow = float(np.finfo(self.values.dtype).tiny)
        return rounding(self._priced) * float(self.values.max()) + underflow

    def _keep_precise(self) -> bool:
        """Take up float64 if rounding nears the allowances. False if even that is too coarse."""
        room = self._allowances.min() / 2
        if self._noise() <= room:
            return True
        self._work_in(np.float64)
        return bool(self._noise() <= room)


def _bands(parents: np.ndarray) -> tuple[list[slice], np.ndarray]:
    """Runs of cells to back up at once, and for each cell the next on its way in an earlier run.

    A run is at most two moves deep, so that a sweep carries news along a corridor too.
    """
    grandparents = np.where(parents < 0, -1, parents[parents])
    count = len(parents)
    ends = np.maximum.accumulate(grandparents).searchsorted(np.arange(count)).tolist()
    cuts = [0]
    while (start := cuts[-1]) < count:
        cuts.append(min(max(ends[start], start + 1), start + BAND))
    starts = np.repeat(cuts[:-1], np.diff(cuts))
    anchors = np.where(parents < starts, parents, grandparents)
    return [slice(*pair) for pair in pairwise(cuts)], anchors
