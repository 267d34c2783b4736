"""What people and programs ask of the navigator, kept in order until the next tick."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PointStamped, Pose, PoseStamped
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from dg_nav.navigation.interface import Click, Command, Errand, Order
from dg_nav.ros.frames import Frames

_GOAL_TOPICS = ("goal_pose", "move_base_simple/goal")  # RViz's and Foxglove's
_DEPTH = 100


class Orders:
    """An observer takes none but `~/forget`: the goals that it would hear are meant for another."""

    def __init__(self, node: Node, frames: Frames, *, observes: bool) -> None:
        self._frames, self._observes = frames, observes
        # Poses go into the navigator's frame at the tick, since until then that frame may change.
        self._waiting: list[Callable[[], Order]] = []
        self._last_goal: Callable[[], Order] | None = None
        for command in Command:
            node.create_service(Trigger, f"~/{command.value}", partial(self._on_call, command))
        if not observes:
            for topic in _GOAL_TOPICS:
                node.create_subscription(PoseStamped, topic, self._on_goal, _DEPTH)
            node.create_subscription(PointStamped, "clicked_point", self._on_click, _DEPTH)
            node.create_subscription(String, "~/go_to", self._on_name, _DEPTH)

    def add(self, order: Order) -> None:
        self._waiting.append(lambda: order)

    def add_goal(self, message: PoseStamped, ticket: bytes) -> None:
        self._waiting.append(lambda: self._frames.goal(message)._replace(ticket=ticket))

    def take(self) -> list[Order]:
        waiting, self._waiting = self._waiting, []
        return [order() for order in waiting]

    def _on_goal(self, message: PoseStamped) -> None:
        if self._waiting and self._waiting[-1] is self._last_goal:  # it would be replaced at once
            self._waiting.pop()
        self._last_goal = partial(self._frames.goal, message)
        self._waiting.append(self._last_goal)

    def _on_click(self, message: PointStamped) -> None:
        point = PoseStamped(header=message.header, pose=Pose(position=message.point))
        self._waiting.append(lambda: Click(*self._frames.goal(point)[:2]))

    def _on_name(self, message: String) -> None:
        self.add(Errand(message.data.strip()))

    def _on_call(
        self, command: Command, _request: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        if self._observes and command is not Command.FORGET:
            response.message = "the navigator only observes, and has no say over the robot"
        else:
            self.add(command)
            response.success, response.message = True, f"{command.value}: see ~/status"
        return response
