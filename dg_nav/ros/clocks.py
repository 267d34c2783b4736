"""A node's two clocks: ROS's, which may be simulated or set, and the steady one."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer


def is_simulated(node: Node) -> bool:
    return bool(node.get_parameter("use_sim_time").value)


def ros_seconds(node: Node) -> float:
    return node.get_clock().now().nanoseconds * 1e-9


def steady_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """A timer that keeps running when simulated time stops or the wall clock is set."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
