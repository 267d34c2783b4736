"""Models to plan with, kept in step with what is believed about the floor."""

from __future__ import annotations

import numpy as np

from dg_nav.learning.beliefs.floor import SURE_ENOUGH, Floor, Moves
from dg_nav.learning.planning.outlook import Outlook
from dg_nav.learning.rows import Pool

SURVEY_MOVES = 128  # Between refits of the whole floor: fewer at first, more on a large floor.
CHUNK_ENTRIES = 50_000  # Of motion patterns, which bounds the work of one refresh.
LEAST_HOPE = 1e-5  # A way found shut is dear, but never out of the question.
REPLAYED = 64  # The last recalled moves are taken one by one, to catch doors that are shut now.


class Forecast:
    """Interval estimation (section 5.4), applied to the model and not to each DG value.

    A surprise is worked into the outlooks at once, and everything else in bounded chunks.

    Attributes:
        expected: the floor as it probably is.
        hopeful: as good as it may well be. Doubtful ways are open, old slow floor has improved.
        cautious: as bad as it may well be, if asked for.
    """

    def __init__(
        self, floor: Floor, optimism: float, with_cautious: bool, pool: Pool | None = None
    ) -> None:
        self.floor, self._optimism = floor, optimism
        self._stencil = stencil = floor.stencil
        self.expected, self.hopeful = Outlook(stencil, pool), Outlook(stencil, pool)
        self.cautious = Outlook(stencil) if with_cautious else None
        self._chunk = 16 + CHUNK_ENTRIES // (stencil.rest * stencil.slot_after.size)
        self._due = np.zeros(stencil.count + 1, bool)  # Cells whose outlooks may be out of date.
        self._pending = False  # Some are due.
        self._backlog = False  # Some were left over from the last chunk.
        self._last_relaxed = 0
        self._refresh(np.arange(stencil.count))

    def learn(self, cell: int, move: int, slot: int, end: int, cost: float) -> None:
        """Take in one move."""
        floor, stencil = self.floor, self._stencil
        surprise = floor.learn(cell, move, slot, end, cost)
        self._due[stencil.around[cell]] = self._pending = True
        pause = min(floor.now // 8, max(SURVEY_MOVES, stencil.count // 8))
        if floor.now - floor.surveyed >= pause:
            floor.survey()
            self._after_survey()
        self._refresh_near([cell] if surprise else [])

    def recall(self, made: Moves) -> None:
        """Take in many moves."""
        if len(made.cells) > REPLAYED:
            self.floor.learn_many(Moves(*(column[:-REPLAYED] for column in made)))
        for move in zip(*(column[-REPLAYED:].tolist() for column in made), strict=True):
            self.floor.learn(*move)
        self.floor.survey()
        self.floor.closures.take_news()
        self.floor.paces.refresh(np.arange(self._stencil.count), self.floor.now)
        self._refresh(np.arange(self._stencil.count))

    def name_as_goal(self, cell: int) -> None:
        """Somebody wants the robot in that cell, which suggests that it is no wall."""
        self.floor.closures.name_as_goal(cell)
        self._refresh_near([])

    def set_passable(self, passable: np.ndarray) -> None:
        """Close or reopen moves, as `[cell, move]`."""
        self.floor.closures.set_passable(passable)
        self._refresh_near([])

    def relax(self) -> None:
        """Catch up by one chunk. While moves keep coming, small news waits for the next survey."""
        idle, self._last_relaxed = self._last_relaxed == self.floor.now, self.floor.now
        if self._backlog or (idle and self._pending):
            self._refresh_due()

    def _after_survey(self) -> None:
        self._due[:] = True
        self._refresh_due()

    def _refresh_near(self, cells: list[int]) -> None:
        """Refresh around those cells, and around every way that has just opened or shut."""
        cells = cells + self.floor.closures.take_news()
        if cells:
            near = np.unique(self._stencil.around[cells])
            self._refresh(near[near < self._stencil.count])

    def _refresh_due(self) -> None:
        due = np.flatnonzero(self._due[:-1])
        self._refresh(due[: self._chunk])
        self._backlog = self._pending = len(due) > self._chunk

    def _refresh(self, cells: np.ndarray) -> None:
        self._due[cells] = False
        self.floor.paces.refresh(cells, self.floor.now)
        for first in range(0, len(cells), self._chunk):
            self._publish(cells[first : first + self._chunk])

    def _publish(self, cells: np.ndarray) -> None:
        """Write what is believed of those cells into every outlook."""
        closures, paces = self.floor.closures, self.floor.paces
        through, stopped = self.floor.outcomes(cells)
        passable = closures.passable[cells, :-1]
        usable = closures.usable(cells)
        hoped = np.maximum(closures.open_chances(cells, self._optimism), LEAST_HOPE)
        hoped[hoped > 1 - SURE_ENOUGH] = 1.0
        views = [
            (self.expected, usable, paces.expected[cells]),
            (self.hopeful, hoped * passable, paces.hopeful[cells]),
        ]
        if self.cautious:
            views.append((self.cautious, usable, self.floor.cautious_paces(cells)))
        for outlook, opens, pace in views:
            costs = np.where(passable, pace * self._stencil.grid.lengths, np.inf)
            outlook.update(cells, through, stopped, opens.astype(np.float32), costs)
