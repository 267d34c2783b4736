"""How far a round has come, and the small JSON file in which that survives a restart."""

from __future__ import annotations

import json
import os
import reprlib
from pathlib import Path
from typing import NamedTuple

from dg_nav.checks import check_keys, number, numbers, switch
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.settings import AUTOMATIC, Settings
from dg_nav.navigation.storage.durable import replacing
from dg_nav.navigation.storage.memory_file import data_path
from dg_nav.navigation.tasking.places import MAX_STOPS, MAX_WAIT
from dg_nav.user_file import expanded, naming
from dg_nav.yaml_file import read_yaml

VERSION = 1


class Bookmark(NamedTuple):
    round: str
    lap: int
    stops: tuple[tuple[str, float], ...]  # still to come on this lap: each one's name and wait
    near: Pose | None  # where the robot was, to a metre
    dock: Pose | None
    in_map_frame: bool
    has_battery: bool  # whether battery_state had been heard
    is_held: bool  # a person had paused the robot, or may have plugged it in


def bookmark_path(settings: Settings, namespace: str, simulated: bool) -> Path | None:
    """It is kept beside the experience."""
    memory = settings.memory_file
    if not (settings.places_file and settings.keeps_memory(simulated)):
        return None
    if memory != AUTOMATIC:
        return expanded(f"{memory}.round.json")
    places = expanded(settings.places_file).absolute()
    return data_path([places.parent.name, places.stem, namespace], ".round.json")


def save_bookmark(path: Path, bookmark: Bookmark | None) -> None:
    """None says that no round is under way."""
    if bookmark is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        content = {"version": VERSION, **bookmark._asdict()}
        stream.write(json.dumps(content).encode())


def load_bookmark(path: Path) -> Bookmark | None:
    """Any fault is a ValueError that names the file."""
    if not os.path.exists(path):
        return None
    content = read_yaml(path)
    with naming(path):
        if number(content.pop("version", None), "version", low=1) > VERSION:
            raise ValueError("written by a newer dg_nav")
        check_keys(content, "the file", required=Bookmark._fields)
        if not isinstance(stops := content["stops"], list):
            raise ValueError(f"stops must be a list, not {reprlib.repr(stops)}")
        near, dock = (
            None if content[key] is None else Pose(*numbers(content[key], key, 3))
            for key in ("near", "dock")
        )
        flags = (switch(content[key], key) for key in ("in_map_frame", "has_battery", "is_held"))
        lap = int(number(content["lap"], "lap", low=1))
        ahead = tuple(map(_stop, stops[:MAX_STOPS]))
        return Bookmark(_name(content["round"], "round"), lap, ahead, near, dock, *flags)


def _stop(entry: object) -> tuple[str, float]:
    if not (isinstance(entry, list) and len(entry) == 2):
        raise ValueError(f"each of stops must be [name, wait], not {reprlib.repr(entry)}")
    return _name(entry[0], "a stop"), number(entry[1], "wait", 0, MAX_WAIT)


def _name(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{what} must be a name, not {reprlib.repr(value)}")
    return value
