"""Walls and doors, inferred from where moves did and did not end."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dg_nav.learning.beliefs.barriers import SHUT, Barriers
from dg_nav.learning.beliefs.patterns import ODD_OUTCOME
from dg_nav.learning.beliefs.walls import WallPrior
from dg_nav.learning.stencil import Stencil

CERTAIN = 1 - 1e-4
CELL_DOUBT = 1e-3  # The chance that a cell which was open has closed since.
MOVE_DOUBT = 5e-5  # The same for one move, between cells that are both open.
CELL_DOUBT_TIME, MOVE_DOUBT_TIME = 200.0, 4_000.0  # In moves, to drift back to those chances.
MISHAP = 0.01  # The chance that a move fails once for no lasting reason.
SUSPECT = 20.0  # A way is suspect once its doubt has grown by this factor.
GOAL_ODDS = 0.01  # How much less often a wall is named as a goal than a free cell is.

# The cases that a move's result is weighed under. In the last two its target is open.
AS_BELIEVED, EACH_SLOT_CLOSED, TARGET_OPEN, MOVE_CLOSED = 0, slice(1, -2), -2, -1


class Verdict(NamedTuple):
    """What one move's result says, given what may be closed."""

    fits: np.ndarray  # [heading * push]: the chance of that result
    clear: float  # the chance that the move itself was not stopped
    failed_again: bool  # it looks stopped, on a way that was already suspect


def scale_odds(chance: np.ndarray, factor: np.ndarray | float) -> np.ndarray:
    """Bayes' rule: the chance once its odds are multiplied by a likelihood ratio."""
    return np.minimum(chance * factor / (chance * factor + 1 - chance), CERTAIN)


