"""A series of trips on one course, driven by the node's own control cycle."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dg_nav.bench.drive.course import Course, length_of
from dg_nav.bench.drive.false_stop_counter import FalseStopCounter
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.geometry import Pose, wrap
from dg_nav.navigation.interface import Inputs, State, Status
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.settings import PERIOD
from dg_nav.sim.obstacles import Disc
from dg_nav.sim.rig import Rig

_STARTUP_TIME = 0.5  # seconds, in which the first scan arrives


class TripResult(NamedTuple):
    seconds: float
    promised: float  # seconds, by the first estimate of the time left
    shortest: float  # metres
    failure: str  # empty for a success
    collisions: int
    contacts: int
    boxes: int
    people: int
    false_stops: int
    false_halts: int


class MapOnlyNavigator(Navigator):
    """The rival: the same map, controller and battery rule, and nothing learned of the floor."""

    def _learn(self, at: RobotState | None, inputs: Inputs) -> list[Move]:
        if at is not None:
            self.energy.spend(self.now, self.controller.velocity.linear * at.dt)
        return []


class Crowd:
    """Sends someone across the robot's way every few seconds, while `is_active`."""

    def __init__(self, course: Course, rig: Rig, rng: np.random.Generator) -> None:
        self._course, self._robot, self._rng = course, rig.robot, rng
        self.is_active, self.count = False, 0
        self._person: Disc | None = None
        self._until = 0.0

    def __call__(self, _inputs: Inputs) -> None:
        robot = self._robot
        if robot.time < self._until:
            return
        if self._person is not None:
            robot.obstacles = [each for each in robot.obstacles if each is not self._person]
            self._person, self._until = None, robot.time + self._rng.uniform(3, 12)
        elif self.is_active and (crossing := self._course.crossing(self._rng, robot)):
            self._person, self._until = crossing[0], robot.time + crossing[1]
            robot.obstacles.append(self._person)
            self.count += 1


def drive_trips(
    course: Course,
    trips: int,
    seed: int,
    *,
    learns: bool = True,
    busy: bool = False,
    first: int = 0,
) -> list[TripResult]:
    """Trips to random poses, from no experience. The same seed gives the same goals.

    If `busy`, every second trip has boxes that are not on the map, and every third has people.
    Those before the `first` are left out.
    """
    goals, scenery = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    goal = [course.random_pose(goals) for _ in range(first + 1)][-1]
    robot = course.robot(goal, seed)
    navigator = (Navigator if learns else MapOnlyNavigator)(course.settings, course.occupancy)
    rig = course.make_rig(navigator, robot, seed)
    rig.run(_STARTUP_TIME)
    rig.hooks.append(counter := FalseStopCounter(rig))
    rig.hooks.append(crowd := Crowd(course, rig, scenery))
    results = []
    for trip in range(first, trips):
        start, goal = goal, course.random_pose(goals)
        path = course.shortest_path(start, goal)
        boxes = course.boxes(scenery, path) if busy and trip % 2 else []
        boxes = [box for box in boxes if box.distance(complex(*robot.pose[:2])) > robot.body.radius]
        # Someone still walking from the last trip would pass through the new boxes.
        walkers = [each for each in robot.obstacles if each.vx or each.vy]
        robot.obstacles = course.replace_boxes_with_chairs(scenery, boxes) or walkers
        counter.reset()
        crowd.is_active, crowd.count = busy and trip % 3 == 2, 0
        began, collisions, contacts = robot.time, robot.collisions, robot.contacts
        status, promised = _drive_to(rig, goal)
        failure = status.reason or status.state.value
        if status.state is State.ARRIVED:
            failure = "" if is_at(robot.pose, goal) else "arrived off the goal"
        results.append(
            TripResult(
                robot.time - began,
                promised,
                length_of(path),
                failure,
                robot.collisions - collisions,
                robot.contacts - contacts,
                len(boxes),
                crowd.count,
                counter.false_stop_count,
                counter.false_halt_count,
            )
        )
    return results


def _drive_to(rig: Rig, goal: Pose) -> tuple[Status, float]:
    """How the trip ended, and the seconds that it was first said to take; NaN if it never was."""
    began, promises = rig.robot.time, list[float]()

    def note(_inputs: Inputs) -> None:
        left, gone = rig.outputs.status.time_left, rig.robot.time - began
        if gone and left is not None and not promises:
            promises.append(gone - PERIOD + left)

    rig.hooks.append(note)
    status = rig.drive_to(goal)
    rig.hooks.remove(note)
    return status, promises[0] if promises else math.nan


def is_at(pose: Pose, goal: Pose) -> bool:
    """Whether a true pose bears out an arrival."""
    return pose.distance_to(goal) <= 0.1 and abs(wrap(pose.yaw - goal.yaw)) <= 0.2
