"""Tells the live table of other robots' moves, once each, and says when only a rebuild can."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.outcome import order_of, rank, rows_of

MovesIn = Callable[[np.ndarray], Sequence[np.ndarray]]

_FRESH = 3000  # milliseconds for which a move is news
_NEAR = 2  # places within which two moves can speak of the same door or floor
_MOST_WAITING = 500  # moves
_MANY = 0.25  # share of the experience
_SOON, _IN_TIME = 3.0, 60.0  # seconds for which the table may lack many moves, or a few


class Feed:
    """A learner takes whatever it is told last for the truth, so it is told only of fresh moves.

    Late ones wait for a rebuild, which reads all of the experience in the order that it happened.
    """

    def __init__(self, experience: Experience) -> None:
        self._experience = experience
        self._waiting: deque[bytes] = deque()
        self._missed, self._missed_since = 0, math.inf

    def offer(self, outcomes: list[bytes]) -> None:
        """These have just been merged, for the first time."""
        oldest = self._experience.clock - _FRESH
        fresh = sorted((each for each in outcomes if order_of(each) >= oldest), key=rank)
        taken = fresh[: _MOST_WAITING - len(self._waiting)]
        self._waiting += taken
        self._missed += len(outcomes) - len(taken)

    def take(self) -> list[bytes]:
        """What the learner should be told in this tick: one move at most."""
        if not self._waiting:
            return []
        if self._is_outdated(outcome := self._waiting.popleft()):
            self._missed += 1
            return []
        return [outcome]

    def needs_rebuild(self, now: float) -> bool:
        if not self._missed:
            return False
        self._missed_since = min(self._missed_since, now)
        are_many = self._missed >= _MANY * self._experience.ledger.count
        return now - self._missed_since >= (_SOON if are_many else _IN_TIME)

    def _is_outdated(self, outcome: bytes) -> bool:
        """Whether this robot has been there since."""
        later = rows_of(b"".join(self._experience.added_since(order_of(outcome))))
        gaps = np.abs(later["place"].astype(int) - rows_of(outcome)["place"])
        return bool((gaps <= _NEAR).all(axis=1).any())


def as_moves(outcomes: list[bytes], moves_in: MovesIn) -> list[Move]:
    if not outcomes:
        return []
    columns = moves_in(rows_of(b"".join(outcomes)))
    return [Move(*move) for move in zip(*(column.tolist() for column in columns), strict=True)]
