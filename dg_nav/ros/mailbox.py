"""Subscriptions that the tick reads, so that their messages never wake the executor.

rclpy builds its whole wait set twice for each message, which costs more than a control cycle.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

# Unpacking more would hold up the tick. It is a scan of 30,000 beams, or 2,500 transforms.
MAX_BYTES = 250_000


class _Unserved(CallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class Mailbox:
    """Takes a subscription from the executor. Its messages wait in the middleware's queue."""

    def __init__(self, subscription: Subscription) -> None:
        # Fast DDS would wake a wait on the subscription's events for each message as well.
        entities: list[Any] = [subscription, *subscription.event_handlers]
        for entity in entities:
            entity.callback_group = _Unserved()
        self.subscription = subscription
        self._callback: Callable[..., object] = subscription.callback
        self._depth = subscription.qos_profile.depth
        self._next: tuple[bytes, Any] | None = None  # a message and its metadata
        self.problem = ""  # with the latest message

    def next_sent(self) -> int | None:
        """When the oldest waiting message was published, in nanoseconds. None if there is none."""
        if self._next is None:
            subscription = self.subscription
            with subscription.handle:
                self._next = subscription.handle.take_message(subscription.msg_type, True)
        return self._next and self._next[1]["source_timestamp"]

    def deliver(self, sent_by: float = math.inf, at_most: int | None = None) -> bool:
        """Run the callback on the waiting messages, oldest first. True if more may be due."""
        for _ in range(at_most or self._depth):  # a flood must not hold up the tick
            sent = self.next_sent()
            if self._next is None or (sent or 0) > sent_by:
                return False
            (packed, _metadata), self._next = self._next, None
            self._unpack(packed)
        return True

    def _unpack(self, packed: bytes) -> None:
        subscription = self.subscription
        if len(packed) > MAX_BYTES:
            self.problem = f"{subscription.topic_name} is unused: it is over {MAX_BYTES:,} bytes"
        else:
            self.problem = ""
            self._callback(deserialize_message(packed, subscription.msg_type))
