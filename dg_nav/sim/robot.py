"""A differential-drive robot with lidar and battery, cheap enough to drive for a week."""

from __future__ import annotations

import cmath
import math
from collections import deque

import numpy as np

from dg_nav.navigation.body import BURGER, Body
from dg_nav.navigation.geometry import STOP, Pose, Velocity, wrap
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.types import Odometry, Scan
from dg_nav.sim.base import DriftingOdometry, apply_firmware_limits
from dg_nav.sim.contact import Bumper
from dg_nav.sim.floor import Floor
from dg_nav.sim.hardware import HardwareModel
from dg_nav.sim.lidar import RotatingLidar
from dg_nav.sim.obstacles import Obstacle
from dg_nav.sim.scene import Scene
from dg_nav.sim.world import World

BEAMS, RANGE_MIN, RANGE_MAX = 360, 0.12, 3.5  # a TurtleBot 3's LDS-01
BEAM_SPACING = math.tau / BEAMS
ODOMETRY_PERIOD, SCAN_PERIOD = 0.05, 0.2  # seconds between a TurtleBot 3's messages
DOCK_RADIUS = 0.15  # the robot charges while its centre is this near the dock
LONGEST_STEP = 0.05
_INSTANT = 1e-9


class KinematicRobot:
    """A robot in a world, or on the plain floor of a real map if `walls` is given.

    `range_noise` and `pose_noise` are standard deviations of the readings, in metres (and
    radians). A command takes effect after `latency` seconds. `pose` and `charge` are the truth,
    and may be set.

    `hardware` adds the errors of a real lidar, base and battery to `poll_scan`, `odometry`,
    `command` and `read_battery`. Its latency is added to `latency`.
    """

    def __init__(
        self,
        world: World | None,
        body: Body = BURGER,
        seed: int = 0,
        *,
        walls: OccupancyMap | None = None,
        start: Pose | None = None,
        dock: Pose | None = None,
        range_noise: float = 0.0,
        pose_noise: float = 0.0,
        latency: float = 0.0,
        hardware: HardwareModel | None = None,
    ) -> None:
        if walls is not None:
            self.scene = Scene(walls)
            self.pose = start or dock or self.scene.roomiest_place()
            self.dock = dock or self.pose
        elif world is not None:
            self.scene = Scene.of(world)
            self.pose, self.dock = start or world.start, dock or world.dock
        else:
            raise ValueError("the robot needs a world or walls")
        self.scene.check_fit(body.radius, start=self.pose, dock=self.dock)

        self.body = body
        self.time = 0.0
        self.charge = 1.0
        self.ran_flat = False
        self.run_time = (world or World).battery_run_time
        self.charge_time = (world or World).battery_charge_time
        # Separate streams, so that reading a sensor never changes what the floor does.
        pushes, self._noise = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
        self.floor = Floor(world if walls is None else None, self.scene, body, pushes)
        self._bumper = Bumper(self.scene, body.radius)
        self._range_noise, self._pose_noise, self._latency = range_noise, pose_noise, latency
        self._command = STOP
        self._under_way: deque[tuple[float, Velocity]] = deque()
        self._hardware, self._next_scan_time = hardware, 0.0
        self._lidar: RotatingLidar | None = None
        self._odometry: DriftingOdometry | None = None
        if hardware is not None:
            self._latency += hardware.base.latency
            self._odometry = DriftingOdometry(hardware.base, self.pose, self._noise)
            self._lidar = RotatingLidar(hardware.lidar, body.lidar, self.scene, self._noise)
            self._lidar.record_pose(self.time, self.pose)

    @property
    def obstacles(self) -> list[Obstacle]:
        """Things that are not on the map. Add, move and remove them at will."""
        return self.scene.obstacles

    @obstacles.setter
    def obstacles(self, obstacles: list[Obstacle]) -> None:
        self.scene.obstacles = obstacles

    @property
    def velocity(self) -> Velocity:
        return self.floor.velocity

    @property
    def on_dock(self) -> bool:
        return self.pose.distance_to(self.dock) <= DOCK_RADIUS

    @property
    def contacts(self) -> int:
        return self._bumper.contacts

    @property
    def collisions(self) -> int:
        return self._bumper.collisions

    def command(self, velocity: Velocity) -> None:
        """Drive like this until told otherwise. As on a TurtleBot 3, there is no timeout."""
        if not (math.isfinite(velocity.linear) and math.isfinite(velocity.angular)):
            raise ValueError(f"the command {velocity} is not finite")
        if self._hardware is not None:
            velocity = apply_firmware_limits(velocity, self._hardware.base, self.body)
        self._under_way.append((self.time + self._latency, velocity))

    def advance(self, dt: float) -> None:
        end = self.time + dt
        while (step := min(end - self.time, LONGEST_STEP)) > _INSTANT:
            while self._under_way and self._under_way[0][0] <= self.time + _INSTANT:
                self._command = self._under_way.popleft()[1]
            if self._under_way:
                step = min(step, self._under_way[0][0] - self.time)
            self._move(step)
            self._use_battery(step)
            self.time += step
            if self._lidar is not None:
                self._lidar.record_pose(self.time, self.pose)
        self.time = end

    @property
    def odom_pose(self) -> Pose:
        """The pose in the odom frame, without the noise of a reading."""
        return self.pose if self._odometry is None else self._odometry.pose

    def odometry(self) -> Odometry:
        if not self._pose_noise:
            return Odometry(self.time, self.odom_pose)
        x, y, yaw = (self._noise.normal(0.0, self._pose_noise, 3) + self.odom_pose).tolist()
        return Odometry(self.time, Pose(x, y, wrap(yaw)))

    def read_battery(self) -> float:
        """Return the charge as the robot reports it: 0 is empty and 1 is full."""
        if self._hardware is None:
            return self.charge
        model, load = self._hardware.battery, abs(self.velocity.linear) / self.body.max_speed
        reading = self._noise.normal(self.charge - model.sag * load, model.noise)
        return round(reading / model.resolution) * model.resolution

    def poll_scan(self) -> Scan | None:
        """Return the scan that the lidar has completed since the last call, if there is one."""
        if self._lidar is not None:
            return self._lidar.poll_scan(self.time)
        if self.time < self._next_scan_time:
            return None
        self._next_scan_time = self.time + SCAN_PERIOD - LONGEST_STEP / 2
        return self.scan()

    def scan(self) -> Scan:
        """An instantaneous scan as in REP 117: -inf is too close, and +inf is no return."""
        ranges = self.scene.ranges(self.pose.compose(self.body.lidar), BEAMS, RANGE_MAX)
        if self._range_noise:
            ranges += self._noise.normal(0.0, self._range_noise, BEAMS)
            ranges[ranges > RANGE_MAX] = np.inf
        ranges[ranges < RANGE_MIN] = -np.inf
        return Scan(self.time, ranges, 0.0, BEAM_SPACING, RANGE_MIN, RANGE_MAX, self.body.lidar)

    def _move(self, dt: float) -> None:
        for obstacle in self.scene.obstacles:
            obstacle.x += obstacle.vx * dt
            obstacle.y += obstacle.vy * dt
        x, y, yaw = self.pose
        way = self.floor.step(self.pose, self._command if self.charge > 0 else STOP, dt)
        linear, angular = self.floor.velocity
        way += cmath.rect(linear * dt, yaw + angular * dt / 2)
        if self._bumper.blocks(complex(x, y), way):
            way, self.floor.velocity = 0j, Velocity(0.0, angular)
        self.pose = Pose(x + way.real, y + way.imag, wrap(yaw + angular * dt))
        if self._odometry is not None:
            self._odometry.integrate_motion(Pose(x, y, yaw), self.pose)

    def _use_battery(self, dt: float) -> None:
        if self.on_dock:
            self.charge = min(self.charge + dt / self.charge_time, 1.0)
        else:
            self.charge = max(self.charge - dt / self.run_time, 0.0)
            self.ran_flat |= self.charge == 0
