"""What the nodes of both simulators share, so that the navigator cannot tell them apart."""

from __future__ import annotations

import math
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState

from dg_nav.navigation.geometry import STOP, Velocity
from dg_nav.navigation.settings import Parameter
from dg_nav.navigation.types import Odometry
from dg_nav.ros.conversions import time_to_ros
from dg_nav.ros.parameters import describe
from dg_nav.ros.sim.display import Display, header
from dg_nav.ros.topics import LATCHED
from dg_nav.sim.sdf import BASE_FRAME
from dg_nav.sim.world import load_world

REPORT_PERIOD = 0.5  # simulated seconds between battery and status messages

PARAMETERS = {
    "world": Parameter("default", "A shipped world's name, or a world file."),
    "seed": Parameter(0, "Seed of the random draws.", between=(0, 2**31 - 1)),
    "cmd_vel_type": Parameter("stamped", "Twist or TwistStamped.", choices=("twist", "stamped")),
    "speed": Parameter(1.0, "Simulated seconds a second, at most.", between=(0.01, 1000)),
    "battery_run_time": Parameter(0.0, "Seconds a charge lasts; 0: the world's.", between=(0, 1e9)),
    "charge": Parameter(1.0, "The battery's charge at the start.", between=(0, 1)),
}


def declare(node: Node, name: str) -> Any:
    """The checked value of one of PARAMETERS."""
    parameter = PARAMETERS[name]
    descriptor = describe(parameter)
    return parameter.read(name, node.declare_parameter(name, parameter.default, descriptor).value)


class SimulatorNode(Node):
    """Holds the last `cmd_vel` for ever, as a TurtleBot 3 does, and reports on the robot."""

    def __init__(self) -> None:
        super().__init__("sim")
        self.world = load_world(declare(self, "world"))
        self.seed = declare(self, "seed")
        self.command = STOP
        if declare(self, "cmd_vel_type") == "stamped":
            self.create_subscription(TwistStamped, "cmd_vel", lambda m: self._obey(m.twist), 1)
        else:
            self.create_subscription(Twist, "cmd_vel", self._obey, 1)
        self._display = Display(self, self.world)
        self._clock_out = self.create_publisher(Clock, "/clock", 1)
        self._battery_out = self.create_publisher(BatteryState, "battery_state", 10)
        self._status_out = self.create_publisher(DiagnosticStatus, "sim/status", LATCHED)
        self._reported_at = -math.inf

    def _obey(self, twist: Twist) -> None:
        command = Velocity(twist.linear.x, twist.angular.z)
        self.command = command if all(map(math.isfinite, command)) else STOP

    def end_tick(self, odometry: Odometry, doors_open: bool) -> None:
        """The clock goes out last, so that whoever it wakes has this tick's readings."""
        self._display.update(odometry, doors_open)
        self._clock_out.publish(Clock(clock=time_to_ros(odometry.stamp)))

    def report_is_due(self, time: float) -> bool:
        return abs(time - self._reported_at) > REPORT_PERIOD - 1e-6

    def report(self, time: float, charge: float, on_dock: bool, **figures: int) -> None:
        self._reported_at = time
        state = BatteryState(
            header=header(time, BASE_FRAME),
            percentage=charge,
            present=True,
            power_supply_status=(
                BatteryState.POWER_SUPPLY_STATUS_CHARGING
                if on_dock
                else BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
            ),
        )
        for unmeasured in ("voltage", "temperature", "current", "charge", "capacity"):
            setattr(state, unmeasured, math.nan)
        self._battery_out.publish(state)
        values = {"on_dock": on_dock, **figures}
        pairs = [KeyValue(key=key, value=str(int(value))) for key, value in values.items()]
        self._status_out.publish(DiagnosticStatus(name="sim", values=pairs))
