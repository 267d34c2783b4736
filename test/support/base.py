"""The navigator as its own process, with the test as the rest of the robot.

The test owns the clock, and moves it on only when the navigator has answered the last tick. So a
slow machine changes how long a test takes, and not what happens in it.
"""

import contextlib
import itertools
import time

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger
from support.processes import start_module
from support.ros_peer import Peer
from support.wired_robot import START, WiredRobot

from dg_nav.navigation.geometry import wrap
from dg_nav.navigation.settings import PERIOD
from dg_nav.ros.conversions import pose_to_ros, time_to_ros

_ROBOTS = itertools.count()


class Base(WiredRobot):
    process = None  # the navigator's

    # Time

    def advance(self):
        """Move the world on by one tick, without waiting for the navigator."""
        self.step()
        self.send_clock(self.robot.time)

    def send_clock(self, seconds):
        self.send("clock", Clock(clock=time_to_ros(self.epoch + seconds)))

    def tick(self):
        heard = len(self.statuses)
        self.advance()
        end = time.monotonic() + 30
        while len(self.statuses) == heard:
            assert self.process.running, "the navigator has exited"
            assert time.monotonic() < end, "the navigator does not tick"
            began = time.monotonic()
            self.node.executor.spin_once(timeout_sec=0.25)
            if time.monotonic() - began > 0.2:  # nodes hear the clock as best effort
                self.send_clock(self.robot.time)

    def connect(self, process):
        """Wait for the navigator's first status, and until both ends have found each other."""

        def is_up():
            assert process.running, "the navigator has exited"
            return self.node.count_publishers("dg_nav/status") > 0

        self.peer.spin_until(is_up, timeout=90)
        self.flush()
        self.peer.spin(0.3)
        assert self.publishers["map"].wait_for_all_acked(Duration(seconds=30))
        for _ in range(200):
            self.advance()
            self.peer.spin(0.1)
            if self.statuses and "nothing listens" not in self.reason:
                self.flush()
                return self.run(0.5)
        raise AssertionError("the navigator never found the base")

    def run(self, seconds):
        for _ in range(round(seconds / PERIOD)):
            self.tick()

    def run_until(self, condition, within=60.0):
        """Returns the robot's seconds that it took."""
        began = self.robot.time
        while not condition():
            late = self.robot.time - began > within - 1e-6
            assert not late, f"at {self.robot.pose}, {self.state}: {self.reason}"
            self.tick()
        return self.robot.time - began

    def settle(self, condition=None):
        """Tick gently until work that the navigator does beside its ticks shows."""
        condition = condition or (lambda: not self.reason)
        end = time.monotonic() + 30
        self.tick()
        while not condition():
            assert time.monotonic() < end, f"{self.state}: {self.reason}"
            self.peer.spin(0.03)
            self.tick()

    # Orders and whole trips

    def send_goal(self, pose, frame="odom", wait=True):
        """Waits for the first tick that can know of the goal."""
        self.send("goal_pose", PoseStamped(header=self.header(frame), pose=pose_to_ros(pose)))
        self.flush()
        if wait:
            self.tick()

    def tell(self, topic, message):
        """Publish on any topic, and wait for the first tick that can know of it."""
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(type(message), topic, 10)
            self.peer.spin_until(self.publishers[topic].get_subscription_count)
        self.send(topic, message)
        assert self.publishers[topic].wait_for_all_acked(Duration(seconds=30))
        self.flush()
        self.tick()

    def call(self, service):
        assert self.ask(self.services[service], Trigger.Request()).success
        self.tick()

    def end(self, ending):
        """End the navigator by a signal or, if it is a crashing one, by "exception"."""
        if ending != "exception":
            return self.process.stop(ending)
        self.send_goal(START, "crash", wait=False)
        self.advance()
        return self.process.wait()

    def set_off(self, goal, frame="odom"):
        self.send_goal(goal, frame)
        self.run_until(lambda: self.command.linear > 0.1)

    def drive_to(self, goal, frame="odom", within=60.0):
        self.send_goal(goal, frame)
        self.finish_trip(within)

    def finish_trip(self, within=60.0):
        self.run_until(lambda: self.state in ("arrived", "failed"), within)
        assert (self.state, self.robot.contacts) == ("arrived", 0), self.reason

    def is_at(self, pose):
        here = self.robot.pose
        return here.distance_to(pose) < 0.1 and abs(wrap(here.yaw - pose.yaw)) < 0.2

    def reset(self, pose=START):
        """Stop, and carry the robot back to the start, so that tests can share a process."""
        self.silent.clear()
        self.robot.charge = 1.0
        self.call("cancel")
        self.run(0.6)
        self.robot.pose = pose
        self.run(1.0)
        self.commands.clear()


@contextlib.contextmanager
def navigator(
    kind=Base, parameters=None, *, arguments=(), module="dg_nav.ros.navigator", **options
):
    """A connected base of this kind, whose `process` is its navigator, in their own namespace."""
    namespace = f"/robot{next(_ROBOTS)}"
    rules = [f"__ns:={namespace}", "/clock:=clock", "/tf:=tf", "/tf_static:=tf_static"]
    remaps = [word for rule in rules for word in ("--ros-args", "-r", rule)]
    parameters = {"use_sim_time": True, "memory_file": "", **(parameters or {})}
    with (
        start_module(module, *arguments, *remaps, parameters=parameters) as process,
        Peer() as peer,
    ):
        base = kind(peer, namespace, **options)
        base.process = process
        base.connect(process)
        yield base
