"""A node for testing `run_node`: it talks on `words`, and says goodbye on exit."""

from rclpy.node import Node
from std_msgs.msg import String

from dg_nav.ros.running import run_node


class Talker(Node):
    def __init__(self):
        super().__init__("talker")
        if self.declare_parameter("refuse", False).value:
            raise ValueError("the floor\n is lava")
        self._words = self.create_publisher(String, "words", 10)
        self.create_subscription(String, "crash", lambda _: 1 / 0, 10)
        self.create_timer(0.05, lambda: self._words.publish(String(data="hello")))

    def on_exit(self):
        self._words.publish(String(data="goodbye"))


if __name__ == "__main__":
    run_node(Talker)
