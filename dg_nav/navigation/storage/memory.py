"""What the robot keeps between runs, and the file that holds it.

The file is a zip archive: `header.json`, and three arrays as little-endian bytes.
"""

from __future__ import annotations

import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from dg_nav.checks import FARTHEST, check_keys, number, numbers
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping import fingerprint
from dg_nav.navigation.storage.durable import replacing
from dg_nav.navigation.storage.experience import Snapshot
from dg_nav.navigation.storage.outcome import LAST_ORDER, check_outcomes, rows_of
from dg_nav.user_file import checked_file, naming

VERSION = 2
_NEW_IN_VERSION_2 = {"former": None, "horizons": (), "max_speed": None, "robot_radius": None}
_HEADER_KEYS = (
    "version",
    "cell_size",
    "origin",
    "frame",
    "robot",
    "dock",
    "drain",
    "pose",
    *_NEW_IN_VERSION_2,
)
MAX_BYTES = 50_000_000  # of the file, and of each array unpacked
_MAX_HEADER_BYTES = 100_000
_MOST_AT_ONCE = 1000  # moves with one order, which takes as many robots; a ledger cannot part them
_ENOUGH_WALLS = 15  # squares
_WALL, _POINT = np.dtype(("<i4", 2)), np.dtype(("<f8", 2))
# What zipfile and json raise for damaged input. RuntimeError covers nesting that is too deep.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    RuntimeError,
    UnicodeError,
    json.JSONDecodeError,
)


@dataclass(frozen=True, eq=False)
class Memory:
    """Experience, and enough about where it was gathered to tell whether it still applies."""

    experience: Snapshot
    frame: str
    robot: str
    dock: Pose | None = None
    forbidden: np.ndarray = field(default_factory=lambda: np.empty(0, _POINT))  # such as cliffs
    drain: float | None = None
    walls: np.ndarray = field(default_factory=lambda: np.empty(0, _WALL))  # `wall_fingerprint`
    pose: Pose | None = None  # the robot's, where there is no map; `walls` are then the scan's
    max_speed: float | None = None  # these two let a report read the file by itself
    robot_radius: float | None = None

    def mismatch(self, present: Memory) -> str:
        """Why this memory does not apply to the present robot and floor; empty if it does."""
        if self.frame != present.frame:
            return f"it is from the frame {self.frame!r}, not {present.frame!r}"
        if self.robot != present.robot:
            return f"it is from the robot {self.robot!r}, not {present.robot!r}"
        old, new = self.experience.cell_size, present.experience.cell_size
        if not math.isclose(old, new):
            return f"it was learned with cell_size {old:g}, not {new:g}"
        if self.pose is not None and present.pose is not None:
            return self._unanchored(self.pose, present.pose, present.walls)
        difference = fingerprint.difference(self.walls, present.walls)
        return f"it is from another place: {difference}" if difference else ""

    def _unanchored(self, was: Pose, pose: Pose, walls: np.ndarray) -> str:
        """Without a map the frame is odometry's, which starts anew at each power-up."""
        if min(len(self.walls), len(walls)) >= _ENOUGH_WALLS:
            reason = fingerprint.difference(self.walls, walls)
        else:  # nothing to see: odometry must go on from where it was, and not just from zero again
            step = was.inverse().compose(pose)
            goes_on = max(map(abs, step)) < 0.2 <= max(map(abs, pose))
            reason = "" if goes_on else "the robot is not where it was, and sees too few walls"
        return reason and f"it is not anchored in this odometry frame: {reason}"


