"""The `cmd_vel` topic: speak the base's type, and hear what else is said there."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped, Vector3
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from dg_nav.navigation.geometry import STOP, Velocity
from dg_nav.ros.clocks import steady_timer
from dg_nav.ros.mailbox import Mailbox

TOPIC = "cmd_vel"
OUR_NODES = ("dg_nav", "dg_nav_watchdog")
# Tools subscribe with whatever type they find, so they say nothing about the base.
TOOLS = ("_ros2cli", "rosbag2_recorder", "foxglove_bridge", "rosbridge", "rqt_gui", "plotjuggler")
TYPES = {"twist": Twist, "stamped": TwistStamped}
TYPE_NAMES = {"geometry_msgs/msg/Twist": "twist", "geometry_msgs/msg/TwistStamped": "stamped"}
SURVEY_PERIOD = 0.25  # seconds between looks at who subscribes
_SURVEY_ONCE_HEARD = 1.0  # seconds
_REMEMBERED = 100  # commands, by which our own are known when they are heard

_UNNAMED = "_NODE_NAME_UNKNOWN_"  # an endpoint whose node is still being discovered


def twist_of(message: Twist | TwistStamped) -> Twist:
    return message.twist if isinstance(message, TwistStamped) else message


def _signed(velocity: Velocity) -> Twist:
    """A command with -0.0 for roll and pitch, which a base reads as zero and we read as ours.

    Before Kilted, rclpy cannot tell who published a message.
    """
    return Twist(
        linear=Vector3(x=float(velocity.linear)),
        angular=Vector3(x=-0.0, y=-0.0, z=float(velocity.angular)),
    )


def asks_motion(twist: Twist) -> bool:
    return any((twist.linear.x, twist.linear.y, twist.angular.z))


def is_signed(twist: Twist) -> bool:
    """Whether it comes from a navigator or a watchdog."""
    return all(
        rate == 0 and math.copysign(1, rate) < 0 for rate in (twist.angular.x, twist.angular.y)
    )


class VelocityOutput:
    """Publishes velocities as Twist or TwistStamped.

    `on_command(twist, self)` is called for each command on the topic, ours too. If `is_read`, they
    wait for a call of `read`.
    """

    def __init__(
        self,
        node: Node,
        cmd_vel_type: str = "auto",
        on_command: Callable[[Twist, VelocityOutput], None] | None = None,
        *,
        is_read: bool = False,
    ) -> None:
        if cmd_vel_type not in ("auto", *TYPES):
            raise ValueError(f"cmd_vel_type must be auto, twist or stamped, not {cmd_vel_type!r}")
        self._node = node
        self._adapts = cmd_vel_type == "auto"
        self._on_command = on_command
        self._is_read = is_read
        self._sent = deque([STOP], maxlen=_REMEMBERED)
        self._wanted: set[str] = set()
        self._open("stamped" if self._adapts else cmd_vel_type)
        self._topic = self._publisher.topic_name  # after remapping, which graph queries skip
        self._surveys = steady_timer(node, SURVEY_PERIOD, self._survey)

    @property
    def listening(self) -> bool:
        """Whether another node subscribes with the type that we publish."""
        return self.kind in self._wanted

    @property
    def problem(self) -> str:
        """Why commands would reach no base, with the fix; empty if they would."""
        if self.listening:
            return ""
        if self._wanted:
            return f"the base wants the other type on {self._topic}: set cmd_vel_type to auto"
        return f"nothing listens on {self._topic}: start the base, and check the namespace"

    def has_sent(self, twist: Twist) -> bool:
        return Velocity(twist.linear.x, twist.angular.z) in self._sent

    def other_publishers(self) -> str:
        publishers = self._others(self._node.get_publishers_info_by_topic(self._topic))
        names = sorted({each.node_name for each in publishers} - {_UNNAMED})
        return " or ".join(names) or "another node"

    def read(self) -> None:
        self._mailbox.deliver()

    def publish(self, velocity: Velocity) -> None:
        message = _signed(velocity)
        if self.kind == "stamped":
            message = TwistStamped(twist=message)
            message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
        self._sent.append(velocity)

    def _open(self, kind: str) -> None:
        self.kind = kind
        self._publisher = self._node.create_publisher(TYPES[kind], TOPIC, 1)
        if hear := self._on_command:
            self._subscription = self._node.create_subscription(
                TYPES[kind], TOPIC, lambda each: hear(twist_of(each), self), qos_profile_sensor_data
            )
            if self._is_read:
                self._mailbox = Mailbox(self._subscription)

    def _close(self) -> None:
        if self._sent[-1] != STOP:
            self.publish(STOP)
        self._node.destroy_publisher(self._publisher)
        if self._on_command:
            self._node.destroy_subscription(self._subscription)

    def _survey(self) -> None:
        listeners = self._others(self._node.get_subscriptions_info_by_topic(self._topic))
        bases = [each for each in listeners if not each.node_name.startswith(TOOLS)]
        types = {each.topic_type for each in bases or listeners}
        self._wanted = {TYPE_NAMES[name] for name in types if name in TYPE_NAMES}
        if self._adapts and self._wanted and not self.listening:
            self._close()  # first: one process cannot hold two types on one topic
            self._open(*self._wanted)
        period = _SURVEY_ONCE_HEARD if self.listening else SURVEY_PERIOD
        self._surveys.timer_period_ns = round(period * 1e9)

    def _others(self, endpoints: list[Any]) -> list[Any]:
        """Filter TopicEndpointInfo objects. No one module has that class on every distribution."""
        ours = (*OUR_NODES, self._node.get_name())
        others = [each for each in endpoints if each.node_name not in ours]
        # A nameless one may be ours, or a micro-ROS base, which never gets a name.
        return [each for each in others if each.node_name != _UNNAMED] or others
