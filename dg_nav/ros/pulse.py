"""The watchdog's answer to the heartbeat, so that the robot does not drive unwatched."""

from __future__ import annotations

import math
import time

from rclpy.node import Node
from std_msgs.msg import Bool

from dg_nav.ros.mailbox import Mailbox
from dg_nav.ros.topics import WATCHDOG_PULSE

_SILENT_AFTER = 0.4  # seconds
_UNANSWERED = 3  # heartbeats; until so many are, the silence may be the navigator's own


class Pulse:
    """Unless one `is_needed`, a navigator may run with no watchdog, but not on after one died."""

    def __init__(self, node: Node, is_needed: bool) -> None:
        self._due_when_unwatched = self._due = -math.inf if is_needed else math.inf
        self._unanswered = _UNANSWERED
        self._mailbox = Mailbox(node.create_subscription(Bool, WATCHDOG_PULSE, self._hear, 1))

    def tick(self) -> None:
        self._unanswered += 1
        self._mailbox.deliver()

    @property
    def problem(self) -> str:
        if self._unanswered >= _UNANSWERED and time.monotonic() > self._due:
            return "the watchdog does not answer: start it, in this namespace"
        return ""

    def _hear(self, is_watching: Bool) -> None:
        self._unanswered = 0
        self._due = (
            time.monotonic() + _SILENT_AFTER if is_watching.data else self._due_when_unwatched
        )
