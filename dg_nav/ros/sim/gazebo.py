"""The floor, doors and dock of the Gazebo world: `python -m dg_nav.ros.sim.gazebo`.

Gazebo knows nothing of slow floor, pushes or docks. This node stands between `cmd_vel` and the
wheels, and works the carpet, doors and charger of `dg_nav.sim.sdf` through config/bridge.yaml.
"""

from __future__ import annotations

import math

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Bool, Float64

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import STOP
from dg_nav.ros.conversions import REWOUND, odometry_from_ros
from dg_nav.ros.running import run_node
from dg_nav.ros.sim.simulator import SimulatorNode
from dg_nav.sim.contact import Bumper
from dg_nav.sim.floor import Floor
from dg_nav.sim.robot import DOCK_RADIUS, ODOMETRY_PERIOD
from dg_nav.sim.scene import Scene
from dg_nav.sim.sdf import DOOR_TRAVEL, FULL_BATTERY

SKIN = 0.003  # metres; the physics engine keeps the robot out of walls, so a touch is a small gap


class GazeboFloor(SimulatorNode):
    """Gazebo's odometry is the tick, and `/clock` is made from its stamps.

    Gazebo's own clock speaks at every physics step, which would keep each Python node busy.
    """

    def __init__(self) -> None:
        super().__init__()
        self._restart()
        self._wheels_out = self.create_publisher(Twist, "gazebo/wheels", 1)
        self._joints_out = [
            self.create_publisher(Float64, f"gazebo/{joint}", 1)
            for joint in ("carpet_x", "carpet_y", "doors")
        ]
        self._start_charging = self.create_publisher(Bool, "gazebo/start_charging", 1)
        self._stop_charging = self.create_publisher(Bool, "gazebo/stop_charging", 1)
        self.create_subscription(BatteryState, "gazebo/battery", self._read_battery, 1)
        self.create_subscription(Odometry, "odom", self._tick, 1)

    def _restart(self) -> None:
        self._scene = Scene.of(self.world)
        self._floor = Floor(self.world, self._scene, BURGER, np.random.default_rng(self.seed))
        self._bumper = Bumper(self._scene, BURGER.radius, SKIN)
        self._time = 0.0
        self._position = complex(self.world.start.x, self.world.start.y)
        self._pushed = 0j  # all pushes so far, added up
        self._charge = math.nan
        self._ran_flat = False
        self._sent: tuple | None = None

    def on_exit(self) -> None:
        """DiffDrive has no timeout. The carpet stops at its target by itself."""
        self._wheels_out.publish(Twist())

    def _read_battery(self, message: BatteryState) -> None:
        if 0 < message.capacity < math.inf and math.isfinite(message.charge):
            self._charge = min(max(message.charge / message.capacity / FULL_BATTERY, 0.0), 1.0)
            self._ran_flat |= self._charge == 0

    def _tick(self, message: Odometry) -> None:
        odometry = odometry_from_ros(message, now=0.0)
        is_repeat = self._time - REWOUND < odometry.stamp <= self._time
        if is_repeat or not odometry.stamp or not all(map(math.isfinite, odometry.pose)):
            return
        if odometry.stamp < self._time:  # someone pressed reset
            self._restart()
        pose, position = odometry.pose, complex(odometry.pose.x, odometry.pose.y)
        dt = odometry.stamp - self._time if self._time else ODOMETRY_PERIOD
        self._bumper.blocks(self._position, position - self._position)
        self._time, self._position = odometry.stamp, position

        self._pushed += self._floor.step(pose, STOP if self._charge == 0 else self.command, dt)
        linear, angular = self._floor.velocity
        self._wheels_out.publish(Twist(linear=Vector3(x=linear), angular=Vector3(z=angular)))

        on_dock = pose.distance_to(self.world.dock) <= DOCK_RADIUS
        due = self.report_is_due(self._time)
        self._work_world(on_dock, repeat=due)
        if due and not math.isnan(self._charge):
            self.report(
                self._time,
                self._charge,
                on_dock,
                contacts=self._bumper.contacts,
                collisions=self._bumper.collisions,
                ran_flat=self._ran_flat,
            )
        self.end_tick(odometry, self._scene.doors_open)

    def _work_world(self, on_dock: bool, repeat: bool) -> None:
        """Send what has changed. A `repeat` makes up for what a starting bridge drops."""
        carpet = self._pushed + self._floor.push
        doors = 0.0 if self._scene.doors_open else DOOR_TRAVEL
        targets = round(carpet.real, 6), round(carpet.imag, 6), doors
        if repeat or (targets, on_dock) != self._sent:
            self._sent = targets, on_dock
            for joint, target in zip(self._joints_out, targets, strict=True):
                joint.publish(Float64(data=target))
            (self._start_charging if on_dock else self._stop_charging).publish(Bool(data=True))


def main() -> None:
    run_node(GazeboFloor)


if __name__ == "__main__":
    main()
