"""Which file a navigator keeps its memory in, and its sole right to write there."""

from __future__ import annotations

import fcntl
import itertools
import os
import re
from pathlib import Path

import platformdirs

from dg_nav.navigation.storage.memory import Memory, load_memory, save_memory
from dg_nav.user_file import expanded


class MemoryFile:
    """A file that this process alone may write, until `close` or its death.

    `present` describes the robot and floor as they are now. A file that is in use, unreadable or
    from elsewhere is a ValueError, which leaves no object that could overwrite it.
    """

    def __init__(self, path: str | os.PathLike[str], present: Memory) -> None:
        self.path = expanded(path).resolve()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = self.path.with_name(f".{self.path.name}.lock").open("a")
        except OSError as error:
            raise ValueError(f"{path}: cannot write there ({error.strerror})") from error
        try:
            self._claim()
            self.recalled = _recall(self.path, present)  # None if the file is yet to be written
        except ValueError:
            self.close()
            raise
        self._last = present

    def save(self, memory: Memory) -> None:
        """A ValueError if the robot has meanwhile been given another floor."""
        if self._last.pose is None or self._last.frame != memory.frame:  # else, still anchored
            _check(self.path, self._last, memory)
        save_memory(self.path, memory)
        self._last = memory

    def close(self) -> None:
        self._lock.close()

    def _claim(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            raise ValueError(f"{self.path}: another navigator is using it") from error


def data_path(words: list[str], suffix: str) -> Path:
    """A file in the user's data folder, named after these words."""
    name = "-".join(re.findall(r"\w+", " ".join(words)))
    return platformdirs.user_data_path("dg_nav") / (name + suffix)


def default_memory_path(
    present: Memory, learner: str, map_file: str = "", namespace: str = ""
) -> tuple[Path, list[str]]:
    """The file for this map, robot and learner, and why each namesake before it was passed over.

    Namesakes are numbered and told apart by their walls. So an edited map keeps its file, while
    another place under the same name, or on the `map` topic, gets its own.
    """
    place = expanded(map_file).absolute()
    # map_saver's default name says nothing, and two storeys can have the same walls.
    folder = place.parent.name if place.stem == "map" else ""
    words = [folder, place.stem if map_file else "floor", namespace, present.robot, learner]
    refusals = []
    for count in itertools.count(1):
        suffix = f".{count}.dgnav" if count > 1 else ".dgnav"
        path = data_path(words, suffix)
        try:
            _recall(path, present)
            break
        except ValueError as error:
            refusals.append(str(error))
    return path, refusals


def _recall(path: Path, present: Memory) -> Memory | None:
    if not os.path.exists(path):
        return None
    memory = load_memory(path)
    _check(path, memory, present)
    return memory


def _check(path: Path, kept: Memory, present: Memory) -> None:
    if reason := kept.mismatch(present):
        raise ValueError(f"{path}: {reason}")
