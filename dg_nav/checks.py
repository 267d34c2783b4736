"""Checks for what people type. Each returns the value, or raises a ValueError that says why not."""

from __future__ import annotations

import contextlib
import difflib
import reprlib
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

FARTHEST = 1e8  # metres from a frame's origin: past any UTM northing, and within 32 bits of cells
SWITCH_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def nearest(name: object, known: Collection[str], cutoff: float = 0.6) -> str | None:
    """The known name that this one may be a slip for."""
    by_lower_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(str(name).lower(), by_lower_case, 1, cutoff)
    return by_lower_case[close[0]] if close else None


def check_keys(
    mapping: object, what: str, *, required: Collection[str] = (), optional: Collection[str] = ()
) -> dict:
    """`mapping`, if it has every required key and no unknown one. `what` names it in errors."""
    if not isinstance(mapping, dict):
        raise ValueError(f"{what} must hold 'key: value' pairs, not {reprlib.repr(mapping)}")
    known = [*required, *optional]
    for key in mapping:
        if key not in known:
            near = nearest(key, known)
            hint = f"did you mean '{near}'?" if near else f"known keys: {', '.join(known)}"
            raise ValueError(f"{what} has the unknown key {reprlib.repr(key)}; {hint}")
    for key in required:
        if key not in mapping:
            raise ValueError(f"{what} lacks the key '{key}'")
    return mapping


def number(
    value: object, what: str, low: float = -sys.float_info.max, high: float = sys.float_info.max
) -> float:
    """`value` as a float, if it is a finite number from `low` to `high`."""
    value = value.item() if isinstance(value, np.generic) else value
    finite = isinstance(value, int | float) and abs(value) <= sys.float_info.max
    if isinstance(value, bool) or not isinstance(value, int | float) or not finite:
        raise ValueError(f"{what} must be a finite number, not {reprlib.repr(value)}")
    if value < low:
        raise ValueError(f"{what} must be at least {low:g}, not {value:g}")
    if value > high:
        raise ValueError(f"{what} must be at most {high:g}, not {value:g}")
    return float(value)


def numbers(values: object, what: str, count: int, most: float = FARTHEST) -> tuple[float, ...]:
    """`values` as floats, if it is a list of `count` numbers, none farther from 0 than `most`."""
    if not isinstance(values, list | tuple) or len(values) != count:
        raise ValueError(f"{what} must be a list of {count} numbers, not {reprlib.repr(values)}")
    return tuple(number(value, f"each value of {what}", -most, most) for value in values)


def as_numbers(value: Any) -> Any:
    """Text, or a list of it, as the numbers that it spells. The rest is left for `number`."""
    if isinstance(value, list):
        return [as_numbers(each) for each in value]
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            return float(value)
    return value


def switch(value: object, what: str) -> bool:
    if (is_on := SWITCH_WORDS.get(str(value).lower())) is None:
        raise ValueError(f"{what} must be true or false, not {reprlib.repr(value)}")
    return is_on


def choice(value: object, what: str, choices: Collection[str]) -> str:
    """`value` in lower case, if it is one of these."""
    if (word := str(value).lower()) not in choices:
        raise ValueError(f"{what} must be one of {', '.join(choices)}, not {reprlib.repr(value)}")
    return word
