"""Shuts the narrow ways of a map, one at a time, and knows what each cuts off."""

from __future__ import annotations

import math

import numpy as np
from scipy import ndimage

from dg_nav.bench.drive.course import Course
from dg_nav.navigation.geometry import Pose
from dg_nav.sim.obstacles import Box
from dg_nav.sim.robot import KinematicRobot

_WIDEST = 1.6  # metres
_THICKNESS = 0.06
_BERTH = 0.8  # metres from the robot and its dock within which no door shuts
_DOORS, _TRIPS = 12, 60


class Doors:
    def __init__(self, course: Course, robot: KinematicRobot, rng: np.random.Generator) -> None:
        self._robot, self._floor = robot, course.floor
        self._doors: list[Box] = []
        self._shut: Box | None = None
        self._lately: list[Box] = []  # every door that has been shut since `mark`
        for _ in range(_TRIPS):
            path = course.shortest_path(course.random_pose(rng), course.random_pose(rng))
            door = self._across(path[rng.integers(len(path))])
            if door and len(self._doors) < _DOORS and self._is_clear_of(door, robot.dock):
                self._doors.append(door)

    def _across(self, point: np.ndarray) -> Box | None:
        """The shortest door from wall to wall through this point, unless it is too wide."""
        angles, steps = np.linspace(0, math.tau, 24, endpoint=False), np.arange(0, _WIDEST, 0.025)
        rays = point + steps[:, None, None] * np.c_[np.cos(angles), np.sin(angles)]
        pixels = self._floor.raster.pixels(rays.reshape(-1, 2))
        is_wall = (self._floor.fixed_clearance[pixels] <= 0.03).reshape(len(steps), -1)
        ahead, behind = np.where(is_wall.any(0), steps[is_wall.argmax(0)], np.inf).reshape(2, -1)
        best = int((ahead + behind).argmin())
        if (width := ahead[best] + behind[best]) > _WIDEST:
            return None
        middle = Pose(point[0], point[1], angles[best]).compose(
            Pose((ahead[best] - behind[best]) / 2)
        )
        return Box(middle.x, middle.y, width + 0.1, _THICKNESS, middle.yaw)

    @staticmethod
    def _is_clear_of(door: Box, pose: Pose) -> bool:
        return door.distance(complex(pose.x, pose.y)) > _BERTH

    def shut_one(self, rng: np.random.Generator) -> None:
        if clear := [door for door in self._doors if self._is_clear_of(door, self._robot.pose)]:
            self._shut = clear[rng.integers(len(clear))]
            self._robot.obstacles.append(self._shut)
            self._lately.append(self._shut)

    def open(self) -> None:
        self._robot.obstacles = [each for each in self._robot.obstacles if each is not self._shut]
        self._shut = None

    def mark(self) -> None:
        self._lately = [self._shut] if self._shut else []

    def have_parted(self, one: Pose, other: Pose) -> bool:
        """Whether a door that was shut at any time since `mark` left no way between two poses."""
        return any(self._parts(door, one, other) for door in self._lately)

    def _parts(self, door: Box, *poses: Pose) -> bool:
        floor, raster = self._floor, self._floor.raster
        window = raster.window(np.array([[door.x, door.y]]), _WIDEST)
        rows, columns = np.mgrid[window].reshape(2, -1)
        fits = floor.fixed_clearance >= floor.fit
        gaps = [door.distance(complex(*at)) for at in raster.centres(rows, columns)]
        fits[rows, columns] &= np.array(gaps) >= floor.fit
        pieces, _ = ndimage.label(fits, np.ones((3, 3)))
        here, there = (pieces[raster.window(pose.position[None], 0.06)].max() for pose in poses)
        return bool(here != there or not there)
