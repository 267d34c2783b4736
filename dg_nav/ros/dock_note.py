"""Hands the dock on to the navigator that a launch starts in this one's place.

That one starts wherever the robot stopped, and may have no memory file to tell it better.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.navigator import Navigator
from dg_nav.ros.frames import Frames

NOTE_VARIABLE = "DG_NAV_DOCK_NOTE"  # names a file that lasts as long as the launch
_SAME_WITHIN = 0.02  # metres and radians; a localizer's jitter is not worth a write


class DockNote:
    def __init__(self, navigator: Navigator, frames: Frames) -> None:
        self._navigator, self._frames = navigator, frames
        self._path = os.environ.get(NOTE_VARIABLE)
        self._noted: tuple[str, Pose] | None = None  # the frame, and the dock in it
        if self._path:
            with suppress(OSError, ValueError):  # the first navigator finds none
                frame, pose = json.loads(Path(self._path).read_text())
                self._noted = frame, Pose(*pose)
        self._inherited = self._noted

    def tick(self) -> None:
        home, frame = self._navigator.home, self._frames.fixed
        if self._inherited is not None:
            if self._inherited[0] == frame:  # a localizer may take a moment to be heard again
                home.recall(self._inherited[1])
                self._inherited = None
        elif self._path and home.is_worth_keeping and home.pose and self._is_new(frame, home.pose):
            self._noted = frame, home.pose
            with suppress(OSError):
                Path(self._path).write_text(json.dumps(self._noted))
        elif self._path and self._noted and not home.is_worth_keeping:  # it is on another floor
            self._noted = None
            with suppress(OSError):
                Path(self._path).unlink()

    def _is_new(self, frame: str, dock: Pose) -> bool:
        if self._noted is None or self._noted[0] != frame:
            return True
        return max(map(abs, self._noted[1].inverse().compose(dock))) > _SAME_WITHIN
