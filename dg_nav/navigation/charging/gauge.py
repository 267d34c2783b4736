"""The battery's charge, as a share of its usable span and with passing sags left out."""

from __future__ import annotations

import math
from collections import deque

SILENT_AFTER = 60.0  # seconds; a Create 3 may speak only every ten
_LASTS = 3.0  # seconds that a level must hold before it is believed


class Gauge:
    def __init__(self, empty: float, full: float) -> None:
        self._empty, self._span = empty, full - empty
        self._readings: deque[tuple[float, float]] = deque()
        self.charge: float | None = None
        self._out_of_scale = False  # the robot reports 0 to 100 where 0 to 1 was expected

    @property
    def fault(self) -> str | None:
        if self._out_of_scale:
            return "the battery reads above full: set battery_empty and battery_full"
        return None

    @property
    def remark(self) -> str:
        unheard = "no battery_state yet: without it the robot never goes to charge"
        return unheard if self.charge is None else ""

    def is_silent(self, now: float) -> bool:
        """Whether readings came, and have stopped."""
        return bool(self._readings) and now - self._readings[-1][0] > SILENT_AFTER

    def update(self, now: float, percentage: float | None) -> None:
        readings = self._readings
        if percentage is not None and math.isfinite(percentage):
            share = (percentage - self._empty) / self._span
            self._out_of_scale = share > 2 or (self._out_of_scale and share > 1)
            readings.append((now, min(max(share, 0.0), 1.0)))
        # Each reading holds until the next, so the last one before the window still counts.
        while len(readings) > 1 and readings[1][0] <= now - _LASTS:
            readings.popleft()
        if readings:
            shares = [share for _, share in readings]
            known = shares[0] if self.charge is None else self.charge
            self.charge = min(max(known, min(shares)), max(shares))
