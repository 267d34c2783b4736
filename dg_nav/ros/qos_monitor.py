"""Finds publishers and subscriptions that cannot connect because their QoS is incompatible."""

from __future__ import annotations

import math
import time
from itertools import product

from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible

_POLL_PERIOD = 0.2  # seconds of the steady clock between two topics
# Topics on which other nodes' endpoints also talk to each other, and which carry no robot data.
_IGNORED_TOPICS = {"/rosout", "/parameter_events", "/diagnostics"}


class QosMonitor:
    """Checks all endpoints on the node's topics and on `scan`, so a localizer's subscription too.

    One call queries one topic at most, which bounds its share of a control cycle.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._scan_topic = node.resolve_topic_name("scan")
        self._pending_topics: list[str] = []
        self._mismatch_by_topic: dict[str, str] = {}
        self._next_poll_time = -math.inf

    def poll_mismatches(self) -> list[str]:
        """Return one description for each topic that had a mismatch when last queried."""
        if (now := time.monotonic()) >= self._next_poll_time:
            self._next_poll_time = now + _POLL_PERIOD
            self._pending_topics = self._pending_topics or self._list_topics()
            topic = self._pending_topics.pop()
            if mismatch := find_qos_mismatch(self._node, topic):
                self._mismatch_by_topic[topic] = mismatch
            else:
                self._mismatch_by_topic.pop(topic, None)
        return list(self._mismatch_by_topic.values())

    def _list_topics(self) -> list[str]:
        topics = {publisher.topic_name for publisher in self._node.publishers}
        topics |= {subscription.topic_name for subscription in self._node.subscriptions}
        return sorted({self._scan_topic, *topics} - _IGNORED_TOPICS)


def find_qos_mismatch(node: Node, topic: str) -> str:
    """Describe the first incompatible pair of endpoints on `topic`, or return an empty string."""
    mismatches = []
    for publisher, subscription in product(
        node.get_publishers_info_by_topic(topic), node.get_subscriptions_info_by_topic(topic)
    ):
        compatibility, reason = qos_check_compatible(
            publisher.qos_profile, subscription.qos_profile
        )
        if compatibility == QoSCompatibility.ERROR:
            policies = reason.replace("ERROR: ", "").strip("; ").replace(";", ", ").lower()
            mismatches.append(
                f"QoS mismatch on {topic}: {subscription.node_name} receives nothing from "
                f"{publisher.node_name} ({policies})"
            )
    return min(mismatches, default="")  # the graph's order is not stable
