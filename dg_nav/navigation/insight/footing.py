"""What experience says of each place: whether its floor is slow or unreliable, and what it costs.

It reads outcomes alone, so it is the same for every learner, and needs no map.
"""

from __future__ import annotations

import numpy as np
from scipy.special import bdtrc

from dg_nav.navigation.insight.changes import find_changes
from dg_nav.navigation.insight.patches import Patchwork
from dg_nav.navigation.storage.experience import HISTORY
from dg_nav.navigation.storage.thinning import start_of_unthinned

SLOW_PACE = 1.6  # times what a move takes on good floor
_ENOUGH_SLOW_MOVES = 3  # in a patch, since a single push can look like slow floor
_USUAL_MISHAPS = (0.01, 0.25)  # the range of what counts as plain floor
_UNRELIABLE = 0.05  # the least share of mishaps
_FALSE_ALARMS = 0.05  # unreliable places to be expected on a whole floor that has none
_FEWEST_RECENT = 2_000  # moves
_SUSPECT = 0.05  # chance below which floor is no guide to what is usual
_LEAST_HEADWAY = 0.2  # share of a move's length, so that floor that never gave way has a pace


class Footing:
    """Arrays by place, for the places that have been driven from. Costs are in straight cells.

    A *mishap* is a move that ended in another cell than was meant, or was slow where most are not.
    Where the floor has changed, only the moves since then describe it.

    Attributes:
        places: `[place, 2]`.
        moves: how many describe it.
        pace: the cost of a cell's length of headway, which is 1 on good floor.
        former_pace: the same before it changed.
        mishaps: how many of `moves` were.
        slow: most of its moves are.
        unreliable: it is not slow, but has more mishaps than chance explains.
        spent, lost: the cost of its recent moves, and how much of that gained no headway.
        trend: 1 if it has turned bad, -1 if it has come good, else 0.
        changed_ago: the cost of all the moves kept since then, or inf.
    """

    def __init__(self, outcomes: np.ndarray) -> None:
        """`outcomes` are rows of OUTCOME, oldest first, of any number of robots."""
        self.patchwork = floor = Patchwork(outcomes["place"])
        self.places = floor.places
        move, landing = outcomes["move"].astype(float), outcomes["landing"]
        cost, length = outcomes["cost"].astype(float), np.hypot(*move.T).clip(1)
        headway = np.einsum("md,md->m", move, landing) / length
        was_slow = cost > SLOW_PACE * length
        strayed = (move[:, 0] != landing[:, 0]) | (move[:, 1] != landing[:, 1])
        bad, order = was_slow | strayed, np.arange(len(outcomes))

        usual = _usual_share(floor, bad)
        self.trend, since = find_changes(floor, bad, usual)
        self.changed_ago = np.where(self.trend, cost[::-1].cumsum()[::-1][since], np.inf)
        current = order >= since[floor.index]

        def pace_of(chosen: np.ndarray) -> np.ndarray:
            least = np.maximum(_LEAST_HEADWAY * floor.total(length * chosen), _LEAST_HEADWAY)
            gained = np.maximum(floor.total(headway * chosen), least)
            return np.maximum(floor.total(cost * chosen) / gained, 1)

        self.pace, self.former_pace = pace_of(current), pace_of(~current)
        self.moves = floor.total(current)
        slow_moves = floor.total(was_slow & current)
        self.slow = floor.backed(2 * slow_moves > self.moves, slow_moves, _ENOUGH_SLOW_MOVES)
        # A cell at the edge of slow floor is slow in part, which is no mishap.
        by_slow_floor = (floor.nearby(self.slow) > 0)[floor.index]
        self.mishaps = floor.total(current & (strayed | was_slow & ~by_slow_floor))
        self.unreliable = self._beyond_chance(usual)

        recent = order >= _start_of_whole(floor.index, outcomes)
        self.spent = floor.total(cost * recent)
        self.lost = floor.total((cost - headway) * (recent & current)).clip(0, self.spent)

    def _beyond_chance(self, usual: float) -> np.ndarray:
        """Each place is judged alone, and also together with its neighbours."""
        moves, mishaps = self.moves * ~self.slow, self.mishaps * ~self.slow
        least, rare = max(_UNRELIABLE, 2 * usual), _FALSE_ALARMS / (1 + len(moves))

        def stands_out(mishaps: np.ndarray, moves: np.ndarray) -> np.ndarray:
            return (mishaps >= least * moves) & (_chance_of(mishaps, moves, usual) < rare)

        together = stands_out(self.patchwork.nearby(mishaps), self.patchwork.nearby(moves))
        return stands_out(mishaps, moves) | (together & (mishaps > 2 * usual * moves))


def _usual_share(floor: Patchwork, was_bad: np.ndarray) -> float:
    """Of moves that go badly, leaving out the floor that is worse than the rest."""
    bad, moves = floor.total(was_bad), floor.total(np.ones(len(was_bad)))
    plain = (2 * bad <= moves) | (moves < _ENOUGH_SLOW_MOVES)
    share = bad[plain].sum() / max(moves[plain].sum(), 1)
    plain &= _chance_of(floor.nearby(bad), floor.nearby(moves), share) > _SUSPECT
    return float(np.clip(bad[plain].sum() / max(moves[plain].sum(), 1), *_USUAL_MISHAPS))


def _chance_of(bad: np.ndarray, moves: np.ndarray, share: float) -> np.ndarray:
    """That so many moves go badly, or more, if this share of all do."""
    return np.where(bad > 0, bdtrc((bad - 1).clip(0), moves.astype(int), share), 1)


def _start_of_whole(places: np.ndarray, outcomes: np.ndarray) -> int:
    """The move from which nearly all are still kept, so that each route counts as it is driven.

    Busy floor keeps only its latest, so further back there are only the ways seldom taken.
    """
    robots = np.unique(outcomes["origin"], return_inverse=True)[1]
    records = (robots * len(places) + places) * 9 + outcomes["move"].astype(int) % 3 @ (1, 3)
    _, firsts, kept = np.unique(records, return_index=True, return_counts=True)
    full = firsts[kept >= HISTORY]
    start = max(int(np.percentile(full, 90)) if len(full) else 0, start_of_unthinned(places))
    return min(start, max(len(places) - _FEWEST_RECENT, 0))
