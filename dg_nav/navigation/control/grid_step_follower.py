"""Follows the learner's four discrete actions from cell centre to cell centre, as in the paper."""

from __future__ import annotations

import math

import numpy as np

from dg_nav.navigation.control.path_follower import GoalSpec, PathFollower
from dg_nav.navigation.control.path_smoother import shortcut_path
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.settings import Settings

_CENTRE_TOLERANCE = 0.02  # metres
_SETTLING_TIME = 0.4  # seconds at rest before the cell is read
_MAX_HEADING_ERROR = 0.15  # radians


class GridStepFollower(PathFollower):
    """Steps until it is in the goal's cell, and then finishes as any trip does."""

    def __init__(self, settings: Settings, goal: Pose, spec: GoalSpec, now: float) -> None:
        super().__init__(settings, goal, spec, now)
        self._target: int | None = None
        self._origin: int | None = None
        self._ahead = self.path
        self._stopped: float | None = None  # when the wheels ended this step

    @property
    def plan(self) -> np.ndarray:
        return self._ahead

    def interrupt(self) -> None:
        super().interrupt()
        self._target = self._stopped = None

    def extract_transition(
        self, before: Pose, state: RobotState, commanded: float, floor: Floor
    ) -> Move | None:
        """A step ends where the robot comes to rest, wherever the floor has taken it."""
        self.moves.extend(before, state.pose, commanded)
        if (
            self._stopped is None
            or min(state.stationary_time, state.now - self._stopped) < _SETTLING_TIME
        ):
            return None
        move = None if state.cell is None else self.moves.end(floor, state.cell)
        self.interrupt()
        return move

    def _plan_path(self, state: RobotState, knowledge: Knowledge) -> np.ndarray:
        if self._stopped is not None:
            return self.path
        floor, points = knowledge.floor, self._update_route(state, knowledge)
        self._ahead = points
        if self.route is None or state.cell is None or not len(points):
            self._target = None
            return points
        if self._target is None and state.cell != self.route.goal:
            action = knowledge.choose(state.cell, self.route)
            self._target = int(floor.grid.targets[state.cell, action])
            self.moves.begin(state.cell, action)
            self._origin = state.cell
        if self._target is not None:
            points = floor.anchors[[self._target]]
        path = shortcut_path(floor, np.ones(floor.grid.size), state.pose.position, points)
        if not len(path):
            self._target = None
        return path

    def _track_path(self, state: RobotState, floor: Floor) -> Velocity:
        if self._target is None:
            return super()._track_path(state, floor)
        carried_off = state.cell not in (self._origin, self._target)
        at_centre = math.dist(self.path[-1], state.pose[:2]) < _CENTRE_TOLERANCE
        if self._stopped is None and (carried_off or at_centre):
            self._stopped = state.now
        return self._steer_along_path(state, _MAX_HEADING_ERROR) if self._stopped is None else STOP
