"""What really happened: to the base, by the simulator's poses, and to the memory file."""

import math
from collections import Counter
from itertools import pairwise

from nav_msgs.msg import Odometry

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import wrap
from dg_nav.navigation.storage.experience import HISTORY
from dg_nav.navigation.storage.memory import load_memory
from dg_nav.navigation.storage.outcome import KEY_SIZE, split
from dg_nav.ros.conversions import odometry_from_ros
from dg_nav.sim.robot import ODOMETRY_PERIOD
from dg_nav.sim.scene import Scene

# The built-in robot does not take a step that would touch, so it may stay that far short.
TOUCH = BURGER.max_speed * ODOMETRY_PERIOD
_STANDS_FOR = 6  # poses


class Truth:
    """Every pose of the robot, a period of odometry apart. Its `time` runs on over restarts."""

    def __init__(self, node, world):
        self.poses, self.time = [], 0.0
        self._scene, self._stamp = Scene.of(world), math.inf
        self._times = []
        node.create_subscription(Odometry, "truth", self._note, 1000)

    def _note(self, message):
        odometry = odometry_from_ros(message, now=0.0)
        self.time += max(odometry.stamp - self._stamp, 0.0)
        self._stamp = odometry.stamp
        self.poses.append(odometry.pose)
        self._times.append(self.time)

    @property
    def is_driving(self):
        """Whether it goes at over half of its top speed."""
        return len(self.poses) > 4 and _length(self.poses[-5:]) > 2 * TOUCH

    def least_gap(self, since):
        points = (complex(pose.x, pose.y) for pose in self.poses[since:])
        return min(map(self._scene.distance, points), default=math.inf) - BURGER.radius

    def run_on(self, since):
        """The seconds and metres from this pose until the robot stood. None if it has not."""
        for last in range(since, len(self.poses) - _STANDS_FOR):
            pose, later = self.poses[last], self.poses[last + 1 : last + _STANDS_FOR]
            if all(
                pose.distance_to(p) < 1e-3 and abs(wrap(pose.yaw - p.yaw)) < 5e-3 for p in later
            ):
                return self._times[last] - self._times[since], _length(self.poses[since : last + 1])
        return None


def _length(poses):
    return sum(before.distance_to(after) for before, after in pairwise(poses))


class Saves:
    """Reads each version of the memory file, and holds it against the one before."""

    def __init__(self, path):
        self.count, self.problems = 0, []
        self._path, self._version = path, None
        self._held, self._ever = set(), set()

    @property
    def moves(self):
        """How many have ever been saved."""
        return len(self._ever)

    def look(self):
        version = self._path.stat().st_mtime_ns if self._path.exists() else None
        if version == self._version:
            return
        self._version, self.count = version, self.count + 1
        try:
            held = set(split(load_memory(self._path).experience.outcomes().tobytes()))
        except ValueError as error:
            self.problems.append(str(error))
            return
        records = Counter(move[:KEY_SIZE] for move in held)  # a full one drops its oldest
        if lost := sum(records[move[:KEY_SIZE]] < HISTORY for move in self._held - held):
            self.problems.append(f"a save lost {lost} of {len(self._held)} moves")
        self._held, self._ever = held, self._ever | held
