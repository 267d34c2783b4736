"""The kinematic robot on the topics and services of a navigator, for a test to work."""

import array

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.srv import ListParameters
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.navigation.interface import Command
from dg_nav.navigation.settings import PERIOD
from dg_nav.ros.conversions import map_to_ros, pose_to_ros, time_to_ros
from dg_nav.ros.topics import LATCHED
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import World

START = Pose(0.75, 0.75, 0.0)
# 4 m by 2.5 m, with a sealed cupboard in the top right corner.
ROOM = World(
    "room",
    ("......#.", "......##", "........", "........", "........"),
    dock=START,
    battery_run_time=1e6,
    battery_charge_time=1e6,
)


class WiredRobot:
    """A robot with best-effort sensors that, like a TurtleBot 3, keeps its last command for ever.

    `silent` names the topics that have broken down, and `odom_origin` is where odometry's zero is.
    """

    def __init__(
        self,
        peer,
        namespace,
        *,
        body=BURGER,
        cmd_vel=TwistStamped,
        mapped=True,
        start=START,
        odom_origin=None,
        silent=(),
    ):
        self.peer, self.node = peer, peer.add_node("base", namespace=namespace)
        self.robot = KinematicRobot(ROOM, body, start=start)
        self.odom_origin = odom_origin or Pose()
        self.silent = set(silent)
        self.commands, self.statuses = [], []
        self.epoch = 100.0  # what the clock reads at the robot's time zero
        self._ticks = 0
        self.node.create_subscription(cmd_vel, "cmd_vel", self._obey, 100)
        self.node.create_subscription(DiagnosticStatus, "dg_nav/status", self._note, 100)
        self.publishers = {
            topic: self.node.create_publisher(kind, topic, qos)
            for topic, kind, qos in [
                ("odom", Odometry, qos_profile_sensor_data),
                ("scan", LaserScan, qos_profile_sensor_data),
                ("battery_state", BatteryState, qos_profile_sensor_data),
                ("goal_pose", PoseStamped, 10),
                ("map", OccupancyGrid, LATCHED),
                ("clock", Clock, 10),
            ]
        }
        self.services = {
            name: self.node.create_client(Trigger, f"dg_nav/{name}")
            for name in (command.value for command in Command)
        }
        self._ping = self.node.create_client(ListParameters, "dg_nav/list_parameters")
        if mapped:
            self.send_map(ROOM.occupancy())

    # What the navigator says

    def _obey(self, message):
        twist = message if isinstance(message, Twist) else message.twist
        self.commands.append(Velocity(twist.linear.x, twist.angular.z))
        self.robot.command(self.commands[-1])

    def _note(self, status):
        self.statuses.append(status)

    @property
    def state(self):
        return self.statuses[-1].message

    @property
    def values(self):
        return {pair.key: pair.value for pair in self.statuses[-1].values}

    @property
    def reason(self):
        return self.values["reason"]

    @property
    def command(self):
        return self.commands[-1] if self.commands else STOP

    def record(self, kind, topic, qos=10):
        messages = []
        self.node.create_subscription(kind, topic, lambda m: messages.append(m), qos)
        return messages

    # What it is told

    def header(self, frame):
        return Header(stamp=time_to_ros(self.epoch + self.robot.time), frame_id=frame)

    def send(self, topic, message):
        if topic not in self.silent:
            self.publishers[topic].publish(message)

    def send_map(self, occupancy, frame="odom"):
        self.send("map", map_to_ros(occupancy, self.header(frame)))

    def flush(self):
        """Wait until the navigator has read what was sent: it serves requests after topics."""
        self.ask(self._ping, ListParameters.Request(prefixes=["none"]))

    def ask(self, client, request):
        """Asks again after a while, since a server drops answers to a client it has yet to find."""
        self.peer.spin_until(client.service_is_ready)
        for _ in range(10):
            answer = client.call_async(request)
            self.node.executor.spin_until_future_complete(answer, timeout_sec=5)
            if answer.done():
                return answer.result()
        raise AssertionError(f"no answer from {client.srv_name}")

    @property
    def is_scanning(self):
        return self._ticks % 4 == 0

    def odometry(self):
        return self.odom_origin.inverse().compose(self.robot.pose)

    def scan(self):
        return self.robot.scan()

    def step(self):
        self._ticks += 1
        self.robot.advance(self._ticks * PERIOD - self.robot.time)
        self.sense()

    def sense(self):
        odometry = Odometry(header=self.header("odom"), child_frame_id="base_footprint")
        odometry.pose.pose = pose_to_ros(self.odometry())
        self.send("odom", odometry)
        self.send("battery_state", BatteryState(percentage=self.robot.charge))
        if self.is_scanning:
            scan = self.scan()
            message = LaserScan(
                header=self.header("lidar"),
                angle_min=scan.angle_min,
                angle_increment=scan.angle_increment,
                range_min=scan.range_min,
                range_max=scan.range_max,
                ranges=array.array("f", scan.ranges.tolist()),
            )
            self.send("scan", message)
