"""A node's life as a process, such that its last words are always sent."""

from __future__ import annotations

import ctypes
import gc
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import rclpy
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.logging import get_logging_directory
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from dg_nav.ros.paced_executor import PacedExecutor

FLUSH_TIME = 0.2  # seconds for the middleware to deliver the last messages
REFUSED = 2  # the exit status for bad input
# Seconds that a background thread keeps the interpreter, each time that a tick lets go of it.
_LONGEST_TURN = 0.0002
_HEAP_OPTIONS = {
    -8: 1,  # M_ARENA_MAX: one heap for all threads
    -3: 2**20,  # M_MMAP_THRESHOLD: larger arrays go back to the system when freed
    -1: 2**23,  # M_TRIM_THRESHOLD: a tick's small ones do not
}


def run_node(factory: Callable[[], Node]) -> None:
    """Spin the node until a signal or an exception, then call its `on_exit()`, if it has one.

    If it has a `beat`, a period and a function, that is called so often.

    rclpy's own signal handlers close the context first, after which no stop can be published.
    Ours only take a note, so a signal never interrupts a callback, or `on_exit`, half way.
    """
    endings = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # respect nohup
        endings.append(signal.SIGHUP)
    received: list[int] = []
    for ending in endings:
        signal.signal(ending, lambda number, _frame: received.append(number))

    _tune_heap()
    # A node that dies or hangs in Fast DDS's shared memory may hold a lock there, on which the
    # watchdog and the base would wait for a second at a time.
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    try:
        rclpy.init(
            args=[*sys.argv, *_logging_arguments()], signal_handler_options=SignalHandlerOptions.NO
        )
    except RuntimeError as error:  # bad --ros-args, or a parameter file that does not parse
        _refuse(error)
    try:
        try:
            node = factory()
        except ValueError as error:
            _refuse(error)
        gc.freeze()  # or a full collection would stall a tick on all that was imported
        sys.setswitchinterval(_LONGEST_TURN)
        _spin(node, until=lambda: bool(received))
    finally:
        for ending in endings:  # Python drops its handlers as it exits, but not these
            signal.signal(ending, signal.SIG_IGN)
        rclpy.try_shutdown()


def _tune_heap() -> None:
    """Left alone, glibc holds on to much of what a large map's rebuild has freed."""
    with suppress(AttributeError):  # another C library
        for option, value in _HEAP_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def _logging_arguments() -> list[str]:
    """ROS refuses to start a node that cannot make its log file, as on a full disk."""
    try:
        (folder := get_logging_directory()).mkdir(parents=True, exist_ok=True)
        tempfile.NamedTemporaryFile(dir=folder).close()
    except OSError as error:
        print(f"warning: no log file is kept: {error}", file=sys.stderr)
        return ["--ros-args", "--disable-external-lib-logs"]
    return []


def _refuse(error: Exception) -> NoReturn:
    print("error:", " ".join(str(error).split()), file=sys.stderr)
    raise SystemExit(REFUSED)


def _spin(node: Node, until: Callable[[], bool]) -> None:
    beat = getattr(node, "beat", None)
    executor = PacedExecutor(*beat) if beat else SingleThreadedExecutor()
    try:
        executor.add_node(node)
        with _woken_by_signals(executor):
            while rclpy.ok() and not until():
                executor.spin_once()
    finally:
        try:
            if isinstance(executor, PacedExecutor):
                executor.stop_beating()
            if hasattr(node, "on_exit"):
                node.on_exit()
        finally:
            time.sleep(FLUSH_TIME)
            executor.shutdown()
            node.destroy_node()


@contextmanager
def _woken_by_signals(executor: Executor) -> Iterator[None]:
    """Python runs a signal's handler only once the executor's wait has returned."""
    heard, told = os.pipe()
    os.set_blocking(told, False)

    def wake() -> None:
        while os.read(heard, 1):
            executor.create_task(lambda: None)

    waker = threading.Thread(target=wake)
    waker.start()
    signal.set_wakeup_fd(told)
    try:
        yield
    finally:
        signal.set_wakeup_fd(-1)
        os.close(told)
        waker.join()
        os.close(heard)
