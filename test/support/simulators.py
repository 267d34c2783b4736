"""Start either simulator and the navigator as processes, and watch them from a peer."""

import contextlib
import importlib.util
import os
import shutil
import sys
import tempfile
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState, LaserScan
from support.processes import ROOT, Process, start_module

from dg_nav.ros.conversions import pose_from_ros, pose_to_ros, time_from_ros
from dg_nav.sim.sdf import world_to_sdf
from dg_nav.sim.world import load_world

PREFIX = os.environ.get("DG_NAV_GAZEBO_PREFIX")
GZ = shutil.which("gz", path=f"{PREFIX}/bin" if PREFIX else None)


def why_no_gazebo():
    if GZ is None:
        return "Gazebo's `gz` is neither under DG_NAV_GAZEBO_PREFIX nor on the PATH"
    if not (PREFIX or _has("ros_gz_bridge") or _has("gz.transport14")):
        return "neither ros_gz_bridge nor Gazebo's Python bindings are installed"
    return ""


def _has(module):
    with contextlib.suppress(ModuleNotFoundError):
        return importlib.util.find_spec(module) is not None
    return False


def start_builtin(world, speed, charge=1.0, seed=0):
    parameters = {"world": world, "speed": speed, "charge": charge, "seed": seed}
    return start_module("dg_nav.ros.sim.builtin", parameters=parameters)


@contextlib.contextmanager
def start_gazebo(world, speed, charge=1.0, seed=0, built=None):
    """Headless Gazebo, its bridge and the floor node, which is the process that this yields.

    Gazebo builds the World `built`, if given, while the map still shows `world`.
    """
    with (
        tempfile.TemporaryDirectory() as home,
        start_server(built or load_world(world), home, speed, charge),
        start_bridge(),
        start_floor(world, seed) as floor,
    ):
        yield floor


def start_server(world, home, speed, charge=1.0):
    """Gazebo alone, which keeps its files in the folder `home`."""
    sdf = Path(home, "world.sdf")
    sdf.write_text(world_to_sdf(world, speed, charge))
    environment = {"HOME": str(home)}
    if PREFIX:  # what activating a conda environment would set
        environment["PATH"] = f"{PREFIX}/bin{os.pathsep}{os.environ['PATH']}"
        environment["OGRE2_RESOURCE_PATH"] = f"{PREFIX}/lib/OGRE-Next"
    return Process(GZ, "sim", "-s", "-r", "--headless-rendering", sdf, env=environment)


def start_floor(world, seed=0):
    return start_module("dg_nav.ros.sim.gazebo", parameters={"world": world, "seed": seed})


def start_bridge(config=ROOT / "config" / "bridge.yaml"):
    if _has("ros_gz_bridge") and not PREFIX:
        bridge = "ros2", "run", "ros_gz_bridge", "parameter_bridge"
        return Process(*bridge, "--ros-args", "-p", f"config_file:={config}")
    # Conda's Gazebo needs its own, newer, C++ library, and rclpy would load the system's first.
    environment = {"LD_PRELOAD": f"{PREFIX}/lib/libstdc++.so.6"} if PREFIX else {}
    return Process(sys.executable, ROOT / "test" / "gazebo" / "relay.py", config, env=environment)


def start_navigator(world, env=None, **parameters):
    dock = list(load_world(world).dock)
    parameters = {"use_sim_time": True, "dock": dock, "memory_file": "", **parameters}
    return start_module("dg_nav.ros.navigator", parameters=parameters, env=env)


def values(status):
    return {pair.key: pair.value for pair in status.values}


class Observer:
    """The latest of everything that a simulator and the navigator say."""

    def __init__(self, peer):
        self._peer = peer
        self._latest = {}
        self._publishers = {}
        for topic, kind in {
            "odom": Odometry,
            "scan": LaserScan,
            "battery_state": BatteryState,
            "sim/status": DiagnosticStatus,
            "dg_nav/status": DiagnosticStatus,
        }.items():
            peer.node.create_subscription(kind, topic, self._keeper(topic), 1)

    def _keeper(self, topic):
        return lambda message: self._latest.update({topic: message})

    def __getitem__(self, topic):
        self._peer.spin_until(lambda: topic in self._latest, timeout=60)
        return self._latest[topic]

    @property
    def time(self):
        return time_from_ros(self["odom"].header.stamp)

    @property
    def pose(self):
        return pose_from_ros(self["odom"].pose.pose)

    @property
    def charge(self):
        return self["battery_state"].percentage

    @property
    def state(self):
        return self["dg_nav/status"].message

    def figure(self, key):
        return int(values(self["sim/status"])[key])

    def wait_until(self, condition, within):
        """Fails if that takes more than `within` simulated seconds."""
        end = self.time + within
        self._peer.spin_until(lambda: condition() or self.time > end, timeout=60 + 2 * within)
        assert condition(), f"still waiting at {self.pose}; {self._latest.get('dg_nav/status')}"

    def wait(self, seconds):
        end = self.time + seconds
        self.wait_until(lambda: self.time >= end, within=seconds)

    def drive(self, linear, angular=0.0):
        message = TwistStamped()
        message.twist.linear.x, message.twist.angular.z = linear, angular
        self._send("cmd_vel", message)

    def send_goal(self, pose):
        message = PoseStamped(pose=pose_to_ros(pose))
        message.header.frame_id = "odom"
        self._send("goal_pose", message)

    def _send(self, topic, message):
        if topic not in self._publishers:
            publisher = self._peer.node.create_publisher(type(message), topic, 1)
            self._peer.spin_until(publisher.get_subscription_count)
            self._peer.spin(0.3)  # the other end finds us a moment later
            self._publishers[topic] = publisher
        self._publishers[topic].publish(message)
