"""What a TurtleBot 4's Create 3 base adds: hazards, and actions to dock and undock."""

from __future__ import annotations

import math
import time

from irobot_create_msgs.action import Dock, Undock
from irobot_create_msgs.msg import DockStatus, HazardDetection, HazardDetectionVector
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.client import Client
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.task import Future
from std_srvs.srv import Empty

from dg_nav.navigation.interface import DockAction, Inputs
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.types import Hazard, HazardKind
from dg_nav.ros.clocks import steady_timer
from dg_nav.ros.topics import RELAY_TAKES

_KINDS = {
    HazardDetection.BUMP: HazardKind.BUMP,
    HazardDetection.STALL: HazardKind.BUMP,
    HazardDetection.CLIFF: HazardKind.CLIFF,
    HazardDetection.WHEEL_DROP: HazardKind.LIFTED,
}
_DEGREES = {  # where each sensor is, by the frame that its hazards name; any other is ahead
    "bump_left": 60,
    "bump_front_left": 30,
    "bump_front_right": -30,
    "bump_right": -60,
    "cliff_side_left": 67,
    "cliff_front_left": 16,
    "cliff_front_right": -16,
    "cliff_side_right": -67,
}
_ACTIONS = {DockAction.DOCK: Dock, DockAction.UNDOCK: Undock}
_ASK_LIDAR_EVERY = 5.0  # seconds
_ANSWERS_WITHIN = 2.5  # seconds that an exiting node waits to hear that its goal was taken


class Create3:
    """Since firmware H.2.5 the base reports hazards only as they change, so each one is held."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._action: DockAction | None = None
        self._request: Future | None = None  # the goal that should be running
        self._unanswered: list[Future] = []  # goals that cannot be cancelled yet
        self._relaying = 0  # how many of those have been accepted
        self._has_ended = False
        self._lidar_asked_at = -math.inf
        self._docked: bool | None = None
        self._present: list[Hazard] = []
        self._felt: list[Hazard] = []  # at any moment since the last tick
        self._hazard_topic, self._hears_latched = "", False
        self._publishers = 0  # of hazards
        sensor = qos_profile_sensor_data
        if settings.use_hazards:
            self._hazard_topic = node.create_subscription(
                HazardDetectionVector, "hazard_detection", self._on_hazards, sensor
            ).topic_name
        if settings.dock_actions:
            node.create_subscription(DockStatus, "dock_status", self._on_dock_status, sensor)
            self._start_lidar: Client = node.create_client(Empty, "start_motor")
            self._clients: dict[DockAction, ActionClient] = {
                action: ActionClient(node, kind, action.value) for action, kind in _ACTIONS.items()
            }

    @property
    def remark(self) -> str:
        if self._action is not None and self._request is None:
            return f"nothing serves the {self._action.value} action: check the base and namespace"
        if self._hazard_topic and not self._publishers:
            return "no hazards arrive: relay hazard_detection, as docs/deployment.md shows"
        return ""

    def report(self, inputs: Inputs) -> None:
        """Add what the base has said since the last call."""
        if self._hazard_topic and self._publishers_changed():
            self._hear_latched()
        inputs.hazards = list(dict.fromkeys(self._felt + self._present))
        inputs.docked, inputs.dock_action_ended = self._docked, self._has_ended
        self._felt, self._docked, self._has_ended = [], None, False

    def run(self, action: DockAction | None) -> None:
        """Have this action running, and no other. The base ignores cmd_vel during one."""
        if action is not self._action:
            request, self._action, self._request = self._request, action, None
            if request is not None and request not in self._unanswered:
                _cancel(request)
        is_free = self._request is None and not self._relaying
        if action is not None and is_free and self._clients[action].server_is_ready():
            self._request = self._clients[action].send_goal_async(_ACTIONS[action].Goal())
            self._unanswered.append(self._request)
            self._request.add_done_callback(self._on_answer)

    def wake_lidar(self) -> None:
        """A TurtleBot 4 turns it off on the dock."""
        now = time.monotonic()
        if now > self._lidar_asked_at + _ASK_LIDAR_EVERY and self._start_lidar.service_is_ready():
            self._lidar_asked_at = now
            self._start_lidar.call_async(Empty.Request())

    def finish(self) -> None:
        """Cancel the action, even one that the base is only about to take."""
        self.run(None)
        executor, end = self._node.executor, time.monotonic() + _ANSWERS_WITHIN
        while executor and self._unanswered and (left := end - time.monotonic()) > 0:
            executor.spin_once(timeout_sec=left)

    def _on_answer(self, request: Future) -> None:
        if (goal := _accepted(request)) is None:
            self._unanswered.remove(request)
            self._on_end(request)
            return

        def on_relayed() -> None:
            self._node.destroy_timer(timer)
            self._unanswered.remove(request)
            self._relaying -= 1
            if request is not self._request:
                _cancel(request)

        def on_result(_result: Future) -> None:
            self._on_end(request)
            if request in self._unanswered:  # nothing is left to cancel
                on_relayed()

        self._relaying += 1
        timer = steady_timer(self._node, RELAY_TAKES, on_relayed)
        goal.get_result_async().add_done_callback(on_result)

    def _on_end(self, request: Future) -> None:
        self._has_ended |= request is self._request

    def _publishers_changed(self) -> bool:
        before, self._publishers = self._publishers, self._node.count_publishers(self._hazard_topic)
        return before != self._publishers

    def _hear_latched(self) -> None:
        """A hazard that began before this node did is known only from the relay's last message."""
        for each in self._node.get_publishers_info_by_topic(self._hazard_topic):
            offered = each.qos_profile
            if offered.durability == DurabilityPolicy.TRANSIENT_LOCAL and not self._hears_latched:
                self._hears_latched = True
                qos = QoSProfile(
                    depth=1, durability=offered.durability, reliability=offered.reliability
                )
                self._node.create_subscription(
                    HazardDetectionVector, self._hazard_topic, self._on_hazards, qos
                )

    def _on_dock_status(self, message: DockStatus) -> None:
        self._docked = message.is_docked

    def _on_hazards(self, message: HazardDetectionVector) -> None:
        self._present = [
            Hazard(_KINDS[detection.type], _bearing(detection.header.frame_id))
            for detection in message.detections
            if detection.type in _KINDS
        ]
        self._felt += [hazard for hazard in self._present if hazard not in self._felt]


def _accepted(request: Future) -> ClientGoalHandle | None:
    goal = request.result()
    return goal if goal is not None and goal.accepted else None


def _cancel(request: Future) -> None:
    if goal := _accepted(request):
        goal.cancel_goal_async()


def _bearing(frame: str) -> float:
    return math.radians(_DEGREES.get(frame.rpartition("/")[2], 0))
