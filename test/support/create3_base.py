"""A stand-in for a TurtleBot 4, with the real irobot_create_msgs, after iRobot's own simulator."""

import math
import time

from irobot_create_msgs.action import Dock, Undock
from irobot_create_msgs.msg import DockStatus, HazardDetection, HazardDetectionVector
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from std_msgs.msg import Header
from support.base import Base

from dg_nav.navigation.geometry import Pose
from dg_nav.ros.topics import LATCHED

DOCK = Pose(0.5, 0.75, math.pi)
UNDOCKED = DOCK.compose(Pose(-0.4, 0.0, math.pi))
ACTION_TAKES = 2.0  # seconds


class Create3Base(Base):
    """It starts on its dock, where its lidar is off, and reports hazards only as they change.

    `log` has what became of each goal. The next `refusals` goals are rejected. `latched` is a
    kind of hazard that began before the navigator did.
    """

    def __init__(self, peer, namespace, latched=None, **options):
        super().__init__(peer, namespace, start=DOCK, **options)
        self.log, self.refusals = [], 0
        self.before_answer = lambda: None
        self._running, self._started = None, 0.0
        for topic, kind, qos in [
            ("dock_status", DockStatus, qos_profile_sensor_data),
            (
                "hazard_detection",
                HazardDetectionVector,
                LATCHED if latched else qos_profile_sensor_data,
            ),
        ]:
            self.publishers[topic] = self.node.create_publisher(kind, topic, qos)
        if latched:
            self.send(
                "hazard_detection",
                HazardDetectionVector(detections=[HazardDetection(type=latched)]),
            )
        self.servers = [self._serve("dock", Dock, DOCK), self._serve("undock", Undock, UNDOCKED)]

    @property
    def is_docked(self):
        return self.robot.pose.distance_to(DOCK) < 0.02

    @property
    def is_scanning(self):
        return super().is_scanning and not self.is_docked

    def feel(self, **frames):
        """For example `feel(bump_left="BUMP")`. With no arguments, all is clear again."""
        detections = [
            HazardDetection(header=Header(frame_id=frame), type=getattr(HazardDetection, kind))
            for frame, kind in frames.items()
        ]
        self.send("hazard_detection", HazardDetectionVector(detections=detections))
        self.flush()

    def sense(self):
        if self._running and self.robot.time >= self._running[0]:
            self._end("done")
        super().sense()
        self.send("dock_status", DockStatus(is_docked=self.is_docked))

    def _end(self, outcome):
        (_, name, destination, ended), self._running = self._running, None
        if outcome == "done":
            self.robot.pose = destination
        self.log.append(f"{name} {outcome}")
        ended.set_result(outcome)

    def _serve(self, name, kind, destination):
        def answer(_goal):
            self.before_answer()
            is_possible = self.is_docked == (name == "undock") and not self._running
            if self.refusals or not is_possible or self.robot.pose.distance_to(DOCK) > 0.7:
                self.refusals = max(self.refusals - 1, 0)
                self.log.append(f"{name} rejected")
                return GoalResponse.REJECT
            ended = Future(executor=self.node.executor)
            self._running = self.robot.time + ACTION_TAKES, name, destination, ended
            futures.append(ended)
            self._started = time.monotonic()
            self.log.append(f"{name} started")
            return GoalResponse.ACCEPT

        def cancel(_goal):
            # The robot's relay loses a cancel that comes before the base has answered it.
            if self._running and time.monotonic() > self._started + 0.3:
                self._end("cancelled")
            return CancelResponse.ACCEPT

        async def execute(goal):
            outcome = await futures.pop(0)
            goal.succeed() if outcome == "done" else goal.canceled()
            return kind.Result(is_docked=self.is_docked)

        futures = []
        return ActionServer(
            self.node,
            kind,
            name,
            execute,
            goal_callback=answer,
            cancel_callback=cancel,
            callback_group=ReentrantCallbackGroup(),
        )
