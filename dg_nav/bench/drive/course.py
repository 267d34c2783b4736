"""Places to drive in, and the goals, boxes and people that a driving benchmark puts there."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from dg_nav.bench.drive.yardstick import Yardstick
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.clearance import free_pixels
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.occupancy import OCCUPIED, OccupancyMap
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import Settings
from dg_nav.sim.hardware import get_hardware_model
from dg_nav.sim.localizer import SimulatedLocalizer
from dg_nav.sim.map_changes import rearrange_furniture
from dg_nav.sim.obstacles import Box, Disc, Obstacle
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import DOOR, FLOOR, SLIPPERY, SLOW, World

RANGE_NOISE, POSE_NOISE = 0.01, 0.002
LATENCY = 0.1  # seconds by which commands are late
SENSOR_TICKS = 1  # by which readings are late
SPARE = 0.1  # metres each side: goals lie, and boxes leave a way, where the robot has this much
_PERSON_RADIUS = 0.2
_LEGGED_FRACTION, _LEG_RADIUS, _LEG_DROPOUT_RATES = 0.4, 0.01, (0.2, 0.8)


def without_slip(world: World, *, plain: bool = False) -> World:
    """The world with no pushes, its doors kept open, and if `plain`, with no slow floor either."""
    tiles = str.maketrans({SLIPPERY: FLOOR, DOOR: FLOOR, SLOW: FLOOR if plain else SLOW})
    rows = tuple(row.translate(tiles) for row in world.rows)
    return replace(world, rows=rows, slip=0.0, drift=(0.0, 0.0))


def length_of(path: np.ndarray) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())


@dataclass(frozen=True)
class Course:
    """A world, or the plain floor of a real map, for one kind of robot."""

    name: str
    settings: Settings
    occupancy: OccupancyMap
    world: World | None = None
    is_ideal: bool = False  # whether sensors, base and localization are nearly perfect
    actual: OccupancyMap | None = None  # the building, if `occupancy` is out of date

    def with_outdated_map(self, seed: int) -> Course:
        """Return this course with its furniture rearranged. Ideal and drawn ones are unchanged."""
        if self.is_ideal or self.world is not None:
            return self
        actual = rearrange_furniture(self.occupancy, np.random.default_rng([seed, 2]))
        return replace(self, actual=actual)

    @cached_property
    def floor(self) -> Floor:
        """The space that is free both on the map and in the building."""
        if self.actual is None:
            return Floor(self.settings, self.occupancy)
        pixels = np.where(free_pixels(self.actual), self.occupancy.pixels, OCCUPIED)
        return Floor(self.settings, replace(self.occupancy, pixels=pixels))

    @cached_property
    def _roomy(self) -> np.ndarray:
        """The largest connected stretch of pixels that leave the robot room to spare."""
        pieces, _ = ndimage.label(
            self.floor.clearance >= self.settings.robot_radius + SPARE - 0.025
        )
        if not pieces.any():
            raise ValueError(f"{self.name} has no room for a {self.settings.robot}")
        return pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()

    @cached_property
    def _spots(self) -> np.ndarray:
        return self.floor.raster.centres(*np.nonzero(self._roomy))

    def random_pose(self, rng: np.random.Generator) -> Pose:
        x, y = self._spots[rng.integers(len(self._spots))] + rng.uniform(-0.02, 0.02, 2)
        return Pose(float(x), float(y), rng.uniform(-math.pi, math.pi))

    def robot(self, start: Pose, seed: int) -> KinematicRobot:
        robot = KinematicRobot(
            self.world,
            self.settings.body,
            seed,
            walls=None if self.world else self.actual or self.occupancy,
            start=start,
            dock=start,
            range_noise=RANGE_NOISE,
            pose_noise=POSE_NOISE,
            latency=LATENCY if self.is_ideal else 0.0,
            hardware=None if self.is_ideal else get_hardware_model(self.settings.robot),
        )
        robot.run_time = math.inf
        return robot

    def make_rig(self, navigator: Navigator, robot: KinematicRobot, seed: int) -> Rig:
        localizer = None if self.is_ideal else SimulatedLocalizer(seed)
        return Rig(navigator, robot, late_by=SENSOR_TICKS, localizer=localizer)

    @property
    def area(self) -> float:
        """Square metres in which goals lie."""
        return len(self._spots) * self.floor.raster.resolution**2

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick(self.floor, self.settings.robot_radius)

    def shortest_path(self, start: Pose, goal: Pose) -> np.ndarray:
        return self._yardstick.shortest_path(start, goal)

    def boxes(self, rng: np.random.Generator, path: np.ndarray) -> list[Box]:
        """Up to three boxes on a path, which still leave some way between its ends."""
        raster, roomy, boxes = self.floor.raster, self._roomy, []
        for x, y in rng.choice(path, 3) + rng.normal(0, 0.1, (3, 2)):
            length, width = rng.uniform(0.2, 0.6, 2)
            box = Box(x, y, length, width, yaw=rng.uniform(0, math.pi))
            rows, columns = np.mgrid[raster.window(np.array([[x, y]]), 1.0)].reshape(2, -1)
            gaps = np.array([box.distance(complex(*at)) for at in raster.centres(rows, columns)])
            covered = gaps < self.settings.robot_radius + SPARE
            left = roomy.copy()
            left[rows[covered], columns[covered]] = False
            pieces, _ = ndimage.label(left)
            here, there = pieces[raster.pixels(path[[0, -1]])]
            if here and here == there:
                roomy = left
                boxes.append(box)
        return boxes

    def replace_boxes_with_chairs(
        self, rng: np.random.Generator, boxes: list[Box]
    ) -> list[Obstacle]:
        """Return `boxes`, some replaced by four thin, dark legs unless the course is ideal."""
        obstacles: list[Obstacle] = []
        for box in boxes:
            if self.is_ideal or rng.random() > _LEGGED_FRACTION:
                obstacles.append(box)
                continue
            dropout_rate = rng.uniform(*_LEG_DROPOUT_RATES)
            obstacles += [
                Disc(corner.real, corner.imag, _LEG_RADIUS, dropout_rate=dropout_rate)
                for corner in box.outline()[0].tolist()
            ]
        return obstacles

    def crossing(
        self, rng: np.random.Generator, robot: KinematicRobot
    ) -> tuple[Disc, float] | None:
        """Someone who walks, never giving way, across where the robot is about to be.

        Returns them and the seconds that their walk lasts, or None if there is no room for it.
        """
        pose, speed = robot.pose, rng.uniform(0.5, 1.4)
        heading = cmath.rect(1, pose.yaw + rng.choice([-1, 1]) * rng.uniform(0.5, 2.8))
        run_up = rng.uniform(1.2, 3.0)
        ahead = robot.velocity.linear * run_up / speed + rng.uniform(0.0, 0.7)
        meeting = complex(pose.x, pose.y) + cmath.rect(ahead, pose.yaw)
        line = meeting + heading * np.arange(-run_up, 2.0, 0.05)
        clear = self.floor.clearance[self.floor.raster.pixels(np.c_[line.real, line.imag])]
        for thing in robot.obstacles:
            clear = np.minimum(clear, [thing.distance(point) for point in line])
        length = 0.05 * np.argmin(np.r_[clear >= _PERSON_RADIUS, False])
        if length < run_up + 0.3 or abs(line[0] - complex(pose.x, pose.y)) < 1.2:
            return None
        velocity = heading * speed
        person = Disc(line[0].real, line[0].imag, _PERSON_RADIUS, velocity.real, velocity.imag)
        return person, float(length / speed)
