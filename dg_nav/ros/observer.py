"""`observe` mode: hear another's commands, and keep time by odometry, live or from a bag."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from dg_nav.navigation.geometry import Velocity
from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.settings import PERIOD
from dg_nav.ros.clocks import steady_timer
from dg_nav.ros.inbox import Inbox
from dg_nav.ros.mailbox import Mailbox
from dg_nav.ros.velocity_output import OUR_NODES, SURVEY_PERIOD, TOPIC, TYPE_NAMES, TYPES, twist_of

_SHORTEST_CYCLE = 0.9 * PERIOD  # 20 Hz odometry jitters
_SILENT_AFTER = 2.0  # seconds; a bag may be played slowly


class Observer:
    """Replays what has arrived in the order that it was sent, one cycle a period of odometry.

    So what is learned depends on neither the rate of a bag nor its `/clock`.
    """

    def __init__(self, node: Node, inbox: Inbox) -> None:
        self._node, self._inbox = node, inbox
        self._clock = 0.0
        self._stamp = math.nan  # of the odometry that ended the last cycle
        self._heard_at = time.monotonic()
        self._commands = self._listen(TwistStamped)
        steady_timer(node, SURVEY_PERIOD, self._survey)

    def cycles(self) -> Iterator[tuple[float, Inputs]]:
        """The time and inputs of each cycle that is due, for at most a period's work."""
        inbox, began = self._inbox, time.monotonic()
        others = [*inbox.others, self._commands]
        while time.monotonic() - began < PERIOD:
            if (sent := inbox.odometry.next_sent()) is None:
                # One at a time, since more odometry may be on its way.
                if sum(mailbox.deliver(at_most=1) for mailbox in others):
                    continue
                break
            self._heard_at = time.monotonic()
            for mailbox in others:
                mailbox.deliver(sent_by=sent)
            inbox.odometry.deliver(at_most=1)
            elapsed = inbox.odometry_stamp - self._stamp
            if not 0 <= elapsed < _SHORTEST_CYCLE:
                self._stamp = inbox.odometry_stamp
                self._clock += elapsed if math.isfinite(elapsed) else PERIOD
                yield self._clock, inbox.take()
        if began - self._heard_at > _SILENT_AFTER:  # the status should say so
            self._clock += PERIOD
            yield self._clock, inbox.take()

    def _listen(self, kind: type) -> Mailbox:
        return Mailbox(self._node.create_subscription(kind, TOPIC, self._hear, self._inbox.queue))

    def _survey(self) -> None:
        """Follow the driver's type. One process cannot hold two on one topic."""
        subscription = self._commands.subscription
        kinds = {
            TYPES[TYPE_NAMES[each.topic_type]]
            for each in self._node.get_publishers_info_by_topic(subscription.topic_name)
            if each.topic_type in TYPE_NAMES and each.node_name not in OUR_NODES
        }
        if kinds and subscription.msg_type not in kinds:
            self._node.destroy_subscription(subscription)
            self._commands = self._listen(*kinds)

    def _hear(self, message: Twist | TwistStamped) -> None:
        twist = twist_of(message)
        command = Velocity(twist.linear.x, twist.angular.z)
        if all(map(math.isfinite, command)):
            self._inbox.inputs.overheard = command
