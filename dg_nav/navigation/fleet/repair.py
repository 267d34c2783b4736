"""Fetches from one peer whatever this robot lacks, by narrowing down where their hashes differ."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

from dg_nav.navigation.storage.ledger import Ledger, Span
from dg_nav.navigation.storage.outcome import LAST_ORDER

_PATIENCE = 2.0  # seconds before a question is asked again
_TRIES = 5
_MOST_SPANS = 1000
_CHECKS = 4  # spans compared in one tick


class Repair:
    """One question at a time, about the newest stretch in doubt, so the asker sets the pace."""

    def __init__(self, peer: int, digest: int) -> None:
        self.peer = peer
        self._doubts = deque([Span(0, LAST_ORDER, digest)], _MOST_SPANS)  # with the peer's hashes
        self._asked_at, self._tries = -math.inf, 0

    @property
    def is_over(self) -> bool:
        return not self._doubts

    def question(self, now: float, ledger: Ledger) -> Span | None:
        """The stretch to ask about now, with this robot's hash of it."""
        if now - self._asked_at < _PATIENCE:
            return None
        if self._tries == _TRIES:
            self._doubts.clear()
        for _ in range(min(_CHECKS, len(self._doubts))):
            start, end, theirs = self._doubts[-1]
            if (ours := ledger.digest_of(start, end)) != theirs:
                self._asked_at, self._tries = now, self._tries + 1
                return Span(start, end, ours)
            self._settle()
        return None

    def take_answer(self, parts: Sequence[Span]) -> None:
        """The peer has sent its outcomes, or has cut the stretch into these parts."""
        if self._doubts and self._tries:
            self._settle()
            self._doubts += parts

    def _settle(self) -> None:
        self._doubts.pop()
        self._asked_at, self._tries = -math.inf, 0
