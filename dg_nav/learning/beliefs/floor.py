"""What the robot believes about its floor, from the moves that it has made."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dg_nav.learning.beliefs.closures import Closures
from dg_nav.learning.beliefs.logbook import Logbook
from dg_nav.learning.beliefs.paces import Paces
from dg_nav.learning.beliefs.patterns import Patterns, Results
from dg_nav.learning.beliefs.quirks import with_quirks
from dg_nav.learning.rows import Pool, PooledRows
from dg_nav.learning.stencil import Stencil

NEGLIGIBLE_CHANCE = 0.003
SURE_ENOUGH = 0.02  # A smaller chance that a way is closed is ignored.
RECALLED_AT_ONCE = 200  # Cells, which bounds the memory that it takes.
ENOUGH_TRIES = 4  # To settle whether a cell that was never entered is a wall.


class Moves(NamedTuple):
    """Moves made, oldest first, between ranks of free cells."""

    cells: np.ndarray
    moves: np.ndarray
    slots: np.ndarray
    ends: np.ndarray
    costs: np.ndarray


class Floor:
    """Walls and doors, motion patterns and paces, each inferred in the light of the others.

    Attributes:
        now: the number of moves made, which is the only clock.
        surveyed: what `now` was at the last `survey`.
    """

    def __init__(self, stencil: Stencil, sharing: bool, forgetting: bool) -> None:
        self.stencil, self._forgetting = stencil, forgetting
        self.logbook = Logbook(stencil.count)
        self.closures = Closures(stencil, sharing)
        self.patterns = Patterns(stencil, sharing)
        self.paces = Paces(stencil, self.logbook, sharing, forgetting)
        self.now = self.surveyed = 0

    def learn(self, cell: int, move: int, slot: int, end: int, cost: float) -> bool:
        """Take in one move, and return whether it was a surprise."""
        self.now += 1
        self.closures.enter(cell)
        self.closures.enter(end)
        belief = self.patterns.beliefs(cell)
        pattern = self.patterns.of_move(belief, move)
        fits, clear, failed_again = self.closures.learn(cell, move, slot, pattern)
        if not failed_again:  # Or a pattern of stalling would soon explain any wall away.
            self.patterns.learn(cell, move, fits, belief)
        pace = cost / self.stencil.grid.lengths[move]
        if clear < 0.5 and self.logbook.paces[cell, 0] > 0:
            pace = min(pace, self.paces.expected[cell, move])  # A shut door is not slow floor.
        self.logbook.add(cell, move, slot, pace, clear, self.now)
        return clear < 0.5 or self.paces.surprising(cell, move, pace)

    def learn_many(self, made: Moves) -> None:
        """Take in old moves in bulk, as if every cell ever entered had always been open."""
        stencil, closures = self.stencil, self.closures
        entered = np.zeros(stencil.count + 1, bool)
        entered[made.cells] = entered[made.ends] = True
        closures.enter(np.flatnonzero(entered))
        order, visited = np.argsort(made.cells, kind="stable"), np.unique(made.cells)
        cuts = made.cells[order].searchsorted(visited[RECALLED_AT_ONCE::RECALLED_AT_ONCE])
        tallies = [self._log_many(made, some) for some in np.split(order, cuts)]
        self.now = self.surveyed = self.now + len(made.cells)
        tallies = [self._learn_walls(each) for each in tallies]
        pool = Pool((stencil.slot_after.size,))
        self.patterns.learn_many([self._explained(each, pool) for each in tallies if len(each)])
        self.paces.refresh(np.arange(stencil.count), self.now)
        self.survey()

    def survey(self) -> None:
        """Let time pass for the doors, and refit what all cells share."""
        self.closures.age(self.now - self.surveyed if self._forgetting else 0)
        self.surveyed = self.now
        self.patterns.survey()
        self.paces.survey()

    def outcomes(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where moves end, `[cell, move, slot]`: if the way is open, and if it is closed."""
        stencil, rest = self.stencil, self.stencil.rest
        if not self.now:  # Moves go as asked until one has not.
            slots = np.eye(len(stencil.offsets), dtype=np.float32)
            shape = len(cells), rest, len(slots)
            return np.broadcast_to(slots[:rest], shape), np.broadcast_to(slots[rest], shape)
        patterns, steps = self.patterns.of_cells(cells), self.closures.step_chances(cells)
        unasked, asked = steps[:, None, rest], np.eye(rest, rest + 1, dtype=np.float32)
        through = stencil.spread(patterns, np.maximum(unasked, asked), steps)
        stopped = stencil.spread(patterns, unasked * (1 - asked), steps)

        in_reach = stencil.spread(np.ones_like(patterns[:, :1]), unasked, steps) > 0
        counts = self.logbook.outcome_counts(cells, through.shape)
        through = with_quirks(through, counts * (in_reach | (through > 0)))
        moves = np.arange(rest)  # A way that is open can be crossed, if only rarely.
        through[:, moves, moves] = np.maximum(through[:, moves, moves], 2 * NEGLIGIBLE_CHANCE)
        return _pruned(through), _pruned(stopped)

    def cautious_paces(self, cells: np.ndarray) -> np.ndarray:
        """`[cell, move]`: upper bounds on the pace, with a detour for a way that may be closed."""
        opens = np.where(self.closures.usable(cells), self.closures.open_chances(cells), 1)
        return self.paces.cautious[cells] / np.minimum(opens + SURE_ENOUGH, 1) ** 2

    def _log_many(self, made: Moves, chosen: np.ndarray) -> np.ndarray:
        """Log some of the moves. Returns their tally: sorted rows of (move, cell, slot, count)."""
        stencil, (cells, moves, slots, _, costs) = self.stencil, (each[chosen] for each in made)
        self.logbook.add_many(
            cells,
            moves=moves,
            slots=slots,
            paces=costs / stencil.grid.lengths[moves],
            clear=self.closures.cells.seen_open[stencil.around[cells, moves]],
            times=self.now + 1 + chosen,
        )
        shape = (stencil.rest, stencil.count, len(stencil.offsets))
        keys = np.ravel_multi_index((moves, cells, slots), shape)
        keys, counts = np.unique(keys, return_counts=True)
        return np.column_stack([*np.unravel_index(keys, shape), counts]).astype(np.int32)

    def _learn_walls(self, tally: np.ndarray) -> np.ndarray:
        """Learn from the moves towards cells that were never entered, and return the others."""
        clear = self.closures.cells.seen_open[self.stencil.around[tally[:, 1], tally[:, 0]]]
        for move, cell, slot, count in tally[~clear].tolist():
            pattern = self.patterns.of_move(self.patterns.beliefs(cell), move)
            for _ in range(min(count, ENOUGH_TRIES)):
                self.closures.learn(cell, move, slot, pattern)
        return tally[clear]

    def _explained(self, tally: np.ndarray, pool: Pool) -> Results:
        """The tally, with the chance of each of its results under every heading and push."""
        moves, cells, slots, counts = tally.T
        steps = self.closures.step_chances(cells)
        headings = steps[:, self.stencil.rest].copy()
        headings[np.arange(len(cells)), moves] = self.closures.passable[cells, moves]
        fits, results = PooledRows(pool, len(cells)), np.arange(len(cells))
        fits[results] = self.stencil.explain(slots, headings, steps).reshape(len(cells), -1)
        return Results(cells, moves, fits, counts.astype(np.float32))


def _pruned(chances: np.ndarray) -> np.ndarray:
    """Without negligible outcomes, so that a floor where moves go as asked is planned exactly."""
    chances = chances * (chances >= NEGLIGIBLE_CHANCE)
    return chances / np.einsum("cms->cm", chances)[:, :, None]
