"""A robot on a real map, with its localizer and someone who keeps changing its goal."""

from __future__ import annotations

import math
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.client import Client
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from sensor_msgs.msg import BatteryState, LaserScan
from std_srvs.srv import Trigger

from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.settings import Settings
from dg_nav.ros.clocks import steady_timer
from dg_nav.ros.conversions import map_to_ros, pose_to_ros
from dg_nav.ros.frames import tf2_ros
from dg_nav.ros.sim.builtin import TICKS_PER_SCAN, odometry_message, scan_message
from dg_nav.ros.sim.display import header, transform
from dg_nav.ros.topics import LATCHED, NAVIGATOR_STATUS
from dg_nav.sim.robot import ODOMETRY_PERIOD, KinematicRobot
from dg_nav.sim.sdf import BASE_FRAME, FIXED_FRAME

FRAME = "map" if tf2_ros else FIXED_FRAME
_TICKS_PER_BATTERY = 20


class Rig(Node):
    """Sends odometry at 20 Hz and scans at 5 Hz, a transform with each, and charge at 1 Hz."""

    def __init__(self, occupancy: OccupancyMap, floor: Floor, seed: int) -> None:
        super().__init__("rig")
        regions = floor.region[floor.grid.cells]
        self._places = floor.anchors[floor.grid.cells[regions == np.bincount(regions).argmax()]]
        roomiest = self._places[floor.clearance[floor.raster.pixels(self._places)].argmax()]
        self._robot = KinematicRobot(None, seed=seed, walls=occupancy, start=Pose(*roomiest))
        self._map = map_to_ros(occupancy, header(0.0, FRAME))
        self._random, self._ticks = np.random.default_rng(seed), 0
        self.state = self.reason = ""
        self.moving_since = math.inf  # the first motion since the map was last being prepared
        self._odometry_out = self.create_publisher(Odometry, "odom", 10)
        self._scan_out = self.create_publisher(LaserScan, "scan", 10)
        self._battery_out = self.create_publisher(BatteryState, "battery_state", 10)
        self._map_out = self.create_publisher(OccupancyGrid, "map", LATCHED)
        self._goal_out = self.create_publisher(PoseStamped, "goal_pose", 10)
        self._cancel: Client = self.create_client(Trigger, "dg_nav/cancel")
        self._parameters_of_navigator = AsyncParameterClient(self, "dg_nav")
        self._tf = tf2_ros and tf2_ros.TransformBroadcaster(self)
        self.create_subscription(TwistStamped, "cmd_vel", self._obey, 1)
        self.create_subscription(DiagnosticStatus, NAVIGATOR_STATUS, self._note, 100)
        steady_timer(self, ODOMETRY_PERIOD, self._tick)

    @property
    def is_preparing(self) -> bool:
        return "preparing the map" in self.reason

    @property
    def lacks_only_the_map(self) -> bool:
        """Without it, the memory file is refused for the time being."""
        return self.state == "idle" and (not self.reason or self.reason.startswith("experience"))

    def send_map(self) -> None:
        self._map_out.publish(self._map)

    def send_goal(self) -> None:
        """Anywhere that the robot can reach."""
        goal = pose_to_ros(Pose(*self._random.choice(self._places)))
        self._goal_out.publish(PoseStamped(header=header(0.0, FRAME), pose=goal))

    def has_yardstick(self) -> bool:
        """Whether the empty node listens, beside the navigator."""
        return self._odometry_out.get_subscription_count() > 1

    def stand_down(self) -> None:
        """Drop the goal, and go back to saving as seldom as usual."""
        self._cancel.call_async(Trigger.Request())
        self._parameters_of_navigator.set_parameters(
            [Parameter("save_interval", value=Settings.save_interval)]
        )

    def _obey(self, message: TwistStamped) -> None:
        command = Velocity(message.twist.linear.x, message.twist.angular.z)
        self._robot.command(command)
        if command != STOP:
            self.moving_since = min(self.moving_since, time.monotonic())

    def _note(self, status: DiagnosticStatus) -> None:
        self.state = status.message
        self.reason = next(pair.value for pair in status.values if pair.key == "reason")
        if self.is_preparing:
            self.moving_since = math.inf

    def _tick(self) -> None:
        robot = self._robot
        self._ticks += 1
        robot.advance(ODOMETRY_PERIOD)
        self._odometry_out.publish(odometry_message(robot))
        if self._tf:
            self._tf.sendTransform(transform(robot.time, FIXED_FRAME, BASE_FRAME, robot.pose))
        if self._ticks % TICKS_PER_SCAN == 0:
            self._scan_out.publish(scan_message(robot))
            if self._tf:
                self._tf.sendTransform(transform(robot.time, FRAME, FIXED_FRAME, Pose()))
        if self._ticks % _TICKS_PER_BATTERY == 1:
            self._battery_out.publish(BatteryState(percentage=1.0))
