"""What the watchdog sees of a navigator: a status and, unless `speed` is 0, a command each tick."""

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from dg_nav.navigation.geometry import Velocity
from dg_nav.ros.running import run_node
from dg_nav.ros.velocity_output import VelocityOutput


class Heartbeat(Node):
    def __init__(self):
        super().__init__("dg_nav", automatically_declare_parameters_from_overrides=True)
        self._base = VelocityOutput(self)
        self._status = self.create_publisher(DiagnosticStatus, "~/status", 10)
        self.create_timer(self.get_parameter("period").value, self._tick)

    def _tick(self):
        speed = self.get_parameter("speed").value
        if speed and self._base.listening:
            self._base.publish(Velocity(speed))
        self._status.publish(DiagnosticStatus(message=self.get_parameter("state").value))


if __name__ == "__main__":
    run_node(Heartbeat)
