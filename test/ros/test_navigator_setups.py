"""The navigator in other modes, on other bases, and with less than a whole map."""

import time
from dataclasses import replace

import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header
from support.base import Base, navigator
from support.wired_robot import ROOM, START

from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.mapping.occupancy import UNKNOWN
from dg_nav.navigation.settings import PERIOD
from dg_nav.ros.topics import LATCHED
from dg_nav.sim.obstacles import Box

BOUNDS = [0, 0, 4, 2]


@pytest.mark.parametrize("learner", ["default", "dg-all-goals"])
def test_step_motion_reaches_the_pose_on_a_base_that_wants_twist(learner):
    parameters = {"motion": "step", "learner": learner, "cell_size": 0.5}
    goal = Pose(1.35, 1.15, -2.0)
    with navigator(parameters=parameters, cmd_vel=Twist) as base:
        tables = base.record(OccupancyGrid, "dg_nav/cost_to_go", LATCHED)
        base.settle()
        base.drive_to(goal, within=600)
        assert base.is_at(goal)
        base.settle(lambda: tables and max(tables[-1].data) >= 1)
        assert int(base.values["moves"]) >= 2
        _, _, dx, dy, _, _ = map(int, base.values["last_move"].split())
        assert abs(dx) + abs(dy) == 1


def test_without_a_map_it_goes_round_what_the_scan_shows():
    with navigator(parameters={"bounds": BOUNDS}, mapped=False) as base:
        base.robot.obstacles.append(Box(1.6, 0.75, 0.2, 0.6))
        base.drive_to(Pose(2.4, 0.75))
        assert base.is_at(Pose(2.4, 0.75))
        base.send_goal(Pose(2.4, 2.3))
        assert base.state == "failed"
        assert "outside" in base.reason


@pytest.mark.parametrize(
    ("parameters", "state"), [({}, "driving"), ({"map_free_threshold": 19}, "halted")]
)
def test_map_free_threshold_decides_whether_graded_space_is_driven(parameters, state):
    occupancy = ROOM.occupancy()
    with navigator(parameters=parameters, mapped=False) as base:
        base.send_map(replace(occupancy, pixels=occupancy.pixels.clip(min=35)))
        base.flush()
        base.settle(lambda: "preparing" not in base.reason)
        base.send_goal(Pose(2, 1))
        assert base.state == state


def test_all_zero_battery_message_is_not_an_empty_battery():
    with navigator(silent={"battery_state"}) as base:
        for _ in range(20):
            base.publishers["battery_state"].publish(BatteryState())
            base.run(0.2)
        base.robot.charge = 0.6
        base.silent.clear()
        base.run(0.2)
        base.send_goal(Pose(2, 1))
        base.run(1.0)
        assert (base.state, float(base.values["charge"])) == ("driving", pytest.approx(0.6))


def test_the_first_seconds_name_what_is_missing():
    with navigator(silent={"odom", "scan"}, mapped=False) as base:
        base.send_goal(Pose(2, 1))
        assert base.state == "halted"
        assert "remap odom" in base.reason
        base.silent.remove("odom")
        base.run(0.5)
        assert "set use_scan to false" in base.reason
        assert "set use_scan to false" in base.process.output
        assert not base.commands


class UnstampedBase(Base):
    """Lives in real time, and fills in no stamps."""

    def header(self, frame):
        return Header(frame_id=frame)

    def send_clock(self, seconds):
        pass

    def tick(self):
        self.advance()
        self.peer.spin(PERIOD)


@pytest.mark.parametrize("use_scan", [True, False])
def test_it_drives_in_real_time_on_unstamped_messages_and_bounds_alone(use_scan):
    parameters = {"use_sim_time": False, "bounds": BOUNDS, "use_scan": use_scan}
    silent = {"battery_state"} if use_scan else {"battery_state", "scan"}
    goal = Pose(1.2, 0.75)
    with navigator(UnstampedBase, parameters, mapped=False, silent=silent) as base:
        began, heard = time.monotonic(), len(base.statuses)
        base.drive_to(goal)
        assert base.is_at(goal)
        assert len(base.statuses) - heard < 3 + (time.monotonic() - began) / PERIOD
        base.set_off(Pose(3, 0.75))
        base.silent.add("odom")
        base.run_until(lambda: (base.state, base.command) == ("halted", STOP), within=10)


def test_a_map_that_grows_opens_new_floor_in_mid_trip():
    whole = ROOM.occupancy()
    explored = whole.pixels[:, :45].copy()
    explored[:, -3:] = UNKNOWN
    beyond = Pose(3.0, 0.75)
    with navigator(mapped=False) as base:
        base.send_map(replace(whole, pixels=explored))
        base.flush()
        base.settle()
        base.send_goal(beyond)
        assert (base.state, base.robot.pose) == ("failed", START)

        base.set_off(Pose(1.6, 0.75))
        heard = len(base.statuses)
        base.send_map(whole)
        base.finish_trip()
        assert "halted" not in [status.message for status in base.statuses[heard:]]
        base.settle(lambda: base.send_goal(beyond) or base.state == "driving")
        base.finish_trip()
        assert base.is_at(beyond)
