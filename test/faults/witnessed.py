"""The built-in simulator, which also says where its robot is on a topic that nobody floods."""

from nav_msgs.msg import Odometry

from dg_nav.ros.running import run_node
from dg_nav.ros.sim.builtin import BuiltinSimulator, odometry_message


class Witnessed(BuiltinSimulator):
    def __init__(self):
        super().__init__()
        self._truth = self.create_publisher(Odometry, "truth", 1000)

    def _tick(self):
        super()._tick()
        self._truth.publish(odometry_message(self._robot))


if __name__ == "__main__":
    run_node(Witnessed)
