"""Estimates the delay from a velocity command until odometry shows its effect."""

from __future__ import annotations

import numpy as np

from dg_nav.navigation.geometry import Velocity
from dg_nav.navigation.settings import PERIOD

_MAX_DELAY, _PRIOR_DELAY = 20, 3  # control cycles
_PRIOR_WEIGHT = 0.01  # (rad/s)^2 per squared cycle
_ERROR_DECAY = 0.995  # per cycle with a turn
_MIN_TURN_RATE = 0.3  # rad/s; slower turns are mostly noise


class LatencyEstimator:
    """Selects the delay at which the commanded turn rate best predicts the measured one.

    Attributes:
        latency: that delay, in seconds.
        pending_distance, pending_turn: the metres and radians commanded within it.
    """

    def __init__(self) -> None:
        self._speeds = [0.0] * (_MAX_DELAY + 1)  # newest first
        self._turn_rates = [0.0] * (_MAX_DELAY + 1)
        self._errors = _PRIOR_WEIGHT * (np.arange(_MAX_DELAY + 1.0) - _PRIOR_DELAY) ** 2
        self._delay = _PRIOR_DELAY

    @property
    def latency(self) -> float:
        return self._delay * PERIOD

    @property
    def pending_distance(self) -> float:
        return sum(self._speeds[: self._delay]) * PERIOD

    @property
    def pending_turn(self) -> float:
        return sum(self._turn_rates[: self._delay]) * PERIOD

    def record_cycle(self, command: Velocity, turn: float, elapsed: float) -> None:
        """Record the previous cycle's `command`, and odometry's `turn` in `elapsed` seconds."""
        self._speeds = [command.linear, *self._speeds[:-1]]
        self._turn_rates = [command.angular, *self._turn_rates[:-1]]
        if elapsed > 0 and abs(turn) > _MIN_TURN_RATE * elapsed and any(self._turn_rates):
            errors = (np.array(self._turn_rates) - turn / elapsed) ** 2
            self._errors = _ERROR_DECAY * self._errors + errors
            self._delay = int(self._errors.argmin())
