"""What happened when the robot tried each move at each place. Every table is derived from it."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from dg_nav.learning.learner import LEAST_COST, MOST_COST
from dg_nav.navigation.storage.ledger import PAGE, Ledger
from dg_nav.navigation.storage.outcome import (
    KEY_SIZE,
    OUTCOME,
    find,
    hash_of,
    order_of,
    origin_of,
    rank,
    rows_of,
    split,
    without,
)
from dg_nav.navigation.storage.thinning import Thinning

HISTORY = 32  # outcomes kept for one origin, place and move
CAPACITY = 200_000  # outcomes kept in all: 7 MB
MAX_HORIZONS = 200  # origins whose forgetting is kept; the most recent ones
_NAMED = 1 << 63  # marks the origin of a fleet's member; a lone robot's is drawn at random
_LATELY = 1000  # own moves
_SHELVES = 4096  # on which records lie side by side: an object for each would treble the memory
_LOADED_AT_ONCE = 5000  # outcomes
_PAGES_SWEPT = 8  # at most, in one go

Pair = tuple[int, int]


def origin_named(name: str) -> int:
    """The origin of the fleet's member that has this name."""
    return hash_of(name.encode()) | _NAMED


def _are_forgotten(rows: np.ndarray, horizons: Mapping[int, int]) -> np.ndarray:
    if not horizons:
        return np.zeros(len(rows), bool)
    origins, orders = np.array(sorted(horizons.items()), np.uint64).T
    at = origins.searchsorted(rows["origin"]) % len(origins)
    return (origins[at] == rows["origin"]) & (rows["order"] <= orders[at])


@dataclass(frozen=True)
class Snapshot:
    """Experience as it stood at one moment. Another thread may read it at leisure."""

    cell_size: float
    origin: int
    packed: tuple[bytes, ...]
    horizons: Mapping[int, int] = field(default_factory=dict)
    former: int | None = None

    def outcomes(self) -> np.ndarray:
        """Rows of OUTCOME, oldest first."""
        rows = rows_of(b"".join(self.packed))
        ranked = np.lexsort((rows["origin"], rows["order"]))
        return rows.take(ranked[~_are_forgotten(rows, self.horizons)[ranked]])


