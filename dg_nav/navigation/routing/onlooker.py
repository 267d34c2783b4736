"""Follows a robot that someone else drives, and tells the moves that it makes."""

from __future__ import annotations

import math
import statistics
from collections import deque

from dg_nav.navigation.geometry import Pose, wrap
from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.perception.pipeline import PerceptionPipeline
from dg_nav.navigation.routing.moves import Move, MoveTracker
from dg_nav.navigation.types import Odometry

_STRIDE = 0.03  # metres; less than this may be the noise of a robot that stands
_STANDING = 3.0  # seconds for one stride, past which the robot was waiting
_BEND = 2.0  # radians a metre, at which any driver slows down
_COASTING = 4  # strides that a robot may roll on after it was told to stop
_LONGEST_STRIDE = 0.3  # metres; past this, readings were lost
_STRIDES_KEPT, _STRIDES_NEEDED = 1000, 10


class Onlooker:
    """Compares odometry with the driver's commands, where those are heard.

    Where they are not, the floor is as slow as the robot was, beside this driver's usual speed.
    Time is odometry's own, so a recording may be played at any rate.
    """

    def __init__(self, perception: PerceptionPipeline) -> None:
        self._perception, self._moves = perception, MoveTracker()
        self._floor: Floor | None = None
        self._from: Odometry | None = None  # where the present stride began
        self._command = self._commanded = self._stamp = self._last_speed = 0.0
        self._unasked = _COASTING  # strides since one was commanded
        self._speeds: deque[float] = deque(maxlen=_STRIDES_KEPT)

    def fault(self, now: float) -> str | None:
        """Why nothing can be learned, if so. Watching needs no scan, but heeds one that objects."""
        pose_tracker = self._perception.pose_tracker
        if fault := pose_tracker.get_odometry_fault(now) or pose_tracker.get_localization_fault(
            now
        ):
            return fault
        return "the scan does not match the map" if self._perception.is_mismatched else None

    def watch(self, now: float, inputs: Inputs, floor: Floor | None) -> list[Move]:
        """The moves that this tick's odometry completes. `floor` is None while it is rebuilt."""
        pose_tracker, before, self._floor = self._perception.pose_tracker, self._floor, floor
        if inputs.overheard is not None and math.isfinite(inputs.overheard.linear):
            self._command = inputs.overheard.linear
        if floor is not before or pose_tracker.jumped or self.fault(now):
            self._from = None
        elif floor is not None and pose_tracker.from_odom is not None:
            moves = (self._follow(each, pose_tracker.from_odom, floor) for each in inputs.odometry)
            return list(filter(None, moves))
        return []

    def _follow(self, reading: Odometry, from_odom: Pose, floor: Floor) -> Move | None:
        """Take in one reading, and return the move that it completes, if any."""
        start, stamp, self._stamp = self._from, self._stamp, reading.stamp
        if not all(map(math.isfinite, reading.pose)):
            return None
        metres = 0.0 if start is None else start.pose.distance_to(reading.pose)
        self._commanded += self._command * (reading.stamp - stamp)
        if start is not None and metres < _STRIDE and reading.stamp >= start.stamp:
            return None
        commanded, self._commanded, self._from = self._commanded, 0.0, reading
        if start is None or metres > _LONGEST_STRIDE or reading.stamp <= start.stamp:
            self._moves.begin(None)
            return None

        before, after = from_odom.compose(start.pose), from_odom.compose(reading.pose)
        seconds = reading.stamp - start.stamp
        asked = self._asked_by_speed(metres, seconds, turn=wrap(after.yaw - before.yaw))
        self._unasked = 0 if commanded else self._unasked + 1
        if self._unasked < _COASTING and seconds < _STANDING:
            asked = commanded
        else:
            after = after._replace(yaw=math.atan2(after.y - before.y, after.x - before.x))
        cell = floor.cell_at(after.x, after.y, previous=self._moves.cell)
        return self._moves.cross(floor, before, after, cell, asked)

    def _asked_by_speed(self, metres: float, seconds: float, turn: float) -> float:
        """The metres that this stride's time would have covered on the usual floor."""
        speed = max(metres / seconds, self._last_speed)  # one slow stride is a wait
        self._last_speed = metres / seconds
        if seconds >= _STANDING or abs(turn) > _BEND * metres:
            return metres
        self._speeds.append(speed)
        if len(self._speeds) < _STRIDES_NEEDED:
            return metres
        return metres * max(statistics.median(self._speeds) / speed, 1)
