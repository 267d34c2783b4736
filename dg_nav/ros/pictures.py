"""`plan`, `~/cost_to_go` and `~/markers`, drawn only while something subscribes."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.insight.scenery import Scenery, Viewpoint
from dg_nav.navigation.interface import Status
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.occupancy import UNKNOWN, OccupancyMap
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.routing.route import Route
from dg_nav.ros import conversions, markers
from dg_nav.ros.topics import LATCHED

_TASK_EVERY, _FLOOR_EVERY = 1.0, 2.0  # seconds
_SURVEY_SHARE = 0.03  # of a core, at most
_PLAN_POINTS = 100

Message = tuple[Publisher, Path | OccupancyGrid | MarkerArray]
Painting = tuple[Floor, OccupancyMap, list[markers.Shape]]


def cost_picture(costs: np.ndarray) -> np.ndarray:
    """Costs as 1 to 98, the range that RViz's costmap scheme colours from blue to red."""
    known = np.isfinite(costs)
    picture = np.full(costs.shape, UNKNOWN, np.int8)
    picture[known] = 1 + 97 * costs[known].clip(0) / costs[known].max(initial=1e-9)
    return picture


def corners(points: np.ndarray, most: int) -> np.ndarray:
    """A line's ends and the points where it bends. Past `most`, the far part is thinned out."""
    legs = np.diff(points @ (1, 1j))
    bends = abs(np.angle(legs[1:] * legs[:-1].conjugate())) > 1e-3
    points = points[np.r_[True, bends | (legs[1:] * legs[:-1] == 0), True]]
    if len(points) <= most:
        return points
    near = most // 2
    return points[np.r_[:near, np.linspace(near, len(points) - 1, most - near).round().astype(int)]]


class Pictures:
    """A tick builds one small message at most. What takes longer is worked out on a thread."""

    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._navigator = navigator
        is_observer = navigator.settings.mode == "observe"  # then `plan` is the driver's
        self._plan = None if is_observer else node.create_publisher(Path, "plan", 1)
        self._cost_to_go = node.create_publisher(OccupancyGrid, "~/cost_to_go", LATCHED)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 20)
        self._task_board, self._floor_board = markers.Board(), markers.Board()
        self._is_marked = False  # whether the markers are being watched
        self._outbox: Iterator[Message] = iter(())
        self._task_drawn = self._floor_drawn = -math.inf
        self._goal: Pose | None = None
        self._route: tuple[Floor, Route] | None = None  # the latest, which outlasts its trip
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._painting: Future[Painting] | None = None
        self._scenery: Scenery | None = None  # the thread's own, like the next
        self._survey_due = -math.inf

    def tick(self, status: Status, header: Header, base_frame: str) -> None:
        navigator = self._navigator
        if (trip := navigator.controller.follower) is not None and trip.route is not None:
            if self._route is None or self._route[1].goal != trip.route.goal:
                self._task_drawn = self._floor_drawn = -math.inf
            self._route = navigator.knowledge.floor, trip.route
        if (message := next(self._outbox, None)) is not None:
            message[0].publish(message[1])
        elif self._painting is not None and self._painting.done():
            self._outbox, self._painting = self._floor(self._painting.result(), header), None
        elif status.goal != self._goal or navigator.now - self._task_drawn >= _TASK_EVERY:
            self._goal, self._task_drawn = status.goal, navigator.now
            self._outbox = self._task(status, header, base_frame)

    def _task(self, status: Status, header: Header, base_frame: str) -> Iterator[Message]:
        navigator = self._navigator
        was_marked, self._is_marked = self._is_marked, self._markers.get_subscription_count() > 0
        is_due = self._painting is None and navigator.now - self._floor_drawn >= _FLOOR_EVERY
        if is_due and (self._is_marked or self._cost_to_go.get_subscription_count()):
            self._floor_drawn = navigator.now
            self._painting = self._thread.submit(self._paint, *self._viewpoint())
        if self._plan is not None and self._plan.get_subscription_count():
            yield self._plan, conversions.path_to_ros(self._way(), header)
        if self._is_marked:
            if not was_marked:  # a viewer may still show what an earlier navigator drew
                yield self._markers, markers.wipe(header)
            shapes = markers.task_shapes(navigator, status, self._way(), base_frame)
            for page in self._task_board.redraw(shapes, header):
                yield self._markers, page

    def _floor(self, painting: Painting, header: Header) -> Iterator[Message]:
        floor, costs, shapes = painting
        if floor is not self._navigator.knowledge.floor:
            return
        if self._cost_to_go.get_subscription_count():
            yield self._cost_to_go, conversions.map_to_ros(costs, header)
        if self._is_marked:
            for page in self._floor_board.redraw(shapes, header):
                yield self._markers, page

    def _way(self) -> np.ndarray:
        trip, pose = (
            self._navigator.controller.follower,
            self._navigator.perception.pose_tracker.pose,
        )
        if trip is None or pose is None or not len(trip.plan):
            return np.empty((0, 2))
        return corners(np.r_[pose.position[None], trip.plan], _PLAN_POINTS)

    def _viewpoint(self) -> tuple[Floor, Viewpoint]:
        navigator, floor = self._navigator, self._navigator.knowledge.floor
        if self._route is not None and self._route[0] is not floor:
            self._route = None
        robot, dock = (
            None if pose is None else floor.cell_at(pose.x, pose.y)
            for pose in (navigator.perception.pose_tracker.pose, navigator.home.pose)
        )
        seconds = navigator.energy.range
        reach = None if seconds is None else seconds / navigator.settings.seconds_per_cost
        route = self._route[1] if self._route else None
        return floor, Viewpoint(navigator.atlas.experience, route, robot, dock, reach)

    def _paint(self, floor: Floor, view: Viewpoint) -> Painting:
        if self._scenery is None or self._scenery.floor is not floor:
            self._scenery, self._survey_due = Scenery(floor), -math.inf
        if time.monotonic() >= self._survey_due:
            began = time.thread_time()
            self._scenery.survey(view)
            self._survey_due = time.monotonic() + (time.thread_time() - began) / _SURVEY_SHARE
        scene, raster = self._scenery.scene(view), floor.raster
        picture = cost_picture(scene.costs).reshape(raster.height, raster.width)
        costs = OccupancyMap(picture, raster.cell_size, Pose(*raster.corner))
        return floor, costs, markers.floor_shapes(scene, raster.cell_size)
