"""Nav2's `navigate_to_pose` action, and the services that its clients wait for."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import NavigateToPose
from nav2_msgs.srv import ManageLifecycleNodes
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from dg_nav.navigation.interface import Command, Outputs, Status, Withdrawal
from dg_nav.navigation.navigator import Navigator
from dg_nav.ros.clocks import steady_timer
from dg_nav.ros.conversions import pose_to_ros
from dg_nav.ros.frames import Frames
from dg_nav.ros.orders import Orders

_FEEDBACK_EVERY = 0.2  # seconds
_LAST_RESULTS_TAKE = 0.2  # seconds
_DISCOVERY_TAKES = 3.0  # seconds
_UNKNOWN_ERROR = 9000  # Kilted's code, for which Jazzy has no name
# The lifecycle manager that RViz's panel calls up to Kilted, and from Lyrical on.
_MANAGERS = ("lifecycle_manager_navigation", "lifecycle_manager_nav2")
_PANEL_BUTTONS = {
    ManageLifecycleNodes.Request.PAUSE: Command.PAUSE,
    ManageLifecycleNodes.Request.RESUME: Command.RESUME,
    ManageLifecycleNodes.Request.RESET: Command.CANCEL,
    ManageLifecycleNodes.Request.SHUTDOWN: Command.CANCEL,
}


@dataclass
class _OpenGoal:
    handle: ServerGoalHandle
    began: float
    failure: Future  # of `Ending.failure`
    reported: float = -math.inf


class Nav2Server:
    """Every goal is accepted. One that cannot be driven is aborted, since that can say why."""

    def __init__(self, node: Node, navigator: Navigator, frames: Frames, orders: Orders) -> None:
        self._node, self._navigator, self._frames, self._orders = node, navigator, frames, orders
        self._open: dict[bytes, _OpenGoal] = {}
        self._server = ActionServer(
            node,
            NavigateToPose,
            "navigate_to_pose",
            self._await_ending,
            handle_accepted_callback=self._on_goal,
            cancel_callback=self._on_cancel,
            callback_group=ReentrantCallbackGroup(),
        )
        # The simple commander waits for the first. RViz's panel enables no button without the rest.
        node.create_service(GetState, "bt_navigator/get_state", _say_active)
        for manager in _MANAGERS:
            node.create_service(
                Trigger, f"{manager}/is_active", lambda *_: Trigger.Response(success=True)
            )
            node.create_service(ManageLifecycleNodes, f"{manager}/manage_nodes", self._on_manage)
        self._localizer_check = steady_timer(node, _DISCOVERY_TAKES, self._answer_for_localizer)

    def report(self, outputs: Outputs) -> None:
        for ticket, failure in outputs.endings:
            if isinstance(ticket, bytes) and (goal := self._open.get(ticket)):
                self._end(goal, failure)
        now = self._navigator.now
        for goal in self._open.values():
            if now - goal.reported > _FEEDBACK_EVERY - 1e-6 and not goal.failure.done():
                goal.reported = now
                goal.handle.publish_feedback(self._feedback(outputs.status, now - goal.began))

    def finish(self) -> None:
        """Abort what is open, or its clients would wait for ever."""
        executor, end = self._node.executor, time.monotonic() + _LAST_RESULTS_TAKE
        if executor is None or not self._open:
            return
        while (left := end - time.monotonic()) > 0:
            for goal in self._open.values():
                self._end(goal, "the navigator is shutting down")
            executor.spin_once(timeout_sec=left)

    def _answer_for_localizer(self) -> None:
        """Each of the panel's buttons also calls this service, and waits for ever for it."""
        node = self._node
        node.destroy_timer(self._localizer_check)
        name = node.resolve_service_name("lifecycle_manager_localization/manage_nodes")
        if not node.count_services(name):
            done = ManageLifecycleNodes.Response(success=True)
            node.create_service(ManageLifecycleNodes, name, lambda *_: done)

    def _end(self, goal: _OpenGoal, failure: str | None) -> None:
        if not goal.failure.done() and (executor := self._node.executor):
            goal.failure.set_result(failure)
            executor.wake()  # only then does it look at what awaits the future

    def _on_goal(self, handle: ServerGoalHandle) -> None:
        self._open[_ticket(handle)] = _OpenGoal(handle, self._navigator.now, Future())
        self._orders.add_goal(handle.request.pose, _ticket(handle))
        handle.execute()

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        self._orders.add(Withdrawal(_ticket(handle)))
        return CancelResponse.ACCEPT

    async def _await_ending(self, handle: ServerGoalHandle) -> NavigateToPose.Result:
        failure = await self._open[_ticket(handle)].failure
        del self._open[_ticket(handle)]
        if failure is None:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            return NavigateToPose.Result(error_code=_UNKNOWN_ERROR, error_msg=failure)
        return NavigateToPose.Result()

    def _feedback(self, status: Status, elapsed: float) -> NavigateToPose.Feedback:
        feedback = NavigateToPose.Feedback(
            navigation_time=Duration(seconds=elapsed).to_msg(),
            estimated_time_remaining=Duration(seconds=_known(status.time_left)).to_msg(),
            distance_remaining=_known(status.distance_left),
        )
        if (pose := self._navigator.perception.pose_tracker.pose) is not None:
            header = self._frames.header()
            feedback.current_pose = PoseStamped(header=header, pose=pose_to_ros(pose))
        return feedback

    def _on_manage(
        self, request: ManageLifecycleNodes.Request, response: ManageLifecycleNodes.Response
    ) -> ManageLifecycleNodes.Response:
        if command := _PANEL_BUTTONS.get(request.command):
            self._orders.add(command)
        response.success = True
        return response


def _ticket(handle: ServerGoalHandle) -> bytes:
    return bytes(handle.goal_id.uuid)


def _known(figure: float | None) -> float:
    """Nav2 reports 0 for what it cannot yet tell."""
    return float(figure) if figure is not None and 0 <= figure < 2**31 else 0.0


def _say_active(_request: GetState.Request, response: GetState.Response) -> GetState.Response:
    response.current_state = State(id=State.PRIMARY_STATE_ACTIVE, label="active")
    return response
