"""The navigator node, with a stopwatch on its tick."""

from __future__ import annotations

import os
import time
from pathlib import Path

import numpy as np

from dg_nav.ros.navigator import NavigatorNode
from dg_nav.ros.running import run_node


def ticks_file() -> Path:
    """Rows of when each tick began, its seconds, and its thread's CPU seconds."""
    return Path(os.environ["ROS_LOG_DIR"], "ticks.npy")


class TimedNavigator(NavigatorNode):
    def __init__(self) -> None:
        super().__init__()
        self._ticks: list[tuple[float, float, float]] = []

    def _tick(self, now: float) -> None:
        cpu = time.thread_time()
        super()._tick(now)
        self._ticks.append((now, time.monotonic() - now, time.thread_time() - cpu))

    def on_exit(self) -> None:
        super().on_exit()
        np.save(ticks_file(), self._ticks)


if __name__ == "__main__":
    run_node(TimedNavigator)
