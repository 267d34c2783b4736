"""Keeps a lone robot's experience from growing with time: only new floor makes it larger.

The oldest moves make room, but never a place's last few. So the robot remembers the rug that it
has avoided for a month, and busy floor is known by its latest moves.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from dg_nav.navigation.storage.ledger import Ledger
from dg_nav.navigation.storage.outcome import place_of, rank, split

ALWAYS_KEPT = 4  # moves from each place: enough to tell slow floor from a push
LEAST_ROOM = 10_000  # moves: three hours on the move, at a cell a second
_BATCH = 64  # moves too many, before a search for spare ones is worth starting


def room_for(places: int) -> int:
    """A move more for each place than is always kept, so that some are always spare."""
    return max(LEAST_ROOM, (ALWAYS_KEPT + 1) * places)


def start_of_unthinned(places: np.ndarray) -> int:
    """Given each kept move's place, oldest first: the move from which hardly any are missing."""
    counts = np.bincount(places)
    if len(places) < room_for(len(counts)):
        return 0
    by_place = places.argsort(kind="stable")
    later_there = counts.cumsum()[places[by_place]] - 1 - np.arange(len(places))
    return int(np.percentile(by_place[later_there >= ALWAYS_KEPT], 10))


class Thinning:
    """Only new moves push old ones out, so a file that holds more than the room opens whole."""

    def __init__(self) -> None:
        self._held: Counter[bytes] = Counter()  # moves from each place
        self._owed = 0  # moves to drop
        self._searched_to: int | None = None  # an order, while a search is under way
        self._passed: set[bytes] = set()  # places whose oldest move that search has kept

    def count(self, outcome: bytes, change: int) -> None:
        place = place_of(outcome)
        self._held[place] += change
        if not self._held[place]:
            del self._held[place]

    def make_room(self) -> None:
        """For a new move, and for one more, so that any excess wears away."""
        self._owed += 2

    def spare(self, ledger: Ledger) -> Iterator[bytes]:
        """One tick's search. The caller drops each outcome before it takes the next."""
        self._owed = max(min(self._owed, ledger.count - room_for(len(self._held))), 0)
        if self._searched_to is None:
            if self._owed < _BATCH:
                return
            self._passed.clear()
        page, self._searched_to = ledger.page_from(self._searched_to or 0)
        for outcome in sorted(split(page), key=rank):
            if not self._owed:
                self._searched_to = None
                return
            place = place_of(outcome)
            if self._held[place] <= ALWAYS_KEPT or place in self._passed:
                self._passed.add(place)
            else:
                self._owed -= 1
                yield outcome
