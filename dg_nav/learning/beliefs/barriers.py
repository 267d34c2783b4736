"""Ways that may be closed, and how belief in that drifts while nobody looks."""

from __future__ import annotations

import numpy as np

SHUT = 0.75  # The chance of being closed above which a way counts as shut.
DOOR_DOUBT = 0.1  # The chance that a way which has closed before has closed again.
WALL_OPENING = 5e-8  # For each move, the chance that a way never seen open opens.
DOOR_OPENING = 0.0045  # The scale of `opening_rate`.
DOOR_PATIENCE = 300.0  # In moves: how long a door with no history is guessed to stay shut.


def opening_rate(reopenings: np.ndarray, time_shut: np.ndarray) -> np.ndarray:
    """How fast hope returns for a shut door, for each move.

    A door that opens at rate r is best retried at a rate that goes with the square root of r,
    which balances wasted tries against missed shortcuts. r comes from the door's own history.
    """
    return DOOR_OPENING * np.sqrt((1 + reopenings) / (DOOR_PATIENCE + time_shut))


class Barriers:
    """A set of ways: cells, or single moves.

    Attributes:
        closed: the chance that each is closed now.
        seen_open: whether it is known to have been open, so that it is a door if it is shut.
    """

    def __init__(self, shape: int | tuple[int, int], doubt: float, doubt_time: float) -> None:
        """`doubt` is the chance that a way has closed if it was open `doubt_time` or more ago."""
        self.closed = np.full(shape, doubt)
        self.seen_open = np.ones(shape, bool)
        self._doubt, self._doubt_time = doubt, doubt_time
        self._reopenings = np.zeros(shape, np.float32)
        self._time_shut = np.zeros(shape, np.float32)

    def pass_through(self, way: int | np.ndarray | tuple[int, int]) -> None:
        """The robot got through, so the way is open."""
        self._reopenings[way] += (self.closed[way] > SHUT) & self.seen_open[way]
        self.closed[way] = self._doubt / 10
        self.seen_open[way] = True

    def age(self, moves: int) -> None:
        """Let time pass: shut ways may have opened, and open ones may have closed."""
        shut = self.closed > SHUT
        doors = shut & self.seen_open
        self._time_shut[doors] += moves
        rates = opening_rate(self._reopenings[doors], self._time_shut[doors])
        self.closed[doors] *= np.exp(-moves * rates)
        self.closed[shut & ~doors] *= np.exp(-moves * WALL_OPENING)
        doubt = np.where(self._reopenings > 0, DOOR_DOUBT, self._doubt)
        pull = (self.seen_open & ~shut) * -np.expm1(-moves / self._doubt_time)
        self.closed += pull * (doubt - self.closed)
