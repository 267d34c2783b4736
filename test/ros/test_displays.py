"""The displays in this process, on the kinematic robot, with a real node to watch them."""

import threading
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.msg import Log
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from support.base import navigator
from support.rigs import make_rig
from visualization_msgs.msg import Marker, MarkerArray

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Click, Command, Goal, State
from dg_nav.ros.diagnostics import ERROR, OK, WARN
from dg_nav.ros.displays import Displays
from dg_nav.ros.markers import PAGE
from dg_nav.ros.pictures import corners

LATCHED_LOG = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RUG = "........ ...~~... ...~~... ...~~..."


class Shown:
    def __init__(self, ros, floor=RUG, **settings):
        self.ros, self.rig = ros, make_rig(floor, **settings)
        self.node = ros.add_node("dg_nav", namespace="shown")
        self.displays = Displays(self.node, self.rig.navigator)
        self.board = {}  # what RViz would be showing

    def listen(self, kind, topic):
        messages = self.ros.record(kind, topic)
        publishers = [each for each in self.node.publishers if each.topic_name == topic]
        self.ros.spin_until(publishers[0].get_subscription_count)
        return messages

    def watch(self):
        self.arrays = self.listen(MarkerArray, "/shown/dg_nav/markers")

    def run(self, ticks):
        for _ in range(ticks):
            self.displays.publish(self.rig.tick(), [], Header(frame_id="odom"), "base_link")
            self.ros.spin(0.001)

    def run_until(self, condition):
        end = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < end
            self.run(1)

    def markers(self, ns):
        while self.arrays:
            array = self.arrays.pop(0).markers
            assert len({(each.ns, each.id) for each in array}) == len(array)
            assert sum(len(each.points) for each in array) <= PAGE
            for marker in array:
                if marker.action == Marker.DELETEALL:
                    self.board.clear()
                elif marker.action == Marker.DELETE:
                    self.board.pop((marker.ns, marker.id), None)
                else:
                    assert min(marker.scale.x, marker.scale.y, marker.scale.z, marker.color.a) > 0
                    assert marker.type != Marker.LINE_LIST or len(marker.points) % 2 == 0
                    self.board[marker.ns, marker.id] = marker
        return [marker for (name, _), marker in sorted(self.board.items()) if name == ns]

    def points(self, ns):
        return np.array([(at.x, at.y) for each in self.markers(ns) for at in each.points])

    def texts(self, ns):
        return [marker.text for marker in self.markers(ns) if marker.text]


def values_of(status):
    return {pair.key: pair.value for pair in status.values}


def test_markers_show_the_task_and_the_floor_and_are_rubbed_out(ros):
    shown = Shown(ros)
    shown.rig.drive_to(Pose(2.2, 0.3))
    shown.watch()
    shown.rig.inputs.orders += [Click(Pose(3.6, 1.6)), Click(Pose(0.4, 1.6))]
    shown.run_until(lambda: all(map(shown.markers, ("route", "slow", "range", "charge", "dock"))))
    assert shown.texts("stops") == ["1: point 1", "2: point 2"]
    assert shown.texts("charge") == ["100%"]
    assert shown.points("route")[-1] == pytest.approx([3.6, 1.6])
    assert (abs(shown.points("slow") - (2, 0.75)) < (0.5, 0.75)).all()

    def arrows_lead_to_the_stop():
        tails, tips = shown.points("policy").reshape(-1, 6, 2)[:, :2].swapaxes(0, 1) - (3.6, 1.6)
        return (np.hypot(*tips.T) < np.hypot(*tails.T)).mean() > 0.9

    shown.run_until(lambda: shown.markers("policy") and arrows_lead_to_the_stop())
    assert shown.rig.outputs.status.stop == "point 1"
    shown.rig.inputs.orders.append(Command.CANCEL)
    shown.run_until(lambda: not (shown.markers("stops") or shown.markers("route")))


