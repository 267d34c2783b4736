"""How far, and how long, a trip still has to go."""

from __future__ import annotations

import math
import statistics
from collections import deque
from typing import NamedTuple

import numpy as np

from dg_nav.navigation.control.path_follower import PathFollower
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import to_points
from dg_nav.navigation.insight.footing import SLOW_PACE
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.settings import Settings

_EVERY = 1.0  # seconds between estimates; in between, the last is counted down
_STRIDE, _CHORD = 0.04, 0.7  # metres between samples of the floor, and of the way pulled straight
_DODGE, _NO_DODGING = 0.2, 0.45  # metres aside that the robot may go, but not so near either end
_BEND_SHARE = 0.6  # of a turn's time that is lost when it is made on the move
_SETTLING = 0.45  # seconds from the last command to `arrived`
_TRIPS_KEPT, _TELLING_TRIP = 25, 5.0  # the latter in seconds


class Remainder(NamedTuple):
    seconds: float
    metres: float


class Arrival:
    """The learned pace along the route, plus its turns, scaled by how past trips bore that out."""

    def __init__(self) -> None:
        self._trip: PathFollower | None = None
        self._promise: tuple[float, float] | None = None  # when the trip began, and its estimate
        self._overruns = deque([1.0] * 5, maxlen=_TRIPS_KEPT)
        self._last, self._last_at = Remainder(0, 0), -math.inf

    def estimate(
        self,
        trip: PathFollower | None,
        at: RobotState | None,
        knowledge: Knowledge,
        settings: Settings,
    ) -> Remainder | None:
        """Call every tick. None while there is no way to go by."""
        if trip is not self._trip and at is not None:
            self._learn(at.now)
            self._trip, self._promise, self._last_at = trip, None, -math.inf
        if trip is None or at is None or not len(trip.plan):
            return None
        if at.now - self._last_at >= _EVERY:
            seconds, metres = remainder(trip, at, knowledge, settings)
            self._promise = self._promise or (at.now, seconds)
            self._last = Remainder(seconds * statistics.median(self._overruns), metres)
            self._last_at = at.now
        elapsed = at.now - self._last_at
        metres = self._last.metres - elapsed * abs(at.command.linear)
        return Remainder(max(self._last.seconds - elapsed, 0.0), max(metres, 0.0))

    def _learn(self, now: float) -> None:
        if self._trip is not None and self._trip.arrived and self._promise is not None:
            began, seconds = self._promise
            if seconds >= _TELLING_TRIP:
                self._overruns.append(min((now - began) / seconds, 2.0))


def remainder(
    trip: PathFollower, at: RobotState, knowledge: Knowledge, settings: Settings
) -> Remainder:
    """Points and directions are complex numbers here."""
    way = np.r_[complex(at.pose.x, at.pose.y), trip.plan @ (1, 1j)]
    chords = np.diff(_resampled(way, _CHORD))
    metres, speed = float(np.abs(chords).sum()), settings.allowed_speed
    is_there = metres < 2 * _STRIDE
    headings = np.exp(1j * at.pose.yaw) * np.ones(1) if is_there else chords
    turns = _BEND_SHARE * np.abs(np.angle(headings[1:] * headings[:-1].conj())).sum()
    turns += abs(np.angle(headings[0] * np.exp(-1j * at.pose.yaw)))
    if (
        final_turn := abs(np.angle(headings[-1] * np.exp(-1j * trip.goal.yaw)))
    ) > trip.spec.yaw_tolerance:
        turns += final_turn
    seconds = _SETTLING + turns / settings.max_turn_rate
    if not is_there:
        seconds += (metres + _metres_lost(way, knowledge)) / speed
        seconds += (speed - at.command.linear / 2) / settings.max_acceleration
    return Remainder(float(seconds), metres)


def _resampled(way: np.ndarray, spacing: float) -> np.ndarray:
    along = np.r_[0, np.abs(np.diff(way)).cumsum()]
    return np.interp(np.linspace(0, along[-1], int(along[-1] / spacing) + 2), along, way)


def _metres_lost(way: np.ndarray, knowledge: Knowledge) -> float:
    """To slow floor. Where the route only clips some, the robot will steer round it."""
    floor, points = knowledge.floor, _resampled(way, _STRIDE)
    steps = np.diff(points)
    along = np.abs(steps).cumsum()
    room = np.clip(np.minimum(along, along[-1] - along) - _NO_DODGING, 0, _DODGE)
    lanes = points[1:] - steps / 2 + np.outer([0, 1j, -1j], room * np.exp(1j * np.angle(steps)))
    owners = floor.owner[floor.raster.pixels(to_points(lanes.ravel()))]
    cells, index = np.unique(owners, return_inverse=True)
    is_floor, paces = (cells >= 0) & floor.grid.free[cells], np.full(len(cells), np.inf)
    paces[is_floor] = knowledge.learner.likely_paces(cells[is_floor])
    ahead, left, right = paces[index].reshape(lanes.shape)
    is_slowed = np.isfinite(ahead) & ((np.minimum(left, right) > SLOW_PACE) | (ahead < SLOW_PACE))
    return float(np.where(is_slowed, ahead - 1, 0) @ np.abs(steps))
