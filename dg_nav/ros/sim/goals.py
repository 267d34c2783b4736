"""Keeps a simulated robot busy with random goals: `python -m dg_nav.ros.sim.goals`."""

from __future__ import annotations

import math

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from scipy import ndimage
from std_msgs.msg import Header

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import FREE
from dg_nav.ros.conversions import map_from_ros, pose_to_ros
from dg_nav.ros.running import run_node
from dg_nav.ros.sim.simulator import declare
from dg_nav.ros.topics import LATCHED, NAVIGATOR_STATUS

WAITING = ("idle", "arrived", "failed")
PAUSE = 20  # status messages before each goal; they outlast any that the last goal overtook
ROOM = 0.24  # metres from a goal to the middle of the nearest wall pixel


class RandomGoals(Node):
    def __init__(self) -> None:
        super().__init__("random_goals")
        self._random = np.random.default_rng(declare(self, "seed"))
        self._places = np.empty((0, 2))
        self._frame = ""
        self._waited = 0
        self._goal_out = self.create_publisher(PoseStamped, "goal_pose", 1)
        self.create_subscription(OccupancyGrid, "map", self._find_places, LATCHED)
        self.create_subscription(DiagnosticStatus, NAVIGATOR_STATUS, self._watch, 1)

    def _find_places(self, message: OccupancyGrid) -> None:
        floor_plan = map_from_ros(message)
        free = np.pad(floor_plan.pixels == FREE, 1)
        room = ndimage.distance_transform_edt(free)[1:-1, 1:-1] * floor_plan.resolution
        pixels = np.argwhere((room > 0) & (room >= min(ROOM, room.max(initial=0))))[:, ::-1]
        self._places = floor_plan.origin.transform((pixels + 0.5) * floor_plan.resolution)
        self._frame = message.header.frame_id

    def _watch(self, status: DiagnosticStatus) -> None:
        self._waited = self._waited + 1 if status.message in WAITING else 0
        if self._waited >= PAUSE and len(self._places):
            self._waited = 0
            x, y = self._random.choice(self._places)
            goal = pose_to_ros(Pose(x, y, self._random.uniform(-math.pi, math.pi)))
            self._goal_out.publish(PoseStamped(header=Header(frame_id=self._frame), pose=goal))


def main() -> None:
    run_node(RandomGoals)


if __name__ == "__main__":
    main()
