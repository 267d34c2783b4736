"""Carries a fleet's messages on one topic. With no fleet named, it creates and sends nothing."""

from __future__ import annotations

import array
import time

from rclpy.node import Node
from std_msgs.msg import UInt8MultiArray

from dg_nav.navigation.fleet.member import Fleet
from dg_nav.navigation.fleet.wire import MAX_BYTES
from dg_nav.navigation.navigator import Navigator
from dg_nav.ros.frames import Frames
from dg_nav.ros.mailbox import Mailbox

_DEPTH = 100  # reliable delivery spares repairs; a slow peer loses messages, and holds up nobody
_MESSAGES_A_TICK = 12


class FleetLink:
    def __init__(self, node: Node, navigator: Navigator, frames: Frames) -> None:
        self._frames, self._fleet = frames, None
        if navigator.settings.fleet:
            logger = node.get_logger()
            self._fleet = fleet = Fleet(
                navigator.settings, navigator.atlas, node.get_namespace(), logger.warning
            )
            self._publisher = node.create_publisher(UInt8MultiArray, fleet.topic, _DEPTH)
            subscription = node.create_subscription(
                UInt8MultiArray,
                fleet.topic,
                lambda message: fleet.hear(bytes(message.data[: MAX_BYTES + 1])),
                _DEPTH,
            )
            self._mailbox = Mailbox(subscription)
            logger.info(f"sharing experience on {fleet.topic}")

    @property
    def problem(self) -> str:
        return self._fleet.problem if self._fleet else ""

    @property
    def summary(self) -> str:
        return self._fleet.summary if self._fleet else "no fleet"

    def tick(self) -> None:
        """By the wall clock even in simulation, whose time starts anew with each run."""
        if self._fleet is None:
            return
        self._mailbox.deliver(at_most=_MESSAGES_A_TICK)
        if data := self._fleet.step(time.time(), self._frames.fixed):
            self._publisher.publish(UInt8MultiArray(data=array.array("B", data)))
