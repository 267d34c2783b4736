"""Outcomes by time, with the hashes by which two robots find where theirs differ."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import reduce
from itertools import pairwise
from operator import xor
from typing import NamedTuple

import numpy as np

from dg_nav.navigation.storage.outcome import SIZE, hash_of, order_of, rank, rows_of, split, without

PAGE = 128  # outcomes


class Span(NamedTuple):
    """The outcomes with `start <= order < end`, and the exclusive or of their hashes."""

    start: int
    end: int
    digest: int


def _digest(outcomes: Iterable[bytes]) -> int:
    return reduce(xor, map(hash_of, outcomes), 0)


class Ledger:
    """A set of outcomes in immutable pages, so that a change is cheap and a snapshot cheaper.

    A page holds, in any order, the outcomes from its own start up to the next page's.
    """

    def __init__(self) -> None:
        self.count = self.digest = 0
        self.pages = [b""]
        self._starts, self._digests = [0], [0]

    def add(self, outcome: bytes) -> None:
        page = self._page_at(order_of(outcome))
        self._rewrite(page, self.pages[page] + outcome, outcome, +1)
        if len(self.pages[page]) > PAGE * SIZE:
            self._halve(page)

    def remove(self, outcome: bytes) -> None:
        page = self._page_at(order_of(outcome))
        self._rewrite(page, without(self.pages[page], outcome), outcome, -1)
        first = max(page - 1, 0)
        pair = self.pages[first : first + 2]
        if len(pair) == 2 and (not all(pair) or sum(map(len, pair)) <= PAGE * SIZE // 2):
            self.pages[first : first + 2] = [b"".join(pair)]
            self._digests[first] ^= self._digests.pop(first + 1)
            del self._starts[first + 1]

    def oldest(self) -> bytes:
        rows = rows_of(self.pages[0])
        return min(split(rows[rows["order"] == rows["order"].min()].tobytes()), key=rank)

    def page_from(self, order: int) -> tuple[bytes, int | None]:
        """The page that covers this order, and the order at which the next begins, if any does."""
        page = self._page_at(order)
        return self.pages[page], self._starts[page + 1] if page + 1 < len(self.pages) else None

    def digest_of(self, start: int, end: int) -> int:
        first, last = self._page_at(start), self._page_at(end - 1)
        digest = reduce(xor, self._digests[first + 1 : last], 0)
        for page in {first, last}:
            is_whole = start <= self._starts[page] and page < self._page_at(end)
            digest ^= (
                self._digests[page] if is_whole else _digest(split(self._part(page, start, end)))
            )
        return digest

    def describe(self, start: int, end: int, most_spans: int) -> tuple[bytes, list[Span]]:
        """The outcomes in that stretch if one page holds them, or else its parts, oldest first."""
        first, last = self._page_at(start), self._page_at(end - 1)
        if first == last:
            return self._part(first, start, end)[: PAGE * SIZE], []
        stride = (last - first) // most_spans + 1
        cuts = [start, *self._starts[first + stride : last + 1 : stride], end]
        return b"", [Span(*ends, self.digest_of(*ends)) for ends in pairwise(cuts)]

    def _page_at(self, order: int) -> int:
        return bisect_right(self._starts, order) - 1

    def _part(self, page: int, start: int, end: int) -> bytes:
        rows = rows_of(self.pages[page])
        orders = rows["order"]
        return rows[(orders >= np.uint64(start)) & (orders < np.uint64(end))].tobytes()

    def _rewrite(self, page: int, content: bytes, outcome: bytes, change: int) -> None:
        mark = hash_of(outcome)
        self.pages[page] = content
        self._digests[page] ^= mark
        self.digest ^= mark
        self.count += change

    def _halve(self, page: int) -> None:
        rows = rows_of(self.pages[page])
        orders = np.unique(rows["order"])
        if len(orders) > 1:
            middle = orders[len(orders) // 2]
            is_late = rows["order"] >= middle
            early, late = rows[~is_late].tobytes(), rows[is_late].tobytes()
            digest = _digest(split(late))
            self.pages[page : page + 1] = [early, late]
            self._digests[page : page + 1] = [self._digests[page] ^ digest, digest]
            self._starts.insert(page + 1, int(middle))
