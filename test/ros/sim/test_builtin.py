import math

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist
from nav_msgs.msg import OccupancyGrid, Odometry
from rosgraph_msgs.msg import Clock
from support.processes import start_module
from support.simulators import Observer, start_builtin
from visualization_msgs.msg import MarkerArray

from dg_nav.ros.conversions import map_from_ros, time_from_ros
from dg_nav.ros.topics import LATCHED
from dg_nav.sim.world import load_world

BUILTIN = "dg_nav.ros.sim.builtin"


def test_it_drives_senses_drains_and_counts_collisions(ros):
    with start_builtin("paper", speed=10, charge=0.2):
        robot = Observer(ros)
        assert robot["scan"].header.frame_id == "base_scan"
        assert robot["scan"].ranges[270] == pytest.approx(0.25)
        assert robot.figure("on_dock")
        robot.drive(0.2)
        robot.wait_until(lambda: not robot.figure("on_dock"), within=10)
        robot.drive(math.nan)
        robot.wait(3.0)
        pose, charge = robot.pose, robot.charge
        robot.wait(2.0)
        assert robot.pose == pose
        assert 0.2 < robot.charge < charge
        robot.drive(-0.2)
        robot.wait_until(lambda: robot.figure("collisions") == 1, within=120)


def test_a_latecomer_in_a_namespace_gets_the_map_and_markers(ros):
    namespace = "--ros-args", "-r", "__ns:=/one"
    with start_module(BUILTIN, *namespace, parameters={"cmd_vel_type": "twist"}):
        odometry = ros.record(Odometry, "/one/odom")
        wheels = ros.node.create_publisher(Twist, "/one/cmd_vel", 1)
        ros.spin_until(lambda: odometry and wheels.get_subscription_count())
        maps = ros.record(OccupancyGrid, "/one/map", LATCHED)
        markers = ros.record(MarkerArray, "/one/sim/markers", LATCHED)
        ros.spin_until(lambda: maps and markers)
    assert maps[0].header.frame_id == odometry[0].header.frame_id == "odom"
    assert (map_from_ros(maps[0]).pixels == load_world("default").occupancy().pixels).all()
    kinds = {marker.ns for marker in markers[0].markers}
    assert kinds >= {"wall", "slow", "slippery", "dock"}
    # RViz would keep the error of a latched marker that arrives before its transform.
    assert {marker.header.frame_id for marker in markers[0].markers} == {"odom"}
    assert all(marker.color.a < 0.5 for marker in markers[0].markers if marker.ns == "slow")


def test_tf_leads_from_the_fixed_frame_to_the_lidar(ros):
    tf2_ros = pytest.importorskip("tf2_ros")
    frames = tf2_ros.Buffer()
    tf2_ros.TransformListener(frames, ros.node)
    latest = "odom", "base_scan", tf2_ros.Time()
    with start_builtin("default", speed=1):
        ros.spin_until(lambda: frames.can_transform(*latest))
    place = frames.lookup_transform(*latest).transform.translation
    assert (place.x, place.y) == pytest.approx((0.25 - 0.032, 1.25))


def test_fast_time_waits_for_a_slow_navigator_but_not_for_a_dead_one(ros):
    with start_builtin("default", speed=20):
        clock = ros.record(Clock, "/clock")
        heartbeat = ros.node.create_publisher(DiagnosticStatus, "dg_nav/status", 1)
        ros.spin_until(lambda: clock and heartbeat.get_subscription_count())

        def after_beats(count):
            for _ in range(count):
                heartbeat.publish(DiagnosticStatus())
                ros.spin(0.1)
            return time_from_ros(clock[-1].clock)

        start = after_beats(10)
        end = after_beats(10)
        assert end - start == pytest.approx(10 * 0.05, abs=0.16)
        ros.spin_until(lambda: time_from_ros(clock[-1].clock) > end + 5)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"world": "nowhere"}, "neither a file nor a shipped world"), ({"speed": 0}, "speed must be")],
)
def test_a_bad_parameter_is_refused_in_one_line(parameters, message):
    with start_module(BUILTIN, parameters=parameters) as simulator:
        assert simulator.wait() == 2
        assert message in simulator.output
        assert "Traceback" not in simulator.output
