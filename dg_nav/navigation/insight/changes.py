"""Where a floor has turned bad, or come good, judged by the moves made on it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from dg_nav.navigation.insight.patches import Patchwork

_LOOK_BACK = 12  # moves before a turn that show how the floor used to be
_SHARP = 0.7  # the least change in the share of moves that go badly
_CHANCE_GAIN = 1.0  # the evidence that a place's best turn shows by luck, on a faultless floor
_GAIN_FOR_MISHAPS = 12.0  # and how that grows with the share of moves that usually go badly


class Changes(NamedTuple):
    trend: np.ndarray  # [place]: 1 if it has turned bad, -1 if it has come good, else 0
    since: np.ndarray  # [place]: the first move that showed it, else 0


def find_changes(floor: Patchwork, bad: np.ndarray, usual: float) -> Changes:
    """`bad[move]` marks the moves that went badly, oldest first. On plain floor, `usual` of all do.

    A place seldom has enough moves to be sure alone, so neighbours that agree pool their evidence.
    """
    by_place = floor.index.argsort(kind="stable")
    turns, trends, gains = _best_turns(bad[by_place], floor.index[by_place])
    moves, count = by_place[turns], len(floor.places)
    gains = (gains - _CHANCE_GAIN - _GAIN_FOR_MISHAPS * usual).clip(0)
    evidence = np.bincount(floor.index[moves], trends * gains, count)

    enough = 3 + math.log(1 + count)  # a larger floor has more room for flukes
    trend, since = np.zeros((2, count), int)
    for sign in (1, -1):
        trend[floor.backed(sign * evidence > 0, sign * evidence, enough)] = sign
    since[floor.index[moves]] = moves
    return Changes(trend, since * abs(trend))


def _best_turns(bad: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each series of one place's moves that has a lasting turn: where, which way, how sure.

    The evidence is the log likelihood that two shares of bad moves gain over one.
    """
    at, lengths = np.arange(len(bad)), np.bincount(series)
    end = lengths.cumsum()[series]
    start = np.maximum(end - lengths[series], at - _LOOK_BACK)
    flips = (at > start) & (bad != np.roll(bad, 1))
    at, start, end = at[flips], start[flips], end[flips]

    bad_until = np.append(0, bad.cumsum())
    before, after = bad_until[at] - bad_until[start], bad_until[end] - bad_until[at]
    rise = after / (end - at) - before / (at - start)
    gains = _fit(before, at - start) + _fit(after, end - at) - _fit(before + after, end - start)
    lasts = (bad[end - 1] == (rise > 0)) | (bad[end - 2] == (rise > 0))

    sharp = np.flatnonzero((abs(rise) >= _SHARP) & lasts)
    sharp = sharp[(-gains[sharp]).argsort()]
    best = sharp[np.unique(series[at[sharp]], return_index=True)[1]]
    return at[best], np.sign(rise[best]), gains[best]


def _fit(bad: np.ndarray, moves: np.ndarray) -> np.ndarray:
    return xlogy(bad, bad / moves) + xlogy(moves - bad, 1 - bad / moves)
