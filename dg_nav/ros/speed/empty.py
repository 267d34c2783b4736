"""The yardstick: a node that subscribes to all that the navigator does, and does nothing else."""

from __future__ import annotations

import pkgutil
import time

from rclpy.node import Node
from rclpy.qos import QoSProfile

from dg_nav.ros.running import run_node

_DISCOVERY_TAKES = 1.0  # seconds, once the navigator has been seen


class Empty(Node):
    """It has no timer, publisher or transform buffer, and spins on rclpy's usual executor."""

    def __init__(self) -> None:
        super().__init__("empty")
        while "dg_nav" not in self.get_node_names():
            time.sleep(0.1)
        time.sleep(_DISCOVERY_TAKES)
        for topic, _types in self.get_subscriber_names_and_types_by_node("dg_nav", "/"):
            for each in self.get_subscriptions_info_by_topic(topic):
                if each.node_name == "dg_nav":
                    kind = pkgutil.resolve_name(each.topic_type.replace("/", "."))
                    qos = each.qos_profile
                    qos = QoSProfile(
                        depth=10, reliability=qos.reliability, durability=qos.durability
                    )
                    self.create_subscription(kind, topic, lambda _message: None, qos)


if __name__ == "__main__":
    run_node(Empty)
