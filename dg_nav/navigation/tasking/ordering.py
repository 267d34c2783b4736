"""The order in which to visit stops, and where among them to charge.

`costs[a, b]` is the cost from point a to point b, which need not be that of the way back.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

EXACT_UP_TO = 10  # stops
_SHAKES = 30  # fresh starts of the search among more stops
_LONGEST_SHIFT = 3  # stops that are moved together


def better_orders(costs: np.ndarray) -> Iterator[list[int]]:
    """Ways from the first point to the last through all the others. The last yielded is the best.

    Each is quick to find, so the search can be spread over control cycles.
    """
    if len(costs) - 2 <= EXACT_UP_TO:
        yield _exact_order(costs)
        return
    rng = np.random.default_rng(0)
    best = order = _nearest_first(costs)
    for _ in range(_SHAKES):
        while (better := _improved(costs, order)) is not None:
            order = better
            yield best
        best = min(best, order, key=lambda each: total_cost(costs, each))
        a, b, c = sorted(rng.choice(range(1, len(best)), 3, replace=False))
        order = best[:a] + best[b:c] + best[a:b] + best[c:]
    yield best


def total_cost(costs: np.ndarray, order: Sequence[int]) -> float:
    return float(costs[order[:-1], order[1:]].sum())


def _exact_order(costs: np.ndarray) -> list[int]:
    """Held and Karp: `best[subset, last]` is the cheapest way through a subset of the stops."""
    count = len(costs) - 2
    between, stops = costs[1:-1, 1:-1], np.arange(count)
    has = (np.arange(1 << count)[:, None] >> stops) & 1
    best = np.full(has.shape, np.inf)
    best[1 << stops, stops] = costs[0, 1:-1]
    for size in range(2, count + 1):
        subsets, lasts = np.nonzero(has * (has.sum(axis=1, keepdims=True) == size))
        best[subsets, lasts] = (best[subsets ^ (1 << lasts)] + between.T[lasts]).min(axis=1)
    order, subset = [count + 1], (1 << count) - 1
    while subset:
        last = int((best[subset] + costs[1:-1, order[-1]]).argmin())
        order.append(last + 1)
        subset ^= 1 << last
    return [0, *reversed(order)]


def _nearest_first(costs: np.ndarray) -> list[int]:
    order, left = [0], list(range(1, len(costs) - 1))
    while left:
        order.append(left.pop(int(costs[order[-1], left].argmin())))
    return [*order, len(costs) - 1]


def _improved(costs: np.ndarray, order: list[int]) -> list[int] | None:
    """The best order that reverses one stretch or moves a short one, if that is cheaper."""
    hop = costs[np.ix_(order, order)]
    forth, back = hop.diagonal(1), hop.diagonal(-1)
    turning = np.r_[0, (forth - back).cumsum()]
    # Each table is [a, b]: the gain from a change that cuts the links after positions a and b.
    gains = forth[:, None] + forth - hop[:-1, :-1] - hop[1:, 1:] + turning[:-1] - turning[1:, None]
    a, b = _peak(gains := np.triu(gains, 2))
    most, changed = gains[a, b], order[: a + 1] + order[b:a:-1] + order[b + 1 :]
    for size in range(1, _LONGEST_SHIFT + 1):
        taken_out = forth[:-size] + forth[size:] - hop.diagonal(size + 1)
        gains = taken_out[:, None] + forth - hop[:-1, 1:-size].T - hop[size:-1, 1:]
        a, b = _peak(gains := np.triu(gains, size + 1) + np.tril(gains, -1))
        if gains[a, b] > most:
            rest, at = order[: a + 1] + order[a + size + 1 :], b + 1 - size * (b > a)
            most, changed = gains[a, b], rest[:at] + order[a + 1 : a + size + 1] + rest[at:]
    return changed if most > 1e-6 else None


def _peak(table: np.ndarray) -> tuple[int, int]:
    return divmod(int(table.argmax()), table.shape[1])


class Budget(NamedTuple):
    """What the battery allows, as a cost."""

    now: float  # before the robot must turn for home
    charged: float  # the same after charging
    homeward: float  # more that may be spent on the way home


def charging_plan(
    costs: np.ndarray, order: Sequence[int], dock: int, budget: Budget, overhead: float
) -> list[int]:
    """The places in `order` after which to charge, for the least cost; the latest of equals.

    Each charge costs `overhead` besides its detour. Empty if none is needed, or none would do.
    """
    legs = [costs.item(a, b) for a, b in pairwise(order)]
    home, out = costs[order, dock].tolist(), costs[dock, order].tolist()
    onward: dict[int, tuple[float, list[int]]] = {}  # the best from the dock, by the next stop

    def best_from(first: int, spent: float, allowed: float) -> tuple[float, list[int]]:
        best: tuple[float, list[int]] = (math.inf, [])
        for at in range(first, len(order)):
            is_start = at == 0  # where the robot is, whatever its charge
            if not is_start and spent > min(allowed, allowed + budget.homeward - home[at]):
                break
            if at == len(legs):
                return min((spent, []), best)
            cost = spent + home[at] + overhead + onward[at + 1][0]
            if cost <= best[0] + 1e-9 and cost < math.inf:
                best = cost, [at, *onward[at + 1][1]]
            spent += legs[at]
        return best

    for first in range(len(order) - 1, 0, -1):
        onward[first] = best_from(first, out[first], budget.charged)
    return best_from(0, 0.0, budget.now)[1]
