"""Every reason to stop, through `Navigator.step`."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.rigs import carry_robot, edit_scans, is_at, make_rig, record, room_with

from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.interface import Command, Goal, Inputs, State
from dg_nav.navigation.mapping.occupancy import UNKNOWN, OccupancyMap
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import PERIOD, Settings
from dg_nav.navigation.types import Hazard, HazardKind, Odometry
from dg_nav.sim.obstacles import Box, Disc
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.scene import Scene

MIDDLE = {"dock": Pose(0.5, 1.0)}
AHEAD = Pose(3.6, 1.0)


def under_way(**options):
    rig = make_rig(world=MIDDLE, **options)
    rig.drive_to(AHEAD, seconds=2)
    return rig


def localize(rig, transform=Pose()):  # noqa: B008
    """A localizer, whose answer the test changes through the list that this returns."""
    answer = [transform]
    rig.hooks.append(lambda inputs: setattr(inputs, "localization", answer[0]))
    return answer


def blind_to_obstacles(rig):
    bare = Scene(rig.robot.scene.walls)

    def hook(inputs):
        if inputs.scan:
            ranges = bare.ranges(rig.robot.pose.compose(inputs.scan.mount), 360, 3.5)
            inputs.scan = replace(inputs.scan, ranges=ranges)

    rig.hooks.append(hook)


FAULTS = {
    "no odometry": lambda inputs: inputs.odometry.clear(),
    "NaN odometry": lambda inputs: setattr(inputs, "odometry", [Odometry(9, Pose(math.nan))]),
    "frozen odometry": lambda inputs: setattr(inputs, "odometry", [Odometry(2.25, Pose(0.85, 1))]),
    "no scan": lambda inputs: setattr(inputs, "scan", None),
    "frozen scan": lambda i: setattr(i, "scan", i.scan and replace(i.scan, stamp=2.2)),
    "late scan": lambda i: setattr(i, "scan", i.scan and replace(i.scan, stamp=i.scan.stamp - 2)),
    "empty scan": lambda i: setattr(i, "scan", i.scan and replace(i.scan, ranges=np.empty(0))),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_stops_within_half_a_second_of_the_last_good_reading_and_goes_on_after(fault):
    rig = under_way()
    rig.hooks.append(FAULTS[fault])
    status = rig.run(0.5, State.HALTED)
    assert (status.state, rig.outputs.velocity) == (State.HALTED, STOP)
    assert fault.split()[1] in status.reason
    rig.hooks.clear()
    assert rig.run(30, State.ARRIVED).state is State.ARRIVED


@pytest.mark.parametrize(
    ("parameter", "field", "silence"),
    [
        ("odom_timeout", "odometry", []),
        ("scan_timeout", "scan", None),
        ("localization_timeout", "localization", None),
    ],
)
def test_timeout_parameter_sets_when_a_silent_sensor_halts_the_robot(parameter, field, silence):
    rig = make_rig(world=MIDDLE, map="given.yaml", use_scan=field == "scan", **{parameter: 2.0})
    localize(rig)
    rig.drive_to(AHEAD, seconds=2)
    rig.hooks.append(lambda inputs: setattr(inputs, field, silence))
    assert rig.run(1.7, State.HALTED).state is State.DRIVING
    assert rig.run(0.4, State.HALTED).state is State.HALTED


def test_drives_without_a_scan_only_if_told_to():
    rig = make_rig(use_scan=False)
    rig.hooks.append(FAULTS["no scan"])
    assert rig.drive_to(AHEAD).state is State.ARRIVED


@pytest.mark.parametrize("jump", [-1000.0, 1e6])
def test_a_jump_of_the_clock_fails_no_trip(jump):
    rig = under_way()
    step = rig.navigator.step
    rig.navigator.step = lambda now, inputs: step(now + jump, inputs)
    assert rig.run(30, State.ARRIVED, State.FAILED).state is State.ARRIVED


@pytest.mark.parametrize("range_min", [0.12, 0.0])
def test_zero_and_nan_ranges_are_no_obstacles_whatever_the_beam_count(range_min):
    rig, counts = make_rig(world=MIDDLE), iter([241, 258] * 1000)

    def edit(scan):
        beams = next(counts)
        ranges = rig.robot.scene.ranges(rig.robot.pose.compose(scan.mount), beams, 3.5)
        ranges[::3], ranges[1::7] = 0.0, math.nan
        return replace(scan, ranges=ranges, angle_increment=math.tau / beams, range_min=range_min)

    edit_scans(rig, edit)
    assert rig.drive_to(AHEAD, seconds=17).state is State.ARRIVED


@pytest.mark.parametrize("reading", [0.16, -math.inf])
def test_one_return_ahead_of_a_turned_lidar_stops_forward_motion(reading):
    rig = under_way(mapped=False, lidar_pose=(-0.04, 0, math.pi / 2))
    ranges = np.full(360, math.inf)
    ranges[270] = reading
    edit_scans(rig, lambda scan: replace(scan, ranges=ranges))
    rig.run(0.2)
    assert rig.outputs.velocity.linear == 0


@pytest.mark.parametrize("speed", [0.21, 0.5])
def test_stops_short_of_a_wall_that_appears_ahead(speed):
    rig = under_way(max_speed=speed)
    rig.robot.obstacles = [Box(rig.robot.pose.x + 0.2 + speed, 1.0, 0.05, 2.0)]
    status = rig.run(40, State.FAILED)
    assert (status.state, rig.robot.contacts) == (State.FAILED, 0)


@pytest.mark.parametrize("lead", [0.3, 0.45, 0.6])
def test_stands_for_someone_who_crosses(lead):
    rig = under_way()
    rig.robot.obstacles = [Disc(rig.robot.pose.x + lead, 2.2, 0.2, vy=-1.2)]
    reasons = record(rig, lambda: rig.outputs.status.reason)
    assert rig.run(30, State.ARRIVED).state is State.ARRIVED
    assert "letting someone pass" in reasons
    assert rig.robot.collisions == 0


def test_is_silent_unless_it_drives():
    rig = make_rig()
    assert rig.tick().velocity is None
    rig.drive_to(Pose(1, 0.3))
    assert rig.outputs.velocity == STOP
    assert rig.run(1).state is State.ARRIVED
    assert rig.outputs.velocity is None


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [("other_driver", "teleop", "teleop"), ("hazards", [Hazard(HazardKind.LIFTED)], "wheels")],
)
def test_a_person_wins_until_they_say_resume(field, value, cause):
    rig = under_way()
    setattr(rig.inputs, field, value)
    assert rig.tick().velocity == STOP
    rig.inputs.orders.append(Goal(goal := Pose(1, 1.5)))
    status = rig.run(5)
    assert (status.state, rig.outputs.velocity) == (State.PAUSED, None)
    assert cause in status.reason
    rig.inputs.orders.append(Command.RESUME)
    rig.run(30, State.ARRIVED)
    assert is_at(rig, goal)


def test_cancel_stops_and_forgets_the_goal():
    rig = under_way()
    rig.inputs.orders += [Command.CANCEL, Command.RESUME]
    assert rig.tick().velocity == STOP
    assert rig.run(2)[::2][:2] == (State.IDLE, None)


def test_never_enters_a_keepout_zone():
    mask = OccupancyMap(np.full((30, 10), 100, np.int8), 0.05, Pose(1.75, 0))
    rig = make_rig(world=MIDDLE, keepout=mask)
    gaps = record(rig, lambda: Box(2, 0.75, 0.5, 1.5).distance(complex(*rig.robot.pose[:2])))
    assert rig.drive_to(AHEAD).state is State.ARRIVED
    assert "keep-out" in rig.drive_to(Pose(2, 0.7)).reason
    assert min(gaps) >= 0.105


def test_never_enters_unknown_space_that_the_scan_shows_as_open():
    occupancy = room_with(4, 2)
    robot = KinematicRobot(None, walls=room_with(4, 2), start=Pose(0.5, 1))
    occupancy.pixels[:, 190:210] = UNKNOWN
    status = Rig(Navigator(Settings(), occupancy), robot).drive_to(AHEAD)
    assert (status.state, robot.pose) == (State.FAILED, Pose(0.5, 1))


@pytest.mark.parametrize("has_bumper", [True, False])
def test_backs_off_from_what_it_cannot_see_and_goes_round(has_bumper):
    rig, box = make_rig(world=MIDDLE), Box(2, 1, 0.2, 0.3)
    rig.robot.obstacles = [box]
    blind_to_obstacles(rig)

    def bumper(inputs):
        if has_bumper and box.distance(complex(*rig.robot.pose[:2])) < 0.115:
            inputs.hazards.append(Hazard(HazardKind.BUMP))

    rig.hooks.append(bumper)
    speeds = record(rig, lambda: rig.robot.velocity.linear)
    assert rig.drive_to(AHEAD, seconds=90).state is State.ARRIVED
    assert min(speeds) < 0
    contacts = rig.robot.contacts
    rig.drive_to(Pose(0.5, 1.8))
    assert rig.robot.contacts == contacts


def test_a_cliff_stops_the_robot_at_once_and_stays_forbidden():
    rig = under_way()
    edge = rig.robot.pose.compose(Pose(0.115))
    rig.inputs.hazards.append(Hazard(HazardKind.CLIFF))
    assert rig.tick().velocity.linear <= 0
    assert rig.run(60, State.ARRIVED).state is State.ARRIVED
    rig.run(700)
    assert rig.drive_to(edge).state is State.FAILED
    assert len(rig.navigator.memory("odom").forbidden)


def test_a_robot_that_cannot_move_fails_in_bounded_time():
    rig = under_way()
    rig.robot.charge = 0.0  # its motors are off
    rig.hooks.append(lambda inputs: setattr(inputs, "battery", None))
    assert rig.run(60, State.FAILED).state is State.FAILED


def test_with_a_map_file_it_waits_for_a_pose_and_halts_when_that_is_lost():
    rig = make_rig(world=MIDDLE, map="given.yaml")
    assert "initial pose" in rig.drive_to(AHEAD, seconds=2).reason
    answer = localize(rig)
    assert rig.run(2).state is State.DRIVING
    answer[0] = None
    assert "localization is lost" in rig.run(1 + 2 * PERIOD).reason
    assert rig.outputs.velocity == STOP


def test_halts_and_learns_nothing_while_scan_and_map_disagree():
    rig = make_rig(world=MIDDLE, map="given.yaml")
    answer = localize(rig)
    rig.drive_to(AHEAD, seconds=3)
    carry_robot(rig, Pose(3.0, 1.4, 0.9))
    assert "does not match the map" in rig.run(1).reason
    learned = rig.navigator.atlas.experience.ledger.count
    assert (rig.run(1.5).state, rig.robot.velocity) == (State.HALTED, STOP)
    rig.run(5)
    assert rig.navigator.atlas.experience.ledger.count == learned
    answer[0] = rig.robot.pose.compose(rig.navigator.perception.pose_tracker.odom.inverse())
    assert rig.run(30, State.ARRIVED).state is State.ARRIVED
    assert is_at(rig, AHEAD)


def test_a_localization_jump_is_not_a_move():
    rig = make_rig(world=MIDDLE, mapped=False)
    answer = localize(rig)
    moves = record(rig, lambda: rig.outputs.move)
    rig.drive_to(AHEAD, seconds=4)
    answer[0] = Pose(0, 0.5)
    assert rig.run(30, State.ARRIVED).state is State.ARRIVED
    targets = rig.navigator.knowledge.floor.grid.targets
    assert all(move.landing == targets[move[:2]] for move in filter(None, moves))


def test_a_localizer_that_starts_late_moves_neither_the_goal_nor_the_dock():
    rig = under_way(mapped=False, bounds=(-5, -5, 8, 8))
    localize(rig, Pose(1, 2, 0.5))
    rig.run(30, State.ARRIVED)
    assert is_at(rig, AHEAD)
    rig.inputs.orders.append(Command.DOCK)
    rig.run(30, State.CHARGING)
    assert rig.robot.on_dock


def test_a_bumper_that_stays_pressed_fails_the_trip_after_a_short_way_back():
    rig = under_way()
    rig.run(5)
    start = rig.robot.pose
    rig.hooks.append(lambda inputs: inputs.hazards.append(Hazard(HazardKind.BUMP)))
    assert "stuck" in rig.run(10, State.FAILED).reason
    assert rig.robot.pose.distance_to(start) < 0.5


@pytest.mark.parametrize("jump", [0.6, 50.0, -100.0])
def test_zero_is_sent_even_if_the_tick_that_stops_comes_late(jump):
    rig = under_way()
    outputs = rig.navigator.step(rig.robot.time + jump, Inputs(orders=[Command.CANCEL]))
    assert outputs.velocity == STOP


@pytest.mark.parametrize("mapped", [True, False])
@pytest.mark.parametrize("reading", [0.0, math.nan])
def test_a_covered_lidar_is_no_scan(mapped, reading):
    rig = under_way(mapped=mapped)
    edit_scans(rig, lambda scan: replace(scan, ranges=np.full(360, reading)))
    assert "shows nothing" in rig.run(0.5, State.HALTED).reason
    assert rig.outputs.velocity == STOP


def test_a_stray_return_over_the_goal_does_not_fail_the_trip():
    rig = under_way()

    def edit(scan):
        goal = rig.robot.pose.compose(scan.mount).inverse().compose(AHEAD)
        if (distance := math.hypot(goal.x, goal.y)) > 0.3:
            scan.ranges[round(math.degrees(math.atan2(goal.y, goal.x)))] = distance
        return scan

    edit_scans(rig, edit)
    assert rig.run(20, State.ARRIVED).state is State.ARRIVED


def test_goes_round_a_leg_that_only_one_beam_hits():
    rig = make_rig(world=MIDDLE)
    rig.robot.obstacles = [Disc(2.0, 1.0, 0.004)]
    assert rig.drive_to(AHEAD, seconds=40).state is State.ARRIVED
    assert rig.robot.contacts == 0


def test_furniture_that_has_gone_is_no_disagreement():
    robot = KinematicRobot(None, walls=room_with(5, 3), start=Pose(0.6, 1.2))
    rig = Rig(Navigator(Settings(), room_with(5, 3, (1.5, 1.4, 3.5, 2.2))), robot)
    assert rig.drive_to(Pose(4.4, 1.2), seconds=30).state is State.ARRIVED


@pytest.mark.parametrize("ticks", range(4))
def test_a_wrong_first_pose_moves_neither_the_robot_nor_the_dock(ticks):
    rig = make_rig(world=MIDDLE, map="given.yaml")
    rig.drive_to(AHEAD, seconds=1 + ticks * PERIOD)
    answer = localize(rig, Pose(2.2, -0.3, 0.9))
    assert (rig.run(2).state, rig.robot.pose) == (State.HALTED, MIDDLE["dock"])
    answer[0] = Pose()
    rig.run(30, State.ARRIVED)
    assert rig.navigator.memory("map").dock.distance_to(MIDDLE["dock"]) < 0.02


def test_an_odometry_reset_forgets_the_cells_and_keeps_the_dock():
    rig = make_rig(world=MIDDLE, mapped=False, bounds=(-5, -5, 5, 5))
    rig.drive_to(AHEAD._replace(yaw=1))
    zero = rig.robot.pose.inverse()

    def reset(inputs):
        inputs.odometry = [Odometry(o.stamp, zero.compose(o.pose)) for o in inputs.odometry]

    rig.hooks.append(reset)
    rig.run(1)
    assert (rig.navigator.atlas.experience.ledger.count, rig.navigator.memory("odom")) == (0, None)
    rig.inputs.orders.append(Command.DOCK)
    rig.run(40, State.CHARGING)
    assert rig.robot.on_dock


def test_a_pose_that_jumps_into_a_wall_halts_the_trip_and_does_not_fail_it():
    rig, error = make_rig("......## ......## ......##", use_scan=False), [Pose()]
    rig.hooks.append(FAULTS["no scan"])
    rig.navigator.perception.recent_scans.clear()
    rig.hooks.append(lambda inputs: setattr(inputs, "localization", error[0]))
    rig.inputs.orders.append(Goal(Pose(2, 1)))
    rig.run(3)
    error[0] = Pose(2.9, 0)
    assert rig.run(20, State.FAILED).state is State.HALTED
    error[0] = Pose()
    assert rig.run(20, State.ARRIVED, State.FAILED).state is State.ARRIVED
