"""Named places and rounds, and the YAML file that holds them."""

from __future__ import annotations

import math
import os
import re
import reprlib
import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dg_nav.checks import (
    SWITCH_WORDS,
    as_numbers,
    check_keys,
    choice,
    nearest,
    number,
    numbers,
    switch,
)
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.tasking.hours import DAYS, Hours
from dg_nav.user_file import naming
from dg_nav.yaml_file import read_yaml

MAX_PLACES = 1000
MAX_STOPS = 200  # of one round, and of clicked points
MAX_WAIT = 24 * 3600  # seconds
_ROUND_KEYS = ("wait", "repeat", "order", "hours", "days", "end_at_dock", "resume")
_ORDERS = ("given", "cheapest")


class Place(NamedTuple):
    name: str
    pose: Pose
    has_heading: bool = True
    wait: float = 0.0  # seconds to stay, when it is a stop


class Round(NamedTuple):
    name: str
    stops: tuple[Place, ...]
    laps: float = 1  # inf for no end
    is_reordered: bool = False
    hours: Hours | None = None
    ends_at_dock: bool = False
    resumes: bool = False  # unasked, after a restart


@dataclass(frozen=True)
class Places:
    places: dict[str, Place] = field(default_factory=dict)
    rounds: dict[str, Round] = field(default_factory=dict)

    def find(self, name: str) -> Place | Round:
        if not self.places:
            raise ValueError("there are no named places: set the parameter places_file")
        return _look_up(name, {**self.places, **self.rounds}, "place or round")


def load_places(path: str | os.PathLike[str]) -> Places:
    """Any fault is a ValueError that names the file."""
    content = read_yaml(path, as_text=True)  # so that rooms 007 and 1.10 keep their names
    with naming(path):
        check_keys(content, "the file", required=["places"], optional=["rounds"])
        places = {name: _place(name, at) for name, at in _named(content, "places").items()}
        rounds = {
            name: _round(name, entry, places) for name, entry in _named(content, "rounds").items()
        }
        for name in places.keys() & rounds.keys():
            raise ValueError(f"{name!r} names both a place and a round")
    return Places(places, rounds)


def _named(content: dict, section: str) -> dict[str, Any]:
    entries = content.get(section) or {}
    if not isinstance(entries, dict) or len(entries) > MAX_PLACES:
        raise ValueError(f"{section} must be at most {MAX_PLACES} lines of the form 'name: ...'")
    named = {}
    for key, entry in entries.items():
        if (name := _name(key)) in named:
            raise ValueError(f"the name {name!r} is given twice")
        named[name] = entry
    return named


def _name(value: object) -> str:
    if not (isinstance(value, str) and 0 < len(value.strip()) <= 200):
        raise ValueError(f"a name is text of 1 to 200 characters, not {reprlib.repr(value)}")
    if re.search("[\0\ud800-\udfff]", value):  # no ROS message can carry these
        raise ValueError(f"the name {value!r} has a character that is not text")
    return unicodedata.normalize("NFC", value.strip())


def _look_up(value: object, known: dict[str, Any], kind: str) -> Any:
    if (name := _name(value)) not in known:
        near = nearest(name, known)
        hint = f"; did you mean {near!r}?" if near else ""
        raise ValueError(f"there is no {kind} named {name!r}{hint}")
    return known[name]


def _place(name: str, at: object) -> Place:
    if not (isinstance(at, list) and len(at) in (2, 3)):
        raise ValueError(f"place {name!r} must be [x, y] or [x, y, yaw], not {reprlib.repr(at)}")
    pose = Pose(*numbers(as_numbers(at), f"place {name!r}", len(at)))
    if abs(pose.yaw) > 2 * math.pi + 0.01:
        raise ValueError(f"the yaw of place {name!r} must be in radians, not {pose.yaw:g}")
    return Place(name, pose, has_heading=len(at) == 3)


def _round(name: str, entry: object, places: dict[str, Place]) -> Round:
    entry = {"stops": entry} if isinstance(entry, list) else entry
    entry = check_keys(entry, f"round {name!r}", required=["stops"], optional=_ROUND_KEYS)
    with naming(f"round {name!r}"):
        if not (isinstance(entry["stops"], list) and 0 < len(entry["stops"]) <= MAX_STOPS):
            raise ValueError(f"stops must be a list of 1 to {MAX_STOPS} places")
        return Round(
            name,
            tuple(_stop(stop, entry.get("wait", 0), places) for stop in entry["stops"]),
            laps=_laps(entry.get("repeat", "false")),
            is_reordered=choice(entry.get("order", "given"), "order", _ORDERS) == "cheapest",
            hours=_hours(entry) if entry.keys() & {"hours", "days"} else None,
            ends_at_dock=switch(entry.get("end_at_dock", False), "end_at_dock"),
            resumes=switch(entry.get("resume", False), "resume"),
        )


def _stop(entry: object, usual_wait: object, places: dict[str, Place]) -> Place:
    stop = entry if isinstance(entry, dict) else {"place": entry}
    check_keys(stop, "a stop", required=["place"], optional=["wait"])
    wait = number(as_numbers(stop.get("wait", usual_wait)), "wait, in seconds,", 0, MAX_WAIT)
    place: Place = _look_up(stop["place"], places, "place")
    return place._replace(wait=wait)


def _laps(repeat: object) -> float:
    if (is_endless := SWITCH_WORDS.get(str(repeat).lower())) is not None:
        return math.inf if is_endless else 1
    if (laps := number(as_numbers(repeat), "repeat, unless true or false,", 1, 1e9)) % 1:
        raise ValueError(f"repeat must be a whole number of laps, not {laps:g}")
    return laps


def _hours(entry: dict) -> Hours:
    def listed(key: str, default: object) -> list[str]:
        value = entry.get(key, default)
        values = value if isinstance(value, list) else [value]
        if not 0 < len(values) <= 100:
            raise ValueError(f"{key} must have 1 to 100 entries")
        return [str(each) for each in values]

    return Hours.read(listed("hours", "00:00-24:00"), listed("days", list(DAYS)))
