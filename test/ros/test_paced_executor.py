import threading
import time

import pytest
import rclpy

from dg_nav.ros.paced_executor import PacedExecutor


@pytest.fixture
def paced():
    """Makes an executor with this beat, and a node on it."""
    rclpy.init(args=[])
    node, executors = rclpy.create_node("paced"), []

    def make(beat):
        executors.append(PacedExecutor(0.02, beat))
        executors[0].add_node(node)
        return executors[0], node

    yield make
    executors[0].shutdown()
    node.destroy_node()
    rclpy.shutdown()


def test_beats_and_callbacks_share_one_thread_even_if_every_beat_overruns(paced):
    threads = {}

    def beat():
        threads["beat"] = threading.current_thread()
        time.sleep(0.03)

    executor, node = paced(beat)
    node.create_timer(0.1, lambda: threads.update(timer=threading.current_thread()))
    for _ in range(300):
        if len(threads) < 2:
            executor.spin_once()
    assert threads == dict.fromkeys(["beat", "timer"], threading.current_thread())


def test_missed_beats_are_not_made_up(paced):
    beats = []
    executor, _ = paced(lambda: beats.append(time.monotonic()))
    time.sleep(0.2)
    while len(beats) < 4:
        executor.spin_once()
    assert beats[-1] - beats[0] > 0.03


def test_a_callbacks_error_is_raised_and_beats_can_be_stopped(paced):
    executor, node = paced(pytest.fail)
    executor.stop_beating()
    node.create_timer(0.1, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        executor.spin_once(timeout_sec=30)