class Experience:
    """A set of outcomes, of which the oldest make room: in each record, and in all.

    What is held depends only on which outcomes and horizons were ever taken in, not on their order
    or number. That is all that a fleet needs to agree. A robot on its own may also `thin` it.

    A place is (floor(x / cell_size), floor(y / cell_size)) in the navigator's frame, and so
    outlives any one grid.

    Attributes:
        origin: whose moves `add` records.
        former: the origin that this robot had before it joined a fleet.
        horizons: for each origin that has forgotten, the last order that it forgot.
        clock: no order known is later. A lone robot counts moves; a fleet counts milliseconds.
    """

    def __init__(
        self, cell_size: float, origin: int | None = None, capacity: int = CAPACITY
    ) -> None:
        self.cell_size, self._capacity = cell_size, capacity
        self.origin = secrets.randbits(63) if origin is None else origin
        self.former: int | None = None
        self.horizons: Mapping[int, int] = {}  # replaced, never changed: snapshots share it
        self.clock = 0
        self.ledger, self._thinning = Ledger(), Thinning()
        self._shelves: dict[int, bytes] = {}
        self._own: deque[bytes] = deque(maxlen=_LATELY)
        self._unswept: int | None = None  # the order from which forgotten outcomes may remain

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, name: str | None = None) -> Experience:
        """Go on as the same origin, unless that is a fleet's member whose name is not this one."""
        experience = cls(snapshot.cell_size)
        if name is None or snapshot.origin < _NAMED or snapshot.origin == origin_named(name):
            experience.origin, experience.former = snapshot.origin, snapshot.former
        experience.merge_horizons(snapshot.horizons)
        outcomes = snapshot.outcomes()
        for first in range(0, len(outcomes), _LOADED_AT_ONCE):
            experience.merge(outcomes[first : first + _LOADED_AT_ONCE].tobytes())
        return experience

    def snapshot(self) -> Snapshot:
        """Safe beside `add` in another thread: the copy is one step of the interpreter."""
        pages = tuple(filter(None, tuple(self.ledger.pages)))
        return Snapshot(self.cell_size, self.origin, pages, self.horizons, self.former)

    def add(self, place: Pair, move: Pair, landing: Pair, cost: float) -> None:
        """Trying `move` at `place` led to `place + landing`, at this cost."""
        if not LEAST_COST < cost <= MOST_COST:
            raise ValueError(f"a move's cost must be positive and finite, not {cost}")
        self.clock += 1
        outcome = np.array((self.origin, place, move, landing, cost, self.clock), OUTCOME).tobytes()
        self._own.append(outcome)
        self._thinning.make_room()
        self._take(outcome)

    def added_since(self, order: int) -> list[bytes]:
        """This robot's own latest moves, oldest first."""
        return list(takewhile(lambda each: order_of(each) > order, reversed(self._own)))[::-1]

    def join(self, origin: int) -> None:
        """Be this member of a fleet. What was learned alone stays this robot's to forget."""
        if origin != self.origin:
            is_own = self.origin < _NAMED and self.ledger.count
            self.origin, self.former = origin, self.origin if is_own else None

    def advance(self, order: int) -> None:
        """Whatever happens from now on comes after this."""
        self.clock = max(self.clock, order)

    def merge(self, packed: bytes) -> list[bytes]:
        """Take in outcomes of any origin. Returns those that were new, and worth keeping."""
        return [outcome for outcome in split(packed) if self._take(outcome)]

    def merge_horizons(self, horizons: Mapping[int, int]) -> None:
        """Take in what origins have forgotten. It is gone from snapshots at once."""
        if horizons == self.horizons:
            return
        pairs = sorted([*self.horizons.items(), *horizons.items()], key=lambda pair: pair[::-1])
        latest = sorted(dict(pairs).items(), key=lambda pair: pair[::-1])[-MAX_HORIZONS:]
        if dict(latest) != self.horizons:
            self.horizons, self._unswept = dict(latest), 0 if self.ledger.count else None
            self.advance(latest[-1][1])

    def forget(self, *, keep_others: bool) -> None:
        """Forget this robot's own moves for good. Other robots' are only theirs to forget."""
        if not keep_others:
            self.ledger, self._thinning, self._shelves = Ledger(), Thinning(), {}
        self._own.clear()
        self.clock += 1
        mine = (origin for origin in (self.origin, self.former) if origin is not None)
        self.merge_horizons(dict.fromkeys(mine, self.clock))

    @property
    def is_swept(self) -> bool:
        return self._unswept is None

    def sweep(self) -> None:
        """Free some of the room that forgotten outcomes still take: one tick's worth."""
        freed = 0
        for _ in range(_PAGES_SWEPT):
            if self._unswept is None or freed >= PAGE // 2:
                return
            page, self._unswept = self.ledger.page_from(self._unswept)
            rows = rows_of(page)
            for outcome in split(rows[_are_forgotten(rows, self.horizons)].tobytes()):
                self._drop(outcome)
                freed += 1

    def thin(self) -> None:
        """Drop some of the old moves that can be spared: one tick's worth."""
        for outcome in self._thinning.spare(self.ledger):
            self._drop(outcome)

    def _take(self, outcome: bytes) -> bool:
        key, order = outcome[:KEY_SIZE], order_of(outcome)
        shelf = hash(key) % _SHELVES
        held = self._shelves.get(shelf, b"")
        if find(held, outcome) >= 0 or order <= self.horizons.get(origin_of(outcome), -1):
            return False
        self._shelves[shelf] = held = held + outcome
        self.ledger.add(outcome)
        self._thinning.count(outcome, +1)
        self.advance(order)
        dropped, may_be_full = None, held.count(key) > HISTORY
        record = [each for each in split(held) if each.startswith(key)] if may_be_full else []
        if len(record) > HISTORY:
            self._drop(dropped := min(record, key=rank))
        elif self.ledger.count > self._capacity:
            self._drop(dropped := self.ledger.oldest())
        return dropped != outcome

    def _drop(self, outcome: bytes) -> None:
        shelf = hash(outcome[:KEY_SIZE]) % _SHELVES
        self._shelves[shelf] = without(self._shelves[shelf], outcome)
        self.ledger.remove(outcome)
        self._thinning.count(outcome, -1)
