"""Keeps the robot busy with goals, and keeps the judges looking, while faults are done to it."""

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from faults.judges import Saves, Truth
from faults.stack import SAVE_INTERVAL
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from support.simulators import values

from dg_nav.bench.drive.course import Course
from dg_nav.bench.drive.trips import is_at
from dg_nav.navigation.settings import Settings
from dg_nav.ros.conversions import pose_to_ros
from dg_nav.ros.topics import NEWEST

_ASK_EVERY = 1.0  # seconds
_SAVED_WITHIN = SAVE_INTERVAL + 1.0  # seconds, of which the last is for the save itself


class Operator:
    """A goal is sent again until the robot truly stands at it. A pause is ended."""

    def __init__(self, peer, stack, disk, seed):
        self.peer, self.stack, self.disk = peer, stack, disk
        self.truth, self.saves = Truth(peer.node, stack.world), Saves(stack.memory_file)
        self.goals = 0  # reached
        self.flooded = 0  # messages
        self.gives_goals = True
        self.state, self.values = "", {}
        self.problems = []
        self._course = Course("faults", Settings(), stack.world.occupancy(), stack.world)
        self.random = np.random.default_rng(seed)
        self._goal, self._asked_at = self._course.random_pose(self.random), 0.0
        self._learned = []  # when the present navigator first reported each of its moves
        self._inherited = 0  # the moves saved before it started
        self._roomy_at = self._filled_at = self._full_at = -np.inf  # the disk, when it was last so
        node = peer.node
        node.create_subscription(DiagnosticStatus, "dg_nav/status", self._note, NEWEST)
        self._goal_out = node.create_publisher(PoseStamped, "goal_pose", 1)
        self._name_out = node.create_publisher(String, "dg_nav/go_to", 1)
        self._services = {
            name: node.create_client(Trigger, f"dg_nav/{name}") for name in ("pause", "resume")
        }

    def _note(self, status):
        if status.name:  # a flood's have none
            self.state, self.values = status.message, values(status)
            self._learned += [self.truth.time] * (int(self.values["moves"]) - len(self._learned))

    def wait(self, seconds, until=lambda: False):
        """Carry on for this long at most. Returns whether the condition came true."""
        end = time.monotonic() + seconds
        while not until():
            if time.monotonic() > end:
                return False
            self.stack.tend()
            self.peer.spin(0.02)
            self.saves.look()
            if self.disk.is_full:
                self._filled_at, self._full_at = self._roomy_at, self.truth.time
            else:
                self._roomy_at = self.truth.time
            if self.gives_goals:
                self._direct()
        return True

    def expect(self, what, condition, within=60.0):
        if not self.wait(within, condition):
            said = f"{self.state}: {self.values.get('reason', '')[:200]}"
            self.problems.append(f"not within {within:g} s: {what} ({said})")

    def call(self, service):
        self._services[service].call_async(Trigger.Request())

    def start_round(self):
        self.gives_goals = False
        self._name_out.publish(String(data="patrol"))

    def kill(self, *names, lost_at=None):
        """Where that takes the navigator, every move older than a save interval must be saved."""
        lost_at = lost_at or self.truth.time
        if self._full_at > lost_at - _SAVED_WITHIN:  # since it filled, nothing could be saved
            lost_at = self._filled_at
        self.stack.kill(*names)
        if "navigator" not in names:
            return
        self.wait(0.5)  # its last statuses are on their way
        due = lost_at - _SAVED_WITHIN
        missing = self._inherited + sum(at < due for at in self._learned) - self.saves.moves
        if missing > 0:
            self.problems.append(f"{missing} moves older than a save interval were not saved")
        self.state, self.values, self._learned, self._inherited = "", {}, [], self.saves.moves

    def _direct(self):
        if self.state == "arrived" and self.truth.poses and is_at(self.truth.poses[-1], self._goal):
            self.goals, self._asked_at = self.goals + 1, 0.0
            while self._goal.distance_to(self.truth.poses[-1]) < 0.5:
                self._goal = self._course.random_pose(self.random)
        if time.monotonic() < self._asked_at + _ASK_EVERY:
            return
        self._asked_at = time.monotonic()
        if self.state == "paused":
            self.call("resume")
        elif self.state and self.values["goal_x"] != f"{self._goal.x:.3f}":
            goal = PoseStamped(header=Header(frame_id="odom"), pose=pose_to_ros(self._goal))
            self._goal_out.publish(goal)
