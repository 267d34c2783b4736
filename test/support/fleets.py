"""Atlases that share experience over a network that the test controls, with no ROS."""

import itertools
import random

from dg_nav.learning import Learner
from dg_nav.navigation.fleet.member import Fleet
from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.routing.atlas import Atlas
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.settings import PERIOD, Settings
from dg_nav.navigation.storage.experience import Experience
from dg_nav.sim.world import World

HALL = World("hall", ("......",))
TICK = 0.25  # seconds


class Tally(Learner):
    """Lists the costs that it is told of."""

    def __init__(self, grid, seed=0):
        super().__init__(grid, seed)
        self.told = []

    def _learn(self, cell, action, next_cell, cost):
        self.told.append(cost)

    def action_costs_to(self, goal):
        return self.move_costs()


class Robot:
    def __init__(self, name, saved=None, *, world=HALL, frame="map", skew=0.0, **settings):
        self.name, self.frame, self.skew = name, frame, skew
        self.log, self.sent, self.is_in_range = [], [], True
        settings = Settings(**{"fleet": "test", **settings})
        self.atlas = Atlas(settings, world and world.occupancy(), None)
        self.fleet = Fleet(settings, self.atlas, name, self.log.append)
        self.rebuilds, self._building = 0, None
        if saved is not None:
            self.atlas.start_from(Experience.from_snapshot(saved, name), ObstacleLayer())

    def save(self):
        return self.atlas.experience.snapshot()

    @property
    def costs(self):
        return self.save().outcomes()["cost"].tolist()

    @property
    def told(self):
        return self.atlas.knowledge.learner.told

    def drive(self, cost, x=0.4):
        floor = self.atlas.knowledge.floor
        cell, east = floor.cell_at(x, 0.2), floor.grid.offsets.index((1, 0))
        self.atlas.knowledge.learn(Move(cell, east, cell + 1, cost))

    def tick(self, now):
        """A rebuild takes a second."""
        message = self.fleet.step(1.8e9 + now + self.skew, self.frame)
        if self._building and now >= self._building[0]:
            self.atlas.receive(self._building[1]())
            self.rebuilds, self._building = self.rebuilds + 1, None
        for _ in range(round(TICK / PERIOD)):
            self.atlas.catch_up(now)
            self.atlas.knowledge.relax(now)
        if rebuild := self.atlas.request():
            self._building = now + 1, rebuild
        if message:
            self.sent.append(message)
        return message


class Network:
    """With chance `trouble` each, a message is lost, or repeated, or held up for some seconds."""

    def __init__(self, *robots, trouble=0.0):
        self.robots, self.trouble, self.now = list(robots), trouble, 0.0
        self.costs = itertools.count(1.0)  # each move has a cost of its own, by which it is known
        self._random, self._under_way = random.Random(0), []

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.now += TICK
            for robot in self.robots:
                if (message := robot.tick(self.now)) and robot.is_in_range:
                    self._send(message)
            arrived = [each for each in self._under_way if each[0] <= self.now]
            self._under_way = [each for each in self._under_way if each[0] > self.now]
            for _, robot, message in arrived:
                if robot.is_in_range:
                    robot.fleet.hear(message)

    def _send(self, message):
        for robot in self.robots:
            is_lost, is_repeated = (self._random.random() < self.trouble for _ in range(2))
            for _ in range(1 - is_lost + is_repeated):
                delay = self._random.uniform(0, 8) * (self._random.random() < self.trouble)
                self._under_way.append((self.now + delay, robot, message))