class Closures:
    """Beliefs about closed cells, and about single moves that are closed, such as by a thin wall.

    A move's chance of being closed is conditional on its target being open. So failures from one
    side never prove a cell closed, and the robot goes on to try another side.

    Arrays have a last row for the stencil's "no cell", through which nothing passes.

    Attributes:
        passable: `[cell, step]`, as the learner was told.
    """

    def __init__(self, stencil: Stencil, sharing: bool) -> None:
        self._stencil, self._sharing, grid = stencil, sharing, stencil.grid
        rows = stencil.count + 1
        self.cells = Barriers(rows, CELL_DOUBT, CELL_DOUBT_TIME)
        self.moves = Barriers((rows, grid.moves), MOVE_DOUBT, MOVE_DOUBT_TIME)
        self.passable = np.zeros((rows, grid.moves + 1), bool)
        self.passable[:-1, :-1], self.passable[:, -1] = grid.passable[grid.cells], True
        self._walls = WallPrior(stencil)
        if not grid.walls_known:
            self.cells.seen_open[:-1] = False
            self.cells.closed[:-1] = scale_odds(np.array(0.5), self._walls.odds[:-1])
        self._named = np.zeros(rows, bool)
        # What planning has been told is shut. It changes only along with the news.
        self._shut_cells = np.zeros(rows, bool)
        self._shut_moves = np.zeros((rows, grid.moves), bool)
        self._news: list[int] = []
        slots = len(stencil.offsets)
        self._cases = 1 - np.eye(
            slots + 3, slots, -1
        )  # [case, slot]: 0 where it is taken as closed

    def take_news(self) -> list[int]:
        """The cells at which a way has opened or shut since the last call."""
        news, self._news = self._news, []
        return news

    def set_passable(self, passable: np.ndarray) -> None:
        """Close or reopen moves, as `[cell, move]`."""
        self._news += np.flatnonzero((self.passable[:-1, :-1] != passable).any(axis=1)).tolist()
        self.passable[:-1, :-1] = passable

    def enter(self, cells: int | np.ndarray) -> None:
        """The robot was there."""
        self.cells.pass_through(cells)
        if self._shut_cells[cells].any():
            self._note_cells(np.atleast_1d(cells))

    def name_as_goal(self, cell: int) -> None:
        """A goal is probably not a wall."""
        if not (self._named[cell] or self.cells.seen_open[cell]):
            self._named[cell] = True
            self.cells.closed[cell] = scale_odds(self.cells.closed[cell], GOAL_ODDS)
            self._news.append(cell)
            self._note_cells(np.array([cell]))

    def learn(self, cell: int, move: int, slot: int, pattern: np.ndarray) -> Verdict:
        """Bayes' rule on everything that could have stopped a step of this move."""
        stencil, around = self._stencil, self._stencil.around[cell]
        closed, move_closed = self.cells.closed[around], self.moves.closed[cell, move]
        fits = self._fits_by_case(around, move, slot, closed, move_closed)
        likelihoods = fits @ pattern + (MISHAP if slot == stencil.rest else ODD_OUTCOME)

        suspect = move_closed > SUSPECT * MOVE_DOUBT or (
            closed[move] > SUSPECT * CELL_DOUBT and self.cells.seen_open[around[move]]
        )
        failed_again = suspect and likelihoods[MOVE_CLOSED] > likelihoods[TARGET_OPEN]
        closed = np.minimum(
            closed * likelihoods[EACH_SLOT_CLOSED] / likelihoods[AS_BELIEVED], CERTAIN
        )
        self.cells.closed[around] = closed
        move_closed = min(
            move_closed * likelihoods[MOVE_CLOSED] / likelihoods[TARGET_OPEN], CERTAIN
        )
        if slot == move and self._shut_moves[cell, move] and move_closed <= SHUT:
            self.moves.pass_through((cell, move))
        else:
            self.moves.closed[cell, move] = max(move_closed, MOVE_DOUBT / 10)
        if (move_closed > SHUT) != self._shut_moves[cell, move]:
            self._shut_moves[cell, move] ^= True
            self._news.append(cell)
        self._note_cells(around)
        clear = (1 - closed[move]) * (1 - move_closed) * self.passable[cell, move]
        if clear < 0.5 and not self.cells.seen_open[around[move]]:
            self._guess_walls(around)
        return Verdict(fits[AS_BELIEVED], clear, failed_again)

    def age(self, moves: int) -> None:
        """Let time pass."""
        was_open = 1 - self.cells.closed
        self.cells.age(moves)
        # If a shut cell has opened, then it was the cell, and not the moves into it.
        blame = np.minimum(was_open / (1 - self.cells.closed), 1)
        self.moves.closed[:-1] *= blame[self._stencil.around[:, : self._stencil.rest]]
        self.moves.age(moves)
        self._guess_walls(np.flatnonzero(~self.cells.seen_open))
        self._note_cells(np.arange(self._stencil.count))
        shut = self.moves.closed > SHUT
        self._news += np.nonzero(shut != self._shut_moves)[0].tolist()
        self._shut_moves = shut

    def open_chances(self, cells: np.ndarray, optimism: float = 1.0) -> np.ndarray:
        """`[cell, move]`: the chance that nothing unseen is in the way.

        Optimism takes that root of the chance for a cell never entered. A gap found in a wall pays
        on every later trip, and the more it saves, the more trips it serves.
        """
        near = self._stencil.around[cells, : self._stencil.rest + 1]
        opens = 1 - self.cells.closed[near]
        opens = np.where(self.cells.seen_open[near], opens, opens ** (1 / optimism))
        return self._all_needed(opens) * (1 - self.moves.closed[cells])

    def usable(self, cells: np.ndarray) -> np.ndarray:
        """`[cell, move]`: passable, and not believed shut."""
        near = self._stencil.around[cells, : self._stencil.rest + 1]
        opens = self._all_needed(~self._shut_cells[near])
        return opens & self.passable[cells, :-1] & ~self._shut_moves[cells]

    def step_chances(self, cells: np.ndarray) -> np.ndarray:
        """`[cell, heading, push]`: the chance that a push gets through, after each heading.

        Only pushes that can be undone count, so that chance alone never strands the robot.
        """
        stencil, moves = self._stencil, self._stencil.rest
        headed = stencil.around[cells, : moves + 1]
        starts, place = np.unique(np.minimum(headed, stencil.count - 1), return_inverse=True)
        ends, back = stencil.around[starts, :moves], stencil.opposite[:moves]
        returns = self.passable[ends, back] & ~self._shut_moves[ends, back]
        chances = np.ones((len(starts), moves + 1), np.float32)
        chances[:, :-1] = self.usable(starts) & returns & ~self._shut_cells[starts, None]
        chances[:, :-1] *= np.where(self.cells.seen_open[ends], 1, 1 - self.cells.closed[ends])
        return chances[place.reshape(headed.shape)] * (headed < stencil.count)[:, :, None]

    def _fits_by_case(
        self, around: np.ndarray, move: int, slot: int, closed: np.ndarray, move_closed: float
    ) -> np.ndarray:
        """`[case, heading * push]`: the chance that the move would end in that slot."""
        stencil = self._stencil
        opens = self._cases * (1 - closed)
        opens[:, stencil.rest] = opens[TARGET_OPEN:, move] = 1.0
        gates = self.passable[around[: stencil.rest + 1]]
        first = gates[stencil.rest] * opens[:, stencil.needs].prod(axis=2)
        first[:, move] *= 1 - move_closed
        first[MOVE_CLOSED, move] = 0.0
        fits = stencil.explain(slot, first, gates * opens[:, stencil.slot_after])
        return fits.reshape(len(opens), -1)

    def _all_needed(self, opens: np.ndarray) -> np.ndarray:
        """`[cell, move]` from `[cell, slot]`: the product over the slots that each move needs."""
        opens[:, self._stencil.rest] = 1
        end, left, right = self._stencil.needs[:-1].T
        return opens[:, end] * opens[:, left] * opens[:, right]

    def _note_cells(self, cells: np.ndarray) -> None:
        """Make news of those that have opened or shut."""
        shut = self.cells.closed[cells] > SHUT
        flipped = cells[shut != self._shut_cells[cells]]
        if len(flipped):
            self._shut_cells[cells] = shut
            self._news += flipped[flipped < self._stencil.count].tolist()

    def _guess_walls(self, cells: np.ndarray) -> None:
        """Revise the prior of those cells that were never entered, from the walls near them."""
        cells = cells[~self.cells.seen_open[cells]]
        if self._sharing and len(cells):
            factors = self._walls.revise(cells, self.cells.closed, self.cells.seen_open)
            self.cells.closed[cells] = scale_odds(self.cells.closed[cells], factors)
            self._note_cells(cells)
