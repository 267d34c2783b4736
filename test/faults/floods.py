"""Floods one topic with valid repeats, then nonsense, then oversized messages.

python -m faults.floods TOPIC
"""

import array
import contextlib
import copy
import itertools
import math
import random
import sys
import time

from action_msgs.msg import GoalStatus, GoalStatusArray
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from faults.stack import FLEET
from geometry_msgs.msg import PointStamped, PoseStamped, TransformStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.duration import Duration
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Bool, String, UInt8MultiArray
from support.ros_peer import Peer

from dg_nav.navigation.fleet.wire import topic_of
from dg_nav.ros.topics import LATCHED

PHASE = 2.0  # seconds
RATE, OVERSIZED_RATE = 2000, 20  # messages a second, at most
BEGUN = "flooding"
_ABSURD = (math.nan, math.inf, -1e30)
_TEXT = "x" * 1_000_000


def changed(message, **fields):
    """A copy with these fields set. `a__b` is the field `b` of `a`."""
    message = copy.deepcopy(message)
    for path, value in fields.items():
        *parents, name = path.split("__")
        part = message
        for parent in parents:
            part = getattr(part, parent)
        setattr(part, name, value)
    return message


def _spoilt(*paths):
    """Nonsense: an empty message, and a valid one with each of these numbers made absurd."""
    return lambda valid: [
        type(valid)(),
        *(changed(valid, **{path: number}) for path in paths for number in _ABSURD),
    ]


def _with(**fields):
    return lambda valid: [changed(valid, **fields)]


def _scans(valid):
    ranges = [array.array("f", [number] * len(valid.ranges)) for number in (math.nan, 0, -1)]
    spoilt = _spoilt("angle_min", "angle_increment", "range_min", "range_max")(valid)
    return spoilt + [changed(valid, ranges=each) for each in ranges]


def _maps(valid):
    """The last is a well-formed map, of some other place."""
    pixels = array.array("b", ([100] * 3 + [0] * 37) * 90)
    elsewhere = changed(valid, info__width=60, info__height=60, data=pixels)
    elsewhere.info.origin.position.x += 20
    spoilt = _spoilt("info__resolution", "info__origin__position__x")(valid)
    return [*spoilt, changed(valid, info__width=7), *[elsewhere] * 2000]


def _huge_map(valid):
    pixels = array.array("b", bytes(2000**2))
    sizes = {"info__width": 2000, "info__height": 2000, "info__resolution": 0.5}
    return [changed(valid, data=pixels, **sizes)]


_LONG_FRAME = _with(header__frame_id=_TEXT)
_GOAL = changed(
    PoseStamped(), header__frame_id="odom", pose__position__x=3.25, pose__position__y=1.25
)
_CLICK = PointStamped(header=_GOAL.header, point=_GOAL.pose.position)
_GOALS = _GOAL, _spoilt("pose__position__x", "pose__orientation__w"), _LONG_FRAME
_BATTERY = BatteryState, _spoilt("percentage", "charge", "capacity"), _LONG_FRAME
_ACTION = GoalStatusArray(), _spoilt(), _with(status_list=[GoalStatus()] * 10_000)
_NOISE = [UInt8MultiArray(data=random.Random(size).randbytes(size)) for size in range(0, 999, 9)]

# For each topic: the valid message, or its type if the live one is to be repeated; then what
# makes nonsense of it, and what makes it oversized.
FLOODS = {
    "/odom": (
        Odometry,
        _spoilt("pose__pose__position__x", "pose__pose__orientation__z"),
        _LONG_FRAME,
    ),
    "/scan": (LaserScan, _scans, _with(ranges=array.array("f", [1.0] * 1_000_000))),
    "/battery_state": _BATTERY,
    "/gazebo/battery": _BATTERY,
    "/map": (OccupancyGrid, _maps, _huge_map),
    "/goal_pose": _GOALS,
    "/move_base_simple/goal": _GOALS,
    "/clicked_point": (_CLICK, _spoilt("point__x"), _LONG_FRAME),
    "/dg_nav/go_to": (String(data="far"), _spoilt(), _with(data=_TEXT)),
    "/cmd_vel": (TwistStamped(), _spoilt("twist__angular__z"), _LONG_FRAME),
    "/dg_nav/status": (
        DiagnosticStatus(message="driving"),
        _spoilt(),
        _with(values=[KeyValue()] * 10_000),
    ),
    "/dg_nav/watchdog": (Bool(data=True), _spoilt(), _with()),
    "/dock/_action/status": _ACTION,
    "/undock/_action/status": _ACTION,
    "/clock": (Clock, lambda valid: [Clock(), changed(valid, clock__sec=2**31 - 1)], _with()),
    topic_of(FLEET): (
        UInt8MultiArray,
        lambda _: _NOISE,
        _with(data=array.array("B", bytes(10**6))),
    ),
}
with contextlib.suppress(ImportError):
    from tf2_msgs.msg import TFMessage

    _MOUNT = changed(TransformStamped(), header__frame_id="base_footprint", child_frame_id="mast")
    FLOODS["/tf"] = FLOODS["/tf_static"] = (
        TFMessage(transforms=[_MOUNT]),
        lambda _: [
            TFMessage(transforms=[each]) for each in _spoilt("transform__translation__x")(_MOUNT)
        ],
        _with(transforms=[_MOUNT] * 10_000),
    )
with contextlib.suppress(ImportError):
    from irobot_create_msgs.action import Dock, Undock
    from irobot_create_msgs.msg import DockStatus, HazardDetection, HazardDetectionVector

    for _name, _action in {"dock": Dock, "undock": Undock}.items():
        FLOODS[f"/{_name}/_action/feedback"] = _action.Impl.FeedbackMessage(), _spoilt(), _with()
    _UNKNOWN = HazardDetection(type=255)
    FLOODS["/dock_status"] = DockStatus(), _spoilt(), _LONG_FRAME
    FLOODS["/hazard_detection"] = (
        HazardDetectionVector(),
        _with(detections=[_UNKNOWN]),
        _with(detections=[_UNKNOWN] * 10_000),
    )
_LATCHED = ("/map", "/tf_static", "/dock/_action/status", "/undock/_action/status")


def flood(peer, topic):
    """Returns how many messages went out. The last is valid, as a latched topic needs."""
    valid, nonsense, oversized = FLOODS[topic]
    qos = LATCHED if topic in _LATCHED else 10
    if isinstance(valid, type):
        heard = peer.record(valid, topic, qos)
        peer.spin_until(lambda: heard)
        valid = heard[-1]
        peer.node.destroy_subscription(next(iter(peer.node.subscriptions)))
    publisher = peer.node.create_publisher(type(valid), topic, qos)
    phases = [([valid], RATE), (nonsense(valid), RATE), (oversized(valid), OVERSIZED_RATE)]
    phases = [(list(map(serialize_message, messages)), rate) for messages, rate in phases]
    peer.spin_until(publisher.get_subscription_count)
    peer.spin(0.5)
    print(BEGUN, flush=True)
    total = 0
    for messages, rate in phases:
        began = time.monotonic()
        for count, message in enumerate(itertools.cycle(messages)):
            if (elapsed := time.monotonic() - began) > PHASE:
                break
            time.sleep(max(count / rate - elapsed, 0))
            publisher.publish(message)
            total += 1
    publisher.publish(valid)
    publisher.wait_for_all_acked(Duration(seconds=30))  # it queues behind the oversized ones
    peer.spin(1.0)
    return total


if __name__ == "__main__":
    with Peer() as flooder:
        print(flood(flooder, sys.argv[1]))