def test_nothing_is_built_while_nothing_subscribes(ros, monkeypatch):
    shown, threads, built = Shown(ros), threading.active_count(), []
    for kind in (Marker, MarkerArray, OccupancyGrid, Path, DiagnosticArray):
        monkeypatch.setattr(kind, "__init__", lambda message, **_: built.append(message))
    shown.rig.inputs.orders.append(Goal(Pose(3.6, 1.6)))
    shown.run(100)
    assert shown.rig.outputs.status.state is State.DRIVING
    assert not built
    assert threading.active_count() <= threads


def test_being_watched_changes_nothing_that_the_robot_does(ros):
    shown, alone = Shown(ros), make_rig(RUG)
    shown.watch()
    costs = shown.listen(OccupancyGrid, "/shown/dg_nav/cost_to_go")
    for rig in (shown.rig, alone):
        rig.inputs.orders.append(Goal(Pose(3.6, 0.3)))
    for _ in range(300):
        shown.run(1)
        assert shown.rig.outputs == alone.tick()
    assert costs
    assert shown.markers("policy")


def test_news_is_logged_once_and_stays_in_sight(ros):
    shown = Shown(ros)
    log = ros.record(Log, "/rosout", LATCHED_LOG)
    statuses = shown.listen(DiagnosticStatus, "/shown/dg_nav/status")
    reports = shown.listen(DiagnosticArray, "/diagnostics")
    shown.rig.inputs.orders += [Click(Pose(3.6, 1.6)), Click(Pose(50, 50))]
    shown.run(60)
    ros.spin_until(lambda: len(statuses) == 60 and len(reports) == 3)
    values, task = values_of(statuses[-1]), reports[-1].status[0]
    assert values["stop"] == "point 1"
    assert 2.5 < float(values["distance_left"]) < 5
    assert values["news"].startswith("a point was not added")
    assert (task.level, task.message.endswith(values["news"])) == (WARN, True)
    ros.spin_until(lambda: any(line.msg == values["news"] for line in log))
    assert [line.level for line in log if line.msg == values["news"]] == [30]


def test_an_observer_leaves_the_plan_topic_to_the_driver(ros):
    topics = {each.topic_name for each in Shown(ros, mode="observe").node.publishers}
    assert "/shown/dg_nav/markers" in topics
    assert "/shown/plan" not in topics


def test_a_long_plan_keeps_its_ends_and_its_nearest_corners():
    elbow = np.array([(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)])
    assert corners(elbow, 10).tolist() == [[0, 0], [2, 0], [2, 2]]
    zigzag = np.c_[np.arange(99), np.arange(99) % 2]
    assert corners(zigzag, 8)[:, 0].tolist() == [0, 1, 2, 3, 4, 35, 67, 98]


def test_diagnostics_name_the_part_that_is_at_fault():
    with navigator() as base:
        reports = base.record(DiagnosticArray, "/diagnostics")
        prefix = base.node.get_namespace()[1:] + "/dg_nav: "

        def levels():
            statuses = reports[-1].status if reports else []
            return {each.name.removeprefix(prefix): each.level for each in statuses}

        parts = ["task", "odometry", "scan", "localization", "battery", "memory file", "fleet"]
        base.settle(lambda: levels() == dict.fromkeys(parts, OK))
        assert all(each.hardware_id and each.message for each in reports[-1].status)

        base.silent.add("scan")
        base.robot.charge = 0.2
        base.settle(lambda: (levels()["scan"], levels()["battery"]) == (ERROR, WARN))
        assert levels()["odometry"] == OK
        earlier, later = (each.header.stamp for each in reports[-2:])
        assert later.sec - earlier.sec + (later.nanosec - earlier.nanosec) * 1e-9 == pytest.approx(
            1, abs=0.06
        )


def test_robot_marker_follows_base_frame_above_route(ros):
    shown = Shown(ros)
    shown.watch()
    shown.rig.inputs.orders.append(Goal(Pose(3.6, 1.6)))
    shown.run_until(lambda: shown.markers("route") and shown.markers("robot"))
    (route,), (halo, footprint, _heading) = shown.markers("route"), shown.markers("robot")
    assert halo.scale.x > footprint.scale.x == pytest.approx(2 * 0.105)
    for marker in shown.markers("robot"):
        assert (marker.header.frame_id, marker.frame_locked) == ("base_link", True)
        assert marker.pose.position.z > route.pose.position.z
