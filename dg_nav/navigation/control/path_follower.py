"""Drives to one pose along the learner's route, at any angle."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dg_nav.navigation.control import steering
from dg_nav.navigation.control.path_smoother import apply_path_hysteresis, shortcut_path
from dg_nav.navigation.control.progress_checker import ProgressChecker
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import STOP, Pose, Velocity, wrap
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.obstacle_layer import Mark, ObstacleLayer
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.moves import Move, MoveTracker
from dg_nav.navigation.routing.route import Route
from dg_nav.navigation.settings import Settings

_SETTLING_TIME = 0.25  # seconds at rest before the robot has arrived
_REPLAN_PERIOD, _CRUISE_REPLAN_PERIOD = 0.25, 1.0  # seconds
_MIN_CRUISE_DISTANCE, _MAX_CROSS_TRACK_ERROR = 3.0, 0.03  # metres
_EXPIRY_DELAY, _BLOCKED_TIMEOUT = 3.0, 15.0  # seconds without a path
_APPROACH_RADIUS = 1.0  # metres from an occupied goal within which the robot waits
_WAITING_GAP = 0.15  # metres that it then keeps from the obstacle
_NO_PATH = np.empty((0, 2))


class GoalSpec(NamedTuple):
    """The tolerances of a destination."""

    name: str
    max_shift: float  # metres by which the path's end may move to where the robot fits
    stop_distance: float  # metres from the path's end
    yaw_tolerance: float  # radians; inf if the heading does not matter

    @classmethod
    def for_goal(cls, settings: Settings, has_heading: bool = True) -> GoalSpec:
        """The remainder of `xy_goal_tolerance` is left for the error of the pose."""
        yaw_tolerance = settings.yaw_goal_tolerance if has_heading else math.inf
        return cls("goal", settings.max_goal_shift, settings.xy_goal_tolerance / 4, yaw_tolerance)

    @classmethod
    def for_dock(cls) -> GoalSpec:
        return cls("dock", max_shift=0.11, stop_distance=0.025, yaw_tolerance=0.15)


class PathFollower:
    """Call `compute_velocity` every cycle, until `arrived` or `failure` is set."""

    def __init__(self, settings: Settings, goal: Pose, spec: GoalSpec, now: float) -> None:
        self.goal, self.spec = goal, spec
        self.arrived = False
        self.failure: str | None = None
        self.moves = MoveTracker()
        self.path = _NO_PATH  # the remaining points
        self.route: Route | None = None
        self._body, self._start_time = settings.body, now
        self._progress_checker = ProgressChecker(settings.seconds_per_cost)
        self._plan_time = self._reach_time = -math.inf
        self._plan_pose, self._plan_edit_count = goal, -1
        self._is_at_position = self._is_goal_occupied = False
        self._has_expired_obstacles = self._awaits_route = False
        self._blocked_time = 0.0

    @property
    def plan(self) -> np.ndarray:
        """The points `[n, 2]` to the goal, for display."""
        return self.path

    @property
    def is_blocked(self) -> bool:
        return self._blocked_time > 0

    def interrupt(self) -> None:
        """Discard the path and the transition in progress."""
        self.moves.begin(None)
        self.route, self.path, self._plan_time = None, _NO_PATH, -math.inf

    def extract_transition(
        self, before: Pose, state: RobotState, commanded: float, floor: Floor
    ) -> Move | None:
        """Add the motion since `before`, for which `commanded` metres were commanded."""
        return self.moves.cross(floor, before, state.pose, state.cell, commanded)

    def compute_velocity(self, state: RobotState, knowledge: Knowledge) -> Velocity:
        self.failure = self._progress_checker.check_progress(state.dt, state.pose, state.cell or 0)
        tolerance = self.spec.max_shift + self.spec.stop_distance
        if self._is_at_position and state.pose.distance_to(self.goal) < tolerance:
            return self._align_heading(state)
        self._is_at_position = False
        if self._needs_replanning(state, knowledge.floor):
            self._plan_time, self._plan_pose = state.now, state.pose
            self._plan_edit_count = knowledge.floor.edits
            self.path = self._plan_path(state, knowledge)
        if not len(self.path):
            if not self._awaits_route:
                self._wait_for_path(state, knowledge.obstacles)
            return STOP
        self._blocked_time = 0.0
        return self._track_path(state, knowledge.floor)

    def _needs_replanning(self, state: RobotState, floor: Floor) -> bool:
        """Replanning is less frequent on a long straight segment while no obstacle changes."""
        elapsed = state.now - self._plan_time
        if self._awaits_route or not len(self.path):
            return self._awaits_route or elapsed >= _REPLAN_PERIOD
        target = complex(*self.path[0].tolist())
        offset, segment = (target - complex(x, y) for x, y, _ in (state.pose, self._plan_pose))
        is_cruising = (
            abs(offset) > _MIN_CRUISE_DISTANCE
            and abs((offset * segment.conjugate()).imag) < _MAX_CROSS_TRACK_ERROR * abs(segment)
            and floor.edits == self._plan_edit_count
        )
        is_at_target = len(self.path) > 1 and abs(offset) < 0.04
        return is_at_target or elapsed >= (_CRUISE_REPLAN_PERIOD if is_cruising else _REPLAN_PERIOD)

    def _plan_path(self, state: RobotState, knowledge: Knowledge) -> np.ndarray:
        points = self._update_route(state, knowledge)
        if self._awaits_route:
            return self.path
        if self.route is None or not len(points):
            return _NO_PATH
        floor, pace, start = knowledge.floor, self.route.pace, state.pose.position
        path = shortcut_path(floor, pace, start, points)
        return apply_path_hysteresis(floor, pace, start, self.path, path)

    def _update_route(self, state: RobotState, knowledge: Knowledge) -> np.ndarray:
        """Return the anchors of the remaining cells and the end point, or nothing if blocked.

        Sets `failure` if the map admits no route.
        """
        floor, goal, pose, self._awaits_route = knowledge.floor, self.goal, state.pose, False
        if fault := floor.fault_of(goal.x, goal.y, self.spec.max_shift):
            self.failure = f"the {self.spec.name} {fault}"
        elif state.cell is None and (fault := floor.fault_of(pose.x, pose.y, floor.roomy)):
            self.failure = f"the robot's own position {fault}"
        end = None if fault else self._find_end_point(state, knowledge)
        goal_cell = None if end is None else floor.cell_at(*end)
        if end is None or goal_cell is None or state.cell is None:
            return _NO_PATH

        if floor.region[goal_cell] != floor.region[state.cell] and not self._is_goal_occupied:
            self.failure = f"the {self.spec.name} is unreachable: no way to it is wide enough"
        if (route := knowledge.route_to_follow(state.now, state.cell, goal_cell)) is None:
            self._awaits_route = True
            return _NO_PATH
        self.route = route
        cells = route.cells_from(state.cell)
        return np.r_[floor.anchors[cells[1:-1]], end[None]] if cells else _NO_PATH

    def _find_end_point(self, state: RobotState, knowledge: Knowledge) -> np.ndarray | None:
        """An occupied goal is approached, since the obstacle may be gone or misplaced."""
        floor, goal, pose = knowledge.floor, self.goal, state.pose
        end = floor.nearest_spot(goal.x, goal.y, self.spec.max_shift)
        self._is_goal_occupied = end is None
        if end is not None:
            return end
        knowledge.obstacles.expire_points(before=state.now - _EXPIRY_DELAY, near=goal)
        gap = floor.clearance_at(pose.x, pose.y) - self._body.radius
        if pose.distance_to(goal) < _APPROACH_RADIUS and gap < _WAITING_GAP:
            return None
        return floor.nearest_spot(goal.x, goal.y, _APPROACH_RADIUS / 2)

    def _wait_for_path(self, state: RobotState, obstacles: ObstacleLayer) -> None:
        self.moves.begin(None)
        if not self._blocked_time:
            obstacles.clear_marks(Mark.TRAFFIC)  # there is no detour
        self._blocked_time += state.dt + 1e-9
        if self._blocked_time > _EXPIRY_DELAY:
            obstacles.expire_points(before=self._start_time)
        # An obstacle from this trip may have been a person, so it is checked again once.
        if self._blocked_time > 2 * _EXPIRY_DELAY and not self._has_expired_obstacles:
            obstacles.expire_points(before=state.now - _EXPIRY_DELAY)
            self._has_expired_obstacles = True
        if self._blocked_time > _BLOCKED_TIMEOUT:
            self.failure = f"the {self.spec.name} is unreachable: something blocks every way to it"

    def _track_path(self, state: RobotState, floor: Floor) -> Velocity:
        # The final turn begins while the robot is still decelerating.
        pose, stop_distance = state.pose, self.spec.stop_distance
        braking_distance = state.command.linear**2 / 2 / self._body.max_acceleration
        if pose.distance_to(self.goal) <= 3 * stop_distance:  # a slow surface may stop it sooner
            stop_distance += abs(state.pending_distance) + braking_distance
        is_at_end = len(self.path) == 1 and math.dist(self.path[-1], pose[:2]) < stop_distance
        if is_at_end and not self._is_goal_occupied:
            self._is_at_position, self._reach_time = True, state.now
            self.moves.begin(None)
            return self._align_heading(state)
        gap = floor.clearance_at(pose.x, pose.y) - floor.fit
        return self._steer_along_path(state, max_error=min(0.4 + 5 * max(gap, 0), 1.1))

    def _steer_along_path(self, state: RobotState, max_error: float) -> Velocity:
        x, y = self.path[0].tolist()
        distance_left = math.dist(self.path[-1], state.pose[:2]) - state.pending_distance + 0.01
        return steering.steer_to_point(
            self._body, state.steering_pose, x, y, max_error=max_error, distance_left=distance_left
        )

    def _align_heading(self, state: RobotState) -> Velocity:
        error = wrap(self.goal.yaw - state.steering_pose.yaw)
        if abs(error) > self.spec.yaw_tolerance:
            return Velocity(0.0, steering.compute_turn_rate(self._body, error))
        rest_time = min(state.stationary_time, state.now - self._reach_time - state.latency)
        is_stopping = steering.limit_acceleration(self._body, state.command, STOP, state.dt) == STOP
        is_aligned = abs(wrap(self.goal.yaw - state.pose.yaw)) <= self.spec.yaw_tolerance
        self.arrived = rest_time >= _SETTLING_TIME and is_stopping and is_aligned
        return STOP
