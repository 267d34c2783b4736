"""Runs simulated time fast, but never faster than the navigator can follow."""

from __future__ import annotations

from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from dg_nav.ros.clocks import steady_timer
from dg_nav.ros.topics import NAVIGATOR_STATUS

PATIENCE = 3.0  # seconds of wall time after which a silent navigator counts as gone


class Pacer:
    """Calls `tick` every `period` simulated seconds, at `speed` times real time.

    Above real time, each tick waits for the navigator's status from the tick before. At real
    time the world waits for nobody, like the real one.
    """

    def __init__(self, node: Node, period: float, speed: float, tick: Callable[[], None]) -> None:
        self._tick = tick
        self._navigator_present = False
        self._answered = True
        self._pace = steady_timer(node, period / speed, self._on_time)
        self._patience = steady_timer(node, PATIENCE, lambda: self._go_on(present=False))
        self._patience.cancel()
        if speed > 1:
            node.create_subscription(
                DiagnosticStatus, NAVIGATOR_STATUS, lambda _: self._go_on(present=True), 1
            )

    def _on_time(self) -> None:
        if self._navigator_present and not self._answered:
            self._pace.cancel()
            self._patience.reset()
        else:
            self._answered = False
            self._tick()

    def _go_on(self, present: bool) -> None:
        self._navigator_present, self._answered = present, True
        if self._pace.is_canceled():
            self._patience.cancel()
            self._pace.reset()
            self._on_time()