def save_memory(path: str | os.PathLike[str], memory: Memory) -> None:
    """Whenever the process or the power dies, the file is whole: the old one or the new.

    A full disk is an OSError. `MemoryFile` guards against a second writer.
    """
    header = {
        "version": VERSION,
        "cell_size": memory.experience.cell_size,
        "origin": memory.experience.origin,
        "former": memory.experience.former,
        "horizons": sorted(memory.experience.horizons.items()),
        "frame": memory.frame,
        "robot": memory.robot,
        "dock": memory.dock,
        "drain": memory.drain,
        "pose": memory.pose,
        "max_speed": memory.max_speed,
        "robot_radius": memory.robot_radius,
    }
    with (
        replacing(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("header.json", json.dumps(header, allow_nan=False, default=float))
        archive.writestr("outcomes", memory.experience.outcomes().tobytes())
        archive.writestr("forbidden", np.asarray(memory.forbidden, _POINT.base).tobytes())
        archive.writestr("walls", np.asarray(memory.walls, _WALL.base).tobytes())


def load_memory(path: str | os.PathLike[str]) -> Memory:
    """Any fault is a ValueError that names the file."""
    with naming(path):
        try:
            with zipfile.ZipFile(checked_file(path, MAX_BYTES)) as archive:
                return _unpack(archive)
        except _DAMAGE as error:
            raise ValueError(f"damaged, or not a dg_nav memory file ({error})") from error


def _unpack(archive: zipfile.ZipFile) -> Memory:
    header = json.loads(_member(archive, "header.json", _MAX_HEADER_BYTES))
    if number(header["version"], "version", low=1) > VERSION:
        raise ValueError(f"written by a newer dg_nav (format {header['version']}, not {VERSION})")
    if header["version"] == 1:
        header = {**_NEW_IN_VERSION_2, "pose": None, **header}
    check_keys(header, "its header", required=_HEADER_KEYS, optional=header)
    frame, robot = header["frame"], header["robot"]
    if (type(frame), type(robot)) != (str, str):
        raise ValueError("damaged: its frame or robot is not valid")
    forbidden = _array(archive, "forbidden", _POINT)
    if not np.isfinite(forbidden).all():
        raise ValueError("damaged: a forbidden spot is not finite")
    return Memory(
        experience=_experience(header, _member(archive, "outcomes")),
        frame=frame,
        robot=robot,
        dock=_pose(header, "dock"),
        forbidden=forbidden.clip(-FARTHEST, FARTHEST),
        drain=_if_given(header, "drain", low=1e-12),
        walls=_distinct(_array(archive, "walls", _WALL)),
        pose=_pose(header, "pose"),
        max_speed=_if_given(header, "max_speed", low=1e-3),
        robot_radius=_if_given(header, "robot_radius", low=1e-3),
    )


def _experience(header: dict, packed: bytes) -> Snapshot:
    origin, former, horizons = header["origin"], header["former"], header["horizons"]
    with naming("damaged"):
        check_outcomes(packed)
        _, at_once = np.unique(rows_of(packed)["order"], return_counts=True)
        if at_once.max(initial=0) > _MOST_AT_ONCE:
            raise ValueError(f"more than {_MOST_AT_ONCE} moves ended at one time")
        _check_whole([origin, 0 if former is None else former, *dict(horizons)], 2**64 - 1)
        _check_whole(dict(horizons).values(), LAST_ORDER)
    cell_size = number(header["cell_size"], "cell_size", 1e-3)
    return Snapshot(cell_size, origin, (packed,), dict(horizons), former)


def _check_whole(values: Iterable[object], most: int) -> None:
    if not all(type(value) is int and 0 <= value <= most for value in values):
        raise ValueError("an origin or its horizon is not valid")


def _pose(header: dict, name: str) -> Pose | None:
    """A wild reading may have been saved. It is on no floor, and the rest of the file is good."""
    if header[name] is None:
        return None
    pose = numbers(header[name], name, 3, most=math.inf)
    return Pose(*np.clip(pose, -FARTHEST, FARTHEST).tolist())


def _if_given(header: dict, name: str, low: float) -> float | None:
    return None if header[name] is None else number(header[name], name, low)


def _array(archive: zipfile.ZipFile, name: str, kind: np.dtype) -> np.ndarray:
    content = _member(archive, name)
    if len(content) % kind.itemsize:
        raise ValueError(f"damaged: its {name} is cut short")
    return np.frombuffer(content, kind)


def _distinct(walls: np.ndarray) -> np.ndarray:
    """Fitting one fingerprint to another pairs up nearby squares, so repeats would multiply."""
    _, firsts = np.unique(walls.view("<i8"), return_index=True)
    return walls[np.sort(firsts)]


def _member(archive: zipfile.ZipFile, name: str, limit: int = MAX_BYTES) -> bytes:
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("unknown compression")  # the others unpack without bound
    with archive.open(name) as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise ValueError(f"its {name} is larger than the limit of {limit} bytes")
    return content
