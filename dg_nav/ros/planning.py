"""The `~/get_plan` service."""

from __future__ import annotations

from geometry_msgs.msg import PoseStamped
from nav_msgs.srv import GetPlan
from rclpy.node import Node

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.navigator import Navigator
from dg_nav.ros.conversions import path_to_ros, yaw_to_ros
from dg_nav.ros.frames import Frames


def serve_plans(node: Node, navigator: Navigator, frames: Frames) -> None:
    """A start with no frame is the robot's. GetPlan has no field for errors: they are logged."""

    def pose_of(message: PoseStamped, role: str) -> Pose:
        placed = frames.goal(message, role)
        if placed.fault:
            raise ValueError(placed.fault)
        return placed.pose

    def answer(request: GetPlan.Request, response: GetPlan.Response) -> GetPlan.Response:
        response.plan.header = header = frames.header()
        try:
            start = pose_of(request.start, "start") if request.start.header.frame_id else None
            goal = pose_of(request.goal, "goal")
            response.plan = path_to_ros(navigator.plan(start, goal, request.tolerance), header)
            response.plan.poses[-1].pose.orientation = yaw_to_ros(goal.yaw)
        except ValueError as error:
            node.get_logger().warning(f"no plan: {error}")
        return response

    node.create_service(GetPlan, "~/get_plan", answer)
