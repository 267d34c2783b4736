"""The test's own end of a ROS graph."""

import time

import rclpy
from rclpy.executors import SingleThreadedExecutor


class Peer:
    """Nodes that share one DDS participant, and run only while the test spins them."""

    def __enter__(self):
        self._context = rclpy.Context()
        self._context.init(args=[])
        self._executor = SingleThreadedExecutor(context=self._context)
        self.node = self.add_node("test_peer")
        return self

    def __exit__(self, *_):
        for node in self._executor.get_nodes():
            node.destroy_node()
        self._executor.shutdown()
        self._context.shutdown()

    def add_node(self, name, **options):
        node = rclpy.create_node(name, context=self._context, **options)
        self._executor.add_node(node)
        return node

    def record(self, message_type, topic, qos=100):
        """A list that grows by each message on the topic."""
        messages = []
        self.node.create_subscription(message_type, topic, lambda m: messages.append(m), qos)
        return messages

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def spin_until(self, condition, timeout=30):
        end = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < end, f"still waiting after {timeout} s"
            self._executor.spin_once(timeout_sec=0.02)
