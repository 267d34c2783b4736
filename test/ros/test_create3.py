"""The navigator on a stand-in for a TurtleBot 4's base, which has hazards and docks by itself."""

import signal
import time

import pytest
from PIL import Image
from std_srvs.srv import Empty
from support.base import navigator

from dg_nav.navigation.geometry import STOP, Pose

pytest.importorskip("irobot_create_msgs", reason="irobot_create_msgs is not installed")
from irobot_create_msgs.msg import HazardDetection
from support.create3_base import DOCK, Create3Base

PARAMETERS = {"dock_actions": True, "use_hazards": True}
NEAR, FAR = Pose(1.43, 0.92, 1.0), Pose(3.0, 0.75, 0.0)


@pytest.fixture(scope="module")
def shared():
    with navigator(Create3Base, {**PARAMETERS, "dock": list(DOCK)}) as base:
        yield base


@pytest.fixture
def base(shared):
    shared.feel()
    shared.refusals = 0
    shared.reset(DOCK)
    shared.log.clear()
    return shared


def await_log(base, *entries):
    base.settle(lambda: len(base.log) >= len(entries))
    assert tuple(base.log) == entries


def start_undocking(base, goal=NEAR):
    base.send_goal(goal)
    await_log(base, "undock started")


def test_from_a_cold_start_on_the_dock_it_undocks_drives_and_docks_again():
    with navigator(Create3Base, PARAMETERS) as base:
        assert "hazards" not in base.reason  # a base with nothing to report says nothing
        base.drive_to(NEAR)
        assert base.is_at(NEAR)
        base.robot.charge = 0.2
        base.run_until(lambda: base.state == "charging")
        assert base.log == ["undock started", "undock done", "dock started", "dock done"]

        base.node.destroy_publisher(base.publishers["hazard_detection"])
        base.settle(lambda: "no hazards arrive" in base.reason)
        base.servers[1].destroy()
        base.peer.spin(0.5)
        base.robot.charge = 1.0
        base.send_goal(NEAR)
        base.settle(lambda: "nothing serves the undock action" in base.reason)


@pytest.mark.parametrize(
    ("stop", "state"),
    [
        (lambda base: base.call("pause"), "paused"),
        (lambda base: base.call("cancel"), "idle"),
        (lambda base: base.send_goal(NEAR, "kitchen"), "failed"),
        (lambda base: base.silent.add("odom"), "halted"),
        (lambda base: base.feel(cliff_side_left="CLIFF"), "halted"),
        (lambda base: base.feel(wheel_drop_left="WHEEL_DROP"), "paused"),
    ],
    ids=["pause", "cancel", "bad goal", "stale odometry", "cliff", "lifted"],
)
def test_every_stop_cancels_the_action(base, stop, state):
    start_undocking(base)
    stop(base)
    base.run(0.5)
    base.peer.spin_until(lambda: len(base.log) > 1)
    base.run(1.0)
    assert (base.state, base.log) == (state, ["undock started", "undock cancelled"])


def test_a_goal_cancels_docking(base):
    base.drive_to(NEAR)
    base.log.clear()
    base.call("dock")
    base.run_until(lambda: base.log)
    base.send_goal(NEAR)
    base.peer.spin_until(lambda: len(base.log) > 1)
    base.finish_trip()
    assert base.log == ["dock started", "dock cancelled"]


def test_a_rejected_action_is_tried_again_but_not_for_ever(base):
    base.refusals = 1
    base.drive_to(NEAR)
    assert base.log == ["undock rejected", "undock started", "undock done"]
    base.log.clear()
    base.refusals = 100
    base.call("dock")
    base.run_until(lambda: base.state == "failed")
    assert "could not dock" in base.reason
    assert base.log == ["dock rejected"] * 3


@pytest.mark.parametrize("ending", [signal.SIGTERM, "exception"])
def test_an_exit_cancels_the_action(ending):
    with navigator(Create3Base, PARAMETERS, module="support.crashing_navigator") as base:
        start_undocking(base)
        base.end(ending)
        base.peer.spin_until(lambda: base.log[-1] == "undock cancelled")


def test_an_exit_cancels_a_goal_that_the_base_had_yet_to_take():
    with navigator(Create3Base, PARAMETERS) as base:
        base.before_answer = lambda: (base.process.send(signal.SIGINT), time.sleep(0.5))
        base.send_goal(NEAR, wait=False)
        while not base.log:
            assert base.robot.time < 30
            base.advance()
            base.peer.spin(0.05)
        base.peer.spin_until(lambda: base.log[-1] == "undock cancelled")
        assert base.process.wait() == 0


def test_a_hazard_from_before_the_start_is_heard():
    with navigator(Create3Base, PARAMETERS, latched=HazardDetection.CLIFF) as base:
        base.peer.spin(1.0)
        base.send_goal(NEAR)
        assert (base.state, base.log) == ("halted", [])
        assert "cliff" in base.reason


def test_on_the_dock_the_lidar_is_started_for_a_localizer(tmp_path):
    Image.new("L", (80, 50), 254).save(tmp_path / "room.pgm")
    (file := tmp_path / "room.yaml").write_text(
        "{image: room.pgm, resolution: 0.05, origin: [0, 0, 0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.2}"
    )
    with navigator(Create3Base, {**PARAMETERS, "map": file}) as base:
        calls = []
        base.node.create_service(Empty, "start_motor", lambda _, done: calls.append(1) or done)
        base.send_goal(NEAR, "map")
        base.settle(lambda: calls)
        assert (base.state, base.log) == ("halted", [])


def test_lifted_wheels_pause_it_for_as_long_as_they_are_lifted(base):
    base.set_off(FAR)
    base.feel(wheel_drop_right="WHEEL_DROP")
    base.run(0.1)
    base.call("resume")
    base.run(0.5)
    assert (base.state, base.command) == ("paused", STOP)
    assert "wheels are off the floor" in base.reason
    base.feel()
    base.tick()
    base.call("resume")
    base.run_until(lambda: base.command.linear > 0, within=2)


@pytest.mark.parametrize(
    ("frame", "kind", "y", "side"),
    [("bump_front_left", "BUMP", 0.75, -1), ("r1/cliff_front_right", "CLIFF", 1.5, 1)],
)
def test_after_a_hazard_it_backs_off_and_passes_on_the_other_side(base, frame, kind, y, side):
    base.reset(Pose(1.2, y))
    base.set_off(Pose(2.6, y))
    base.run_until(lambda: base.robot.pose.x > 1.7)
    base.feel(base_link="BACKUP_LIMIT")
    base.run(0.1)
    assert base.command.linear > 0
    felt_at = base.robot.pose
    base.feel(**{frame: kind})
    base.feel()  # a touch between two ticks still counts
    base.run_until(lambda: base.command.linear < 0, within=0.25)
    base.run_until(lambda: base.robot.pose.x > felt_at.x + 0.1)
    assert side * (base.robot.pose.y - felt_at.y) > 0.05
    base.finish_trip()
