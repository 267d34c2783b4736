"""What the floor does to a driving robot. Both the built-in simulator and Gazebo use this."""

from __future__ import annotations

import cmath
import math
from collections import deque

import numpy as np

from dg_nav.navigation.body import Body
from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.sim.scene import Scene
from dg_nav.sim.world import PUSHES, World

PUSH_SPEED = 0.5  # metres a second
SPARE = 0.06  # metres that a push keeps between the robot and anything solid
REGRIP_TIME = 0.1  # seconds from the end of a push until the wheels drive again
REST_SPEED = 0.001
DOOR_SPARE = 0.15  # a door waits while the robot is this near


class Floor:
    """Turns a command into motion: within the body's limits, slowed, and now and then pushed.

    The grid world draws a push after every move. Here a draw is owed for every tile length
    driven, from halfway through that length, and is made when the robot is next abreast of a
    tile's centre or at rest. So a move from centre to centre ends in exactly one draw, and a
    robot that never stops meets as many. With no world, the floor is plain everywhere.
    """

    def __init__(
        self, world: World | None, scene: Scene, body: Body, random: np.random.Generator
    ) -> None:
        self.velocity = STOP  # what the wheels give
        self.push = 0j  # what is left of the present push
        self.draws = 0
        self._world, self._scene, self._body, self._random = world, scene, body, random
        self._no_grip_for = 0.0
        self._driven = 0.0  # in tiles, from the start of the present length
        self._began_on: tuple[int, int] | None = None
        self._owed: deque[tuple[int, int]] = deque()  # the tile on which each length began
        self._drew_since_rest = False
        self._ahead_of: tuple[int, int] | None = None  # the tile whose centre is still to come
        self._doors_changed_at = 0

    def step(self, pose: Pose, command: Velocity, dt: float) -> complex:
        """Set `velocity` for the next `dt` seconds, and return how far a push moves the robot."""
        cost = 1.0
        if (world := self._world) is not None:
            x, y = world.tile_at(pose.x, pose.y)
            tile = min(max(x, 0), world.width - 1), min(max(y, 0), world.height - 1)
            cost = world.cost_at.item(tile[1], tile[0])
            if self._no_grip_for <= 0:
                self._count_travel(world, tile, pose, dt)
                self._work_doors(world, pose)
        if self._no_grip_for > 0:
            self.velocity = STOP
            return self._slide(pose, dt)

        body, (linear, angular) = self._body, self.velocity
        wanted_linear = _limit(command.linear, body.max_speed) / cost
        wanted_angular = _limit(command.angular, body.max_turn_rate)
        self.velocity = Velocity(
            linear + _limit(wanted_linear - linear, body.max_acceleration * dt),
            angular + _limit(wanted_angular - angular, body.max_turn_acceleration * dt),
        )
        return 0j

    def _count_travel(self, world: World, tile: tuple[int, int], pose: Pose, dt: float) -> None:
        speed = self.velocity.linear
        resting = abs(speed) < REST_SPEED
        if resting and self._drew_since_rest:
            # Stopping a little short or long must not add up until a move misses its draw.
            self._driven = 0.0 if abs(self._driven) < 0.25 else self._driven
            self._drew_since_rest = False
        if self._driven <= 0 or self._began_on is None:
            self._began_on = tile
        self._driven += abs(speed) * dt / world.tile_size
        if self._driven > 0.5:
            self._driven -= 1.0
            self._owed.append(self._began_on)

        x, y = world.centre(*tile)
        ahead = speed * ((x - pose.x) * math.cos(pose.yaw) + (y - pose.y) * math.sin(pose.yaw)) > 0
        abreast = self._ahead_of == tile and not ahead
        self._ahead_of = tile if ahead else None
        while self._owed and (abreast or resting) and not self.push:
            self._draw(world, self._owed.popleft(), complex(pose.x, pose.y))

    def _draw(self, world: World, began_on: tuple[int, int], position: complex) -> None:
        self.draws += 1
        self._drew_since_rest = True
        chances = world.push_probabilities[began_on[1], began_on[0]]
        drawn = int(chances.cumsum().searchsorted(self._random.random(), side="right"))
        if drawn < len(PUSHES):
            push = complex(*PUSHES[drawn]) * world.tile_size
            if self._has_room(position, push):
                self.push, self._no_grip_for = push, REGRIP_TIME

    def _has_room(self, position: complex, way: complex) -> bool:
        """Whether the way keeps SPARE, or at least what the robot has now, from anything solid."""
        needed = self._scene.distance(position, self._body.radius + SPARE) - 1e-6
        samples = math.ceil(abs(way) / (SPARE / 2))
        return all(
            self._scene.distance(position + way * sample / samples, needed) >= needed
            for sample in range(1, samples + 1)
        )

    def _slide(self, pose: Pose, dt: float) -> complex:
        if not self.push:
            self._no_grip_for -= dt
            return 0j
        slide = self.push
        if abs(slide) > PUSH_SPEED * dt:
            slide = cmath.rect(PUSH_SPEED * dt, cmath.phase(slide))
        if self._scene.obstacles and not self._has_room(complex(pose.x, pose.y), slide):
            self.push = slide = 0j  # someone has stepped into the way
        self.push -= slide
        return slide

    def _work_doors(self, world: World, pose: Pose) -> None:
        if self.draws - self._doors_changed_at < world.door_period or self.push:
            return
        position, room = complex(pose.x, pose.y), self._body.radius + DOOR_SPARE
        if all(door.distance(position) > room for door in self._scene.doors):
            self._scene.doors_open = not self._scene.doors_open
            self._doors_changed_at += world.door_period


def _limit(value: float, size: float) -> float:
    return size if value > size else -size if value < -size else value
