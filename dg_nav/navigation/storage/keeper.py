"""Opens the right memory file once the floor is known, and keeps it up to date."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from dg_nav.navigation.settings import AUTOMATIC, Settings
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.memory import Memory
from dg_nav.navigation.storage.memory_file import MemoryFile, default_memory_path


class Keeper:
    """All of this waits on the disk, so call it beside the control cycle, one call at a time."""

    def __init__(self, settings: Settings, namespace: str, log: Callable[[str], object]) -> None:
        self._settings, self._namespace, self._log = settings, namespace, log
        self._file: MemoryFile | None = None
        self.problem = ""  # why experience is not being saved

    def keep(self, present: Memory, *, is_new: bool = False) -> tuple[Memory, Experience] | None:
        """Save, or the first time open the file. Returns what it held, to be recalled.

        A file that is refused stays as it is, and is tried again next time. If the experience
        `is_new`, it does not go on from the file's, and so must not take its place.
        """
        if is_new:
            self.close()
        try:
            recalled = None if self._save(present) else self._open(present)
        except (ValueError, OSError) as error:
            self.problem = f"experience is not being saved: {error}"
            return None
        self.problem = ""
        if recalled is None:
            return None
        return recalled, Experience.from_snapshot(recalled.experience, self._namespace)

    @property
    def path(self) -> Path | None:
        """The file in use."""
        file = self._file
        return None if file is None else file.path

    def close(self) -> None:
        """Leave the file to other navigators."""
        if self._file is not None:
            self._file.close()
        self._file = None

    def _save(self, present: Memory) -> bool:
        if self._file is not None:
            try:
                self._file.save(present)
            except ValueError:  # the robot has been given another floor
                self.close()
        return self._file is not None

    def _open(self, present: Memory) -> Memory | None:
        settings, path = self._settings, self._settings.memory_file
        if path == AUTOMATIC:
            if present.pose is not None:  # no map to name a file after
                return None
            found, passed_over = default_memory_path(
                present, settings.learner, settings.map, self._namespace
            )
            path = str(found)
            for refusal in passed_over:
                self._log(f"left alone: {refusal}")
        self._file = MemoryFile(path, present)
        if self._file.recalled is None:
            self._log(f"keeping experience in {path}")
            if present.experience.packed or present.experience.horizons:
                self._file.save(present)
        else:
            self._log(f"recalled the experience in {path}")
        return self._file.recalled
