"""Counts the stops for which the simulated world gave no cause."""

from __future__ import annotations

import math

from dg_nav.navigation.control.motion_controller import YIELDING
from dg_nav.navigation.interface import Inputs, State
from dg_nav.sim.rig import Rig

_MAX_PERSON_DISTANCE = 4.0  # metres
_CAUSE_TIMEOUT = 2.0  # seconds for which a cause explains a stop


class FalseStopCounter:
    """A rig hook. It counts each yield with nobody near, and each halt.

    A halt is not counted if a person was walking through the robot, which covers its lidar.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._person_time = self._covered_time = -math.inf
        self._was_yielding = self._was_halted = False
        self.reset()

    def reset(self) -> None:
        self.false_stop_count = self.false_halt_count = 0

    def __call__(self, _inputs: Inputs) -> None:
        robot, status = self._rig.robot, self._rig.outputs.status
        for obstacle in robot.obstacles:
            if obstacle.vx or obstacle.vy:
                distance = obstacle.distance(complex(robot.pose.x, robot.pose.y))
                if distance < _MAX_PERSON_DISTANCE:
                    self._person_time = robot.time
                if distance < robot.body.radius:
                    self._covered_time = robot.time
        is_yielding, is_halted = YIELDING in status.reason, status.state is State.HALTED
        if is_yielding and not self._was_yielding:
            self.false_stop_count += robot.time > self._person_time + _CAUSE_TIMEOUT
        if is_halted and not self._was_halted:
            self.false_halt_count += robot.time > self._covered_time + _CAUSE_TIMEOUT
        self._was_yielding, self._was_halted = is_yielding, is_halted
