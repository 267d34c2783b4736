"""The times of the week at which a round may run."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = 24 * 60
_SPAN = re.compile(r"(\d\d?):([0-5]\d)\s*[-\N{EN DASH}]\s*(\d\d?):([0-5]\d)")


@dataclass(frozen=True)
class Hours:
    """A span that passes midnight belongs to the day on which it begins."""

    shifts: tuple[tuple[int, int], ...]  # minutes from Monday 00:00, and length in minutes

    @classmethod
    def read(cls, spans: Sequence[str], days: Sequence[str]) -> Hours:
        """From text such as `22:00-06:00` and `mon`."""
        times, weekdays = sorted(set(map(_span, spans))), sorted(set(map(_day, days)))
        return cls(
            tuple((day * _DAY + start, length) for day in weekdays for start, length in times)
        )

    def include(self, time: datetime) -> bool:
        minute = time.weekday() * _DAY + time.hour * 60 + time.minute
        return any((minute - start) % (7 * _DAY) < length for start, length in self.shifts)


def _span(text: str) -> tuple[int, int]:
    if match := _SPAN.fullmatch(text):
        start, end = (60 * int(match[hour]) + int(match[hour + 1]) for hour in (1, 3))
        if start < _DAY and end <= _DAY and start != end:
            return start, (end - start) % _DAY or _DAY
    raise ValueError(
        f"hours are two different times, such as 08:00-17:30, not {reprlib.repr(text)}"
    )


def _day(text: str) -> int:
    for index, name in enumerate(DAYS):
        if len(text) >= 3 and name.startswith(text.lower()):
            return index
    raise ValueError(f"days are names, such as [mon, tuesday], not {reprlib.repr(text)}")
