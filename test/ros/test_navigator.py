"""One navigator process, on a map, given every kind of order and every kind of trouble."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from sensor_msgs.msg import LaserScan
from support.base import navigator
from support.wired_robot import ROOM, START

from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.ros.conversions import map_from_ros, map_to_ros
from dg_nav.ros.topics import LATCHED

NEAR, FAR = Pose(1.43, 0.92, 1.0), Pose(3.4, 0.75, 0.0)


@pytest.fixture(scope="module")
def shared():
    with navigator(parameters={"dock": [0.5, 1.5, 3.0]}) as base:
        base.settle()
        yield base
        assert base.process.stop() == 0
        assert "Traceback" not in base.process.output


def test_a_goal_is_reached_at_its_pose_and_then_the_navigator_is_silent(base):
    base.drive_to(NEAR)
    base.run(0.6)
    assert base.is_at(NEAR)
    assert base.command == STOP
    sent = len(base.commands)
    base.run(1.0)
    assert (base.state, len(base.commands)) == ("arrived", sent)


def test_a_new_goal_takes_effect_in_the_next_tick(base):
    base.set_off(FAR)
    base.run(1.0)
    speed = base.command.linear
    base.send_goal(START)
    assert (base.state, base.values["goal_x"]) == ("driving", "0.750")
    base.tick()
    assert base.command.linear < speed
    base.finish_trip()
    assert base.is_at(START)


@pytest.mark.parametrize(
    ("goal", "frame", "cause"),
    [
        (Pose(40, 1), "odom", "outside"),
        (Pose(1e308, -1e308), "odom", "outside"),
        (Pose(math.nan, 1), "odom", "not finite"),
        (Pose(1, math.inf), "odom", "not finite"),
        (Pose(1, 1, math.nan), "odom", "not finite"),
        (NEAR, "kitchen", "'kitchen' is unknown"),
        (NEAR, "", "'' is unknown"),
        (NEAR, "/", "'/' is unknown"),
        (Pose(3.75, 2.25), "odom", "unreachable"),
    ],
)
def test_a_bad_goal_fails_with_its_reason_and_nothing_moves(base, goal, frame, cause):
    base.send_goal(goal, frame)
    base.run(0.25)
    assert base.state == "failed"
    assert cause in base.reason
    assert set(base.commands) <= {STOP}


def test_a_bad_goal_stops_a_trip(base):
    base.set_off(FAR, frame="/odom")
    base.send_goal(NEAR, "kitchen")
    base.tick()
    assert (base.state, base.command) == ("failed", STOP)


def test_the_status_the_plan_and_the_table_are_shown(base):
    plans = base.record(Path, "plan")
    tables = base.record(OccupancyGrid, "dg_nav/cost_to_go", LATCHED)
    base.settle(lambda: plans and tables)
    assert not plans[-1].poses
    base.set_off(FAR)
    base.settle(lambda: plans[-1].poses)

    values = base.values
    assert [float(values[key]) for key in ("goal_x", "goal_y", "charge")] == [3.4, 0.75, 1.0]
    assert 8 < float(values["time_left"]) < 30  # 2.6 m at 0.21 m/s is 12 s
    first, *_, last = (Pose(p.pose.position.x, p.pose.position.y) for p in plans[-1].poses)
    assert first.distance_to(START) < 0.3
    assert last.distance_to(FAR) < 0.1
    assert plans[-1].header.frame_id == tables[-1].header.frame_id == "odom"

    def shade(x, y):
        table = map_from_ros(tables[-1])
        column, row = (np.array([x, y]) - table.origin.position) // table.resolution
        return table.pixels[int(row), int(column)]

    base.settle(lambda: shade(FAR.x, FAR.y) == 1)  # it is drawn beside the ticks
    assert 1 < shade(2, 0.75) < shade(0.5, 2) <= 98
    assert shade(3.75, 2.25) == -1  # in the cupboard

    base.call("cancel")
    base.settle(lambda: not plans[-1].poses)


@pytest.mark.parametrize(("topic", "cause"), [("odom", "odometry"), ("scan", "scan")])
def test_a_silent_sensor_stops_the_base_within_half_a_second(base, topic, cause):
    base.set_off(FAR)
    base.run_until(lambda: base.is_scanning)
    base.silent.add(topic)
    base.run_until(lambda: base.command == STOP, within=0.5)
    base.tick()
    assert base.state == "halted"
    assert f"{cause} is stale" in base.reason
    base.silent.clear()
    base.run_until(lambda: base.command.linear > 0, within=2)


def test_an_oversized_scan_and_odometry_of_another_frame_are_not_used(base):
    base.set_off(FAR)
    base.silent.update(("odom", "scan"))
    base.publishers["scan"].publish(LaserScan(ranges=[0.2] * 70_000))
    base.publishers["odom"].publish(Odometry(header=base.header("visual_odom")))
    base.flush()
    base.tick()
    assert base.state == "driving"
    assert "scan is unused" in base.reason
    base.silent.clear()
    base.finish_trip()


def test_pause_holds_the_goal_until_resume_and_cancel_drops_it(base):
    base.set_off(FAR)
    base.call("pause")
    base.run(1.0)
    assert (base.state, base.command, base.values["goal_x"]) == ("paused", STOP, "3.400")
    base.call("resume")
    base.run_until(lambda: base.command.linear > 0.1, within=2)
    base.call("cancel")
    base.tick()
    assert (base.state, base.command, base.values["goal_x"]) == ("idle", STOP, "")


def test_the_dock_service_sends_the_robot_home(base):
    base.call("dock")
    assert (base.state, base.values["goal_y"]) == ("docking", "1.500")
    base.run_until(lambda: base.state != "docking")
    assert base.is_at(Pose(0.5, 1.5, 3.0))


def test_another_driver_pauses_the_trip_and_is_named(base):
    teleop = base.peer.add_node("teleop_keyboard", namespace=base.node.get_namespace())
    keys = teleop.create_publisher(TwistStamped, "cmd_vel", 1)
    base.peer.spin_until(lambda: keys.get_subscription_count() >= 2)
    base.peer.spin(0.3)
    base.set_off(FAR)
    turn = TwistStamped()
    turn.twist.angular.z = 0.5
    base.settle(lambda: base.state == "paused" or keys.publish(turn))
    assert "teleop_keyboard is driving" in base.reason
    base.run(0.1)
    sent = len(base.commands)
    base.run(0.5)
    assert (base.state, len(base.commands)) == ("paused", sent)
    teleop.destroy_publisher(keys)


def test_the_control_rate_holds_under_a_clock_of_a_kilohertz(base):
    base.set_off(FAR)
    heard = len(base.statuses)
    for _ in range(20):
        for millisecond in range(1, 50):
            base.send_clock(base.robot.time + millisecond / 1000)
            base.peer.spin(0.001)
        base.tick()
    assert [status.message for status in base.statuses[heard:]] == ["driving"] * 20


@pytest.mark.parametrize(
    ("field", "value", "cause"), [("width", 7, "pixels, not 7x"), ("resolution", 0.0, "resolution")]
)
def test_a_malformed_map_is_named_and_the_last_good_one_stays(base, field, value, cause):
    message = map_to_ros(ROOM.occupancy(), base.header("odom"))
    setattr(message.info, field, value)
    base.send("map", message)
    base.settle(lambda: cause in base.reason)
    base.set_off(FAR)
    base.send_map(ROOM.occupancy())
    base.settle()


@pytest.mark.parametrize(("frame", "fix"), [("map", "localizes"), ("r1/map", "set map_frame")])
def test_a_map_in_another_frame_is_not_driven_on(base, frame, fix):
    base.send_map(ROOM.occupancy(), frame)
    base.settle(lambda: fix in base.reason)
    base.send_map(ROOM.occupancy())
    base.settle(lambda: fix not in base.reason)


def test_low_charge_docks_the_robot_and_a_goal_sent_meanwhile_waits(base):
    base.set_off(FAR)
    base.robot.charge = 0.25
    base.run_until(lambda: base.state == "docking", within=5)
    base.send_goal(NEAR)
    assert base.state == "docking"
    assert "the goal waits" in base.reason
    base.run_until(lambda: base.state == "charging")
    base.run(1.0)
    assert base.is_at(Pose(0.5, 1.5, 3.0))
    assert (base.state, base.values["charge"]) == ("charging", "0.250")
    base.robot.charge = 0.9
    base.finish_trip()
    assert base.is_at(NEAR)
