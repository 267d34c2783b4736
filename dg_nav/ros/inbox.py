"""The navigator's sensors and map, gathered into the next tick's inputs."""

from __future__ import annotations

from dataclasses import replace

from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import BatteryState, LaserScan

from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.settings import Settings
from dg_nav.ros import conversions
from dg_nav.ros.clocks import ros_seconds
from dg_nav.ros.frames import Frames, queue_depth
from dg_nav.ros.mailbox import Mailbox
from dg_nav.ros.topics import LATCHED, NEWEST


class Inbox:
    """Sensors are heard as best effort, which matches reliable publishers too."""

    def __init__(self, node: Node, settings: Settings, frames: Frames) -> None:
        self._node, self._settings, self._frames = node, settings, frames
        self.inputs = Inputs()
        self._map_remark = ""
        self._scan: LaserScan | None = None
        self._map: OccupancyGrid | None = None
        self._map_handed_in: str | None = None  # the frame in which the navigator has it
        self.odometry_stamp = self._scan_arrived = 0.0  # by the base's clock
        self._has_rewound = False
        self.queue = QoSProfile(depth=queue_depth(settings), reliability=NEWEST.reliability)
        readings = self.queue if settings.mode == "observe" else NEWEST
        subscribe = node.create_subscription
        self.odometry = Mailbox(subscribe(Odometry, "odom", self._on_odometry, self.queue))
        self.others = [
            *frames.mailboxes,
            Mailbox(subscribe(BatteryState, "battery_state", self._on_battery, readings)),
        ]
        if settings.use_scan:
            self.others.append(Mailbox(subscribe(LaserScan, "scan", self._on_scan, readings)))
        if not settings.map:
            subscribe(OccupancyGrid, "map", self._on_map, LATCHED)

    @property
    def remarks(self) -> list[str]:
        """What has arrived that cannot be used."""
        return [self._map_remark, *(each.problem for each in (self.odometry, *self.others))]

    def read(self) -> None:
        """Read all that has arrived."""
        self.odometry.deliver()
        for mailbox in self.others:
            mailbox.deliver()

    def take(self) -> Inputs:
        """What has been read since the last call, in the navigator's frame."""
        frames, inputs, self.inputs = self._frames, self.inputs, Inputs()
        if self._has_rewound:
            frames.forget()
        inputs.odometry = frames.select_odometry(inputs.odometry)
        inputs.localization = frames.localization()
        if self._scan is not None:
            mount = frames.lidar(self._scan.header.frame_id)
            inputs.scan = conversions.scan_from_ros(self._scan, self._scan_arrived, *mount)
        self._scan, self._has_rewound = None, False
        if self._map is not None and self._map_handed_in != frames.fixed:
            self._take_map(self._map, inputs)
        return inputs

    def _take_map(self, message: OccupancyGrid, inputs: Inputs) -> None:
        frames = self._frames
        frame = message.header.frame_id.lstrip("/") or frames.fixed
        if frame not in (frames.map, frames.odom):
            self._map_remark = f"the map is unused: to drive on it, set map_frame to '{frame}'"
        elif (parent := frames.pose_of(frame)) is None:
            self._map_remark = f"the map is unused until something localizes the robot in '{frame}'"
        else:
            self._map_handed_in, self._map_remark = frames.fixed, ""
            try:
                occupancy = conversions.map_from_ros(message, self._settings.map_free_threshold)
                inputs.map = replace(occupancy, origin=parent.compose(occupancy.origin))
            except ValueError as error:
                self._map_remark = str(error)

    def _on_odometry(self, message: Odometry) -> None:
        if not self._frames.follow(message):
            return
        now = ros_seconds(self._node)
        odometry = conversions.odometry_from_ros(message, now)
        self._has_rewound |= odometry.stamp < self.odometry_stamp - conversions.REWOUND
        self.odometry_stamp = odometry.stamp
        self.inputs.odometry.append(odometry)

    def _on_scan(self, message: LaserScan) -> None:
        self._scan, self._scan_arrived = message, self.odometry_stamp

    def _on_battery(self, message: BatteryState) -> None:
        if (percentage := conversions.battery_from_ros(message)) is not None:
            self.inputs.battery = percentage

    def _on_map(self, message: OccupancyGrid) -> None:
        self._map, self._map_handed_in = message, None
