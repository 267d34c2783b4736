"""Stops the base when the navigator dies, hangs or is cut off while the robot moves.

It is no relay, so it adds no delay. It can run alone on the robot. It imports little, since the
base may be running on while it starts.
"""

from __future__ import annotations

import math
import time
from collections import deque
from itertools import pairwise

from action_msgs.msg import GoalStatusArray
from action_msgs.srv import CancelGoal
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist
from rclpy.client import Client
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from std_msgs.msg import Bool

from dg_nav.navigation.geometry import STOP
from dg_nav.ros.clocks import is_simulated, ros_seconds, steady_timer
from dg_nav.ros.running import run_node
from dg_nav.ros.topics import NAVIGATOR_STATUS, NEWEST, RELAY_TAKES, WATCHDOG_PULSE
from dg_nav.ros.velocity_output import VelocityOutput, asks_motion, is_signed

_CHECK_EVERY = 0.05  # seconds
_SILENT_AFTER = 0.3  # seconds; with one check to notice, the base hears within half a second
_MISSED_BEATS = 6  # that make a silence, in a simulation that is slower than that
_STOP_FOR = 1.0  # seconds of zeros, in case some are lost
_ACTIONS = ("dock", "undock")
_MOVING = ("driving", "docking")


class Watchdog(Node):
    """Deadlines are the steady clock's: a clock that stops must not stop the watchdog."""

    def __init__(self) -> None:
        super().__init__("dg_nav_watchdog")
        kind: str = self.declare_parameter("cmd_vel_type", "auto").value
        self._base = VelocityOutput(self, kind, self._on_command)
        # A Create 3 ignores cmd_vel while it docks or undocks.
        self._cancels: list[Client] = [
            self.create_client(CancelGoal, f"{action}/_action/cancel_goal") for action in _ACTIONS
        ]
        self._owes_cancel, self._may_cancel_at = False, -math.inf
        for action in _ACTIONS:
            topic, qos = f"{action}/_action/status", qos_profile_action_status_default
            self.create_subscription(GoalStatusArray, topic, self._on_goals, qos)
        self._said_moving = False
        self._driven_at: float | None = None  # the last command, if it was a navigator's motion
        self._knows_last_command = self._owes_answer = False
        # When the last few heartbeats came, by the steady clock and by ROS's.
        self._beats = deque([(time.monotonic(), 0.0)], maxlen=4)
        self._stop_until = -math.inf
        self._pulse = self.create_publisher(Bool, WATCHDOG_PULSE, 1)
        self.create_subscription(DiagnosticStatus, NAVIGATOR_STATUS, self._on_heartbeat, NEWEST)
        steady_timer(self, _CHECK_EVERY, self._check)

    @property
    def _in_command_at(self) -> float:
        """When a navigator that moves the robot was last heard. Infinite if none does.

        Only the next command makes up for one that asks for motion: a heartbeat may be another
        navigator's, or a bag's. While a Create 3 docks there are heartbeats alone.
        """
        if self._driven_at is not None:
            return self._driven_at
        return self._beats[-1][0] if self._said_moving else math.inf

    @property
    def _patience(self) -> float:
        """Seconds of silence. A slow simulation may stretch them, but no slow navigator."""
        walls, clocks = zip(*self._beats, strict=True)
        is_running = is_simulated(self) and clocks[0] < clocks[-1]
        if is_running and abs(ros_seconds(self) - clocks[-1]) <= _SILENT_AFTER:
            return max(_SILENT_AFTER, _MISSED_BEATS * min(b - a for a, b in pairwise(walls)))
        return _SILENT_AFTER

    def _on_heartbeat(self, status: DiagnosticStatus) -> None:
        self._beats.append((time.monotonic(), ros_seconds(self)))
        self._said_moving, self._owes_answer = status.message in _MOVING, True
        if self._said_moving:  # it is back in command; a navigator that restarts idle is not
            self._owes_cancel = False

    def _on_command(self, twist: Twist, _base: VelocityOutput) -> None:
        self._knows_last_command, self._driven_at = True, None
        if is_signed(twist) and asks_motion(twist):
            self._driven_at, self._stop_until = time.monotonic(), -math.inf

    def _on_goals(self, _statuses: GoalStatusArray) -> None:
        self._may_cancel_at = time.monotonic() + RELAY_TAKES

    def _check(self) -> None:
        now = time.monotonic()
        if self._owes_answer and self._base.listening:
            self._owes_answer = False
            self._pulse.publish(Bool(data=True))
        if self._base.listening and not self._knows_last_command:
            # The base may still hold what a navigator said that died before this node began.
            self._knows_last_command, self._stop_until = True, now + _STOP_FOR
        if now < self._stop_until:
            self._base.publish(STOP)
        if now - self._in_command_at > self._patience:
            self._halt()
            self._said_moving, self._driven_at, self._stop_until = False, None, now + _STOP_FOR
            self.get_logger().warning("the navigator fell silent while moving: stopping the base")
        if self._owes_cancel and now >= self._may_cancel_at:
            self._cancel()

    def _halt(self) -> None:
        self._base.publish(STOP)
        self._owes_cancel = True

    def _cancel(self) -> None:
        self._owes_cancel = False
        for client in self._cancels:
            if client.service_is_ready():
                client.call_async(CancelGoal.Request())  # naming no goal cancels them all

    def on_exit(self) -> None:
        self._pulse.publish(Bool(data=False))
        if self._in_command_at < math.inf or time.monotonic() < self._stop_until:
            self._halt()
        if self._owes_cancel:
            time.sleep(max(self._may_cancel_at - time.monotonic(), 0))
            self._cancel()


def main() -> None:
    run_node(Watchdog)


if __name__ == "__main__":
    main()
