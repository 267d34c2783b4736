"""An executor with a beat that costs nothing."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from rclpy.executors import SingleThreadedExecutor

_GLANCE = 0.002  # seconds


class PacedExecutor(SingleThreadedExecutor):
    """Calls `beat` every `period` of the steady clock, and all else as it comes, on one thread.

    For each call of a timer rclpy builds its wait set twice, which costs more than an idle control
    cycle. Here a second thread sleeps in that wait set, and does nothing but wait.
    """

    def __init__(self, period: float, beat: Callable[[], None]) -> None:
        super().__init__()
        self._period, self._beat = period, beat
        self._due = time.monotonic() + period
        self._waiter = ThreadPoolExecutor(max_workers=1)
        self._waiting: Future | None = None

    def spin_once(self, timeout_sec: float | None = None) -> None:
        if (late := time.monotonic() - self._due) < 0:
            self._serve(-late if timeout_sec is None else min(-late, timeout_sec))
            return
        self._due += (1 + late // self._period) * self._period  # missed beats are not made up
        self._beat()
        if time.monotonic() >= self._due:  # even a node that overruns must hear "pause"
            self._serve(_GLANCE)

    def stop_beating(self) -> None:
        self._due = math.inf

    def shutdown(self, timeout_sec: float | None = None) -> bool:
        if self._waiting is not None:
            self.create_task(lambda: None)  # ends the wait
            self._serve(None)
        self._waiter.shutdown()
        return super().shutdown(timeout_sec)

    def _serve(self, within: float | None) -> None:
        waiting = self._waiting = self._waiting or self._waiter.submit(
            self.wait_for_ready_callbacks
        )
        if wait([waiting], within).done:
            self._waiting, (handler, _entity, _node) = None, waiting.result()
            handler()
            handler.result()  # raises what the callback raised
