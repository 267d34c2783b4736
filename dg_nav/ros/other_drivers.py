"""Notices when someone else commands the base."""

from __future__ import annotations

import math
import time

from geometry_msgs.msg import Twist

from dg_nav.ros.velocity_output import VelocityOutput, asks_motion, is_signed

STREAM_GAP = 2.0  # seconds; another node's zeros that are closer than this are a stream


class OtherDrivers:
    """Sorts what is heard on `cmd_vel`.

    A person takes the robot by asking for motion, or by a zero out of the blue during a trip: a
    stop key. So does a second navigator. A stream of zeros, from an idle teleop or an emergency
    stop, holds the robot while it lasts: driving against it would stutter, and teach a slow floor.
    """

    def __init__(self) -> None:
        self.is_on_a_trip = False  # even if standing, since it would go on unasked
        self._taken_by: str | None = None
        self._held_by = ""
        self._last_heard = -math.inf

    @property
    def problem(self) -> str:
        if self._held_by and time.monotonic() - self._last_heard < STREAM_GAP:
            return f"{self._held_by} holds the base with zeros on cmd_vel: close it"
        return ""

    def take(self) -> str | None:
        """Who has taken the robot since the last call."""
        names, self._taken_by = self._taken_by, None
        return names

    def hear(self, twist: Twist, base: VelocityOutput) -> None:
        if is_signed(twist):
            if asks_motion(twist) and not base.has_sent(twist):
                self._taken_by = "another dg_nav"
            return
        now = time.monotonic()
        is_sudden, self._last_heard = now - self._last_heard > STREAM_GAP, now
        if asks_motion(twist) or (is_sudden and self.is_on_a_trip):
            self._taken_by = self._taken_by or base.other_publishers()
        if is_sudden or asks_motion(twist):
            self._held_by = ""
        else:
            self._held_by = self._held_by or base.other_publishers()
