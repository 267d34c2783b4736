"""Trips with wrong poses and outdated maps, through `Navigator.step`."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.rigs import carry_robot, is_at, make_realistic_rig, record, room_with

from dg_nav.navigation.control.motion_controller import YIELDING
from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.interface import Click, State
from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.types import Odometry
from dg_nav.sim.obstacles import Box, Disc
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot

HALL = room_with(10, 4, (3, 0, 3.1, 2.4), (6.2, 1.5, 6.3, 4), (8, 0, 10, 0.8))


def offset_localizer(rig, error):
    """Make the localizer wrong by `error[0]`, a pose in the base frame, and return that list."""
    error, robot = [error], rig.robot

    def hook(inputs):
        inputs.localization = robot.pose.compose(error[0]).compose(robot.odom_pose.inverse())

    rig.hooks.append(hook)
    return error


def assert_arrives_without_halting(rig, goal, seconds):
    rig.run(0.5)
    states = record(rig, lambda: rig.outputs.status.state)
    status = rig.drive_to(goal, seconds)
    assert status.state is State.ARRIVED, status.reason
    assert State.HALTED not in states
    assert is_at(rig, goal)
    assert rig.robot.contacts == 0


def test_small_pose_error_in_a_real_house_causes_no_halt(test_data):
    house = load_map(test_data / "maps/aws_small_house/map.yaml")
    rig = make_realistic_rig(house, Pose(4.1, 0.5), "waffle")
    offset_localizer(rig, Pose(0.03, 0.04, 0.08))
    assert_arrives_without_halting(rig, Pose(2.0, 0.5, 3.0), 30)


@pytest.mark.parametrize("error", [Pose(0.7, 0.0, 0.05), Pose(-0.4, 0.6, -0.2)])
def test_pose_that_is_70_cm_off_is_corrected_by_scan_matching(error):
    rig = make_realistic_rig(HALL, Pose(1.5, 2.0))
    offset_localizer(rig, error)
    assert_arrives_without_halting(rig, Pose(4.5, 2.0), 40)


def test_localizer_that_jumps_away_from_a_verified_pose_is_not_followed():
    rig = make_realistic_rig(HALL, Pose(1.5, 2.0))
    error = offset_localizer(rig, Pose())
    rig.run(1)
    error[0] = Pose(2.5, -0.5, 0.9)
    assert_arrives_without_halting(rig, Pose(4.5, 2.0), 40)


@pytest.mark.parametrize("shifts", [(0.35, 0.35), (-0.35, 0.35)])
def test_aisle_whose_shelves_have_moved_is_driven(shifts):
    def build_room(lower, upper):
        shelves = (2, 1.0 + lower, 6, 1.4 + lower), (2, 2.6 + upper, 6, 3.0 + upper)
        return room_with(8, 4, *shelves)

    rig = make_realistic_rig(build_room(0, 0), Pose(0.8, 2.0), actual=build_room(*shifts))
    assert_arrives_without_halting(rig, Pose(7.2, 2.0), 50)


def test_goal_deep_in_a_shifted_aisle_is_reached_at_the_localizers_pose():
    def build_room(shift):
        return room_with(12, 4, (2, 1 + shift, 11, 1.4 + shift), (2, 2.6 + shift, 11, 3 + shift))

    rig = make_realistic_rig(build_room(0), Pose(0.8, 2.2), actual=build_room(0.35))
    offset_localizer(rig, Pose())
    assert_arrives_without_halting(rig, Pose(8.5, 2.2), 50)


@pytest.mark.parametrize(("robot", "step_count"), [("turtlebot4", 1), ("burger", 140)])
def test_robot_carried_along_a_plain_room_stops(robot, step_count):
    rig = make_realistic_rig(room_with(14, 3), Pose(1.0, 1.5), robot, localized=False)
    rig.drive_to(Pose(5.0, 1.5), seconds=3)
    for _ in range(step_count):
        rig.robot.pose = rig.robot.pose._replace(x=rig.robot.pose.x + 7 / step_count)
        rig.tick()
    rig.run(2)
    pose = rig.robot.pose
    assert "does not match the map" in rig.run(15).reason
    assert rig.robot.pose.distance_to(pose) < 0.01


def test_robot_whose_round_failed_while_lost_still_goes_to_charge():
    rig, transform = make_carried_rig()
    rig.inputs.orders.append(Click(Pose(2.0, 3.0)))
    assert rig.run(70, State.FAILED).state is State.FAILED
    transform[0] = rig.robot.pose.compose(rig.navigator.perception.pose_tracker.odom.inverse())
    rig.robot.charge = 0.25
    assert rig.run(10, State.DOCKING).state is State.DOCKING


def test_robot_leaves_a_ring_of_people_through_its_gap():
    rig = make_realistic_rig(HALL, start := Pose(1.5, 2.0))
    rig.run(1)
    rig.robot.obstacles = [
        Disc(start.x + 0.8 * math.cos(angle), start.y + 0.8 * math.sin(angle), 0.2)
        for angle in np.linspace(-2.45, 2.45, 12)
    ]
    assert rig.drive_to(Pose(4.5, 3.0), seconds=60).state is State.ARRIVED
    assert rig.robot.contacts == 0


def test_person_who_brushes_past_a_robot_among_boxes_is_no_mismatch():
    rig = make_realistic_rig(HALL, Pose(1.5, 2.0))
    rig.robot.obstacles = [Box(1.5, 1.6, 0.9, 0.4), Box(1.1, 2.0, 0.4, 0.4)]
    rig.run(3)
    reasons = record(rig, lambda: rig.outputs.status.reason)
    for _ in range(3):
        boxes = rig.robot.obstacles[:2]
        rig.robot.obstacles = [*boxes, Disc(1.75, 2.2, 0.2), Disc(1.45, 2.35, 0.2)]
        rig.run(2.1)
        rig.robot.obstacles = boxes
        rig.run(2.1)
    assert set(reasons) == {""}


def test_moving_obstacles_are_tracked_during_a_mismatch():
    rig, _ = make_carried_rig()
    rig.run(2)
    rig.robot.obstacles = [Disc(9.0, 1.5, 0.2, vy=0.8)]
    assert "does not match the map" in rig.run(0.9).reason
    assert any(track.is_confirmed for track in rig.navigator.perception.obstacle_tracker.tracks)


def make_carried_rig():
    """Return a rig whose robot has just been carried 7 m in mid-trip, and its transform."""
    robot, transform = KinematicRobot(None, walls=HALL, start=Pose(0.6, 2.0)), [Pose()]
    rig = Rig(Navigator(Settings(), HALL), robot)
    rig.hooks.append(lambda inputs: setattr(inputs, "localization", transform[0]))
    rig.drive_to(Pose(4.5, 2.0), seconds=3)
    carry_robot(rig, Pose(8.1, 2.5, robot.pose.yaw))
    return rig, transform


def test_carried_robot_stops_within_two_seconds_then_turns_and_fails_with_the_reason():
    rig, _ = make_carried_rig()
    assert (rig.run(2).state, rig.robot.velocity) == (State.HALTED, STOP)
    pose = rig.robot.pose
    assert "turning in place" in rig.run(5).reason
    status = rig.run(60, State.FAILED)
    assert status.state is State.FAILED
    assert "does not match the map" in status.reason
    assert rig.run(2).state is State.FAILED
    assert (rig.robot.pose.distance_to(pose), rig.robot.velocity) == (0, STOP)


def test_carried_robot_goes_on_once_turning_has_made_the_localizer_converge():
    rig, transform = make_carried_rig()
    turn_rates = record(rig, lambda: abs(rig.robot.velocity.angular))
    while sum(turn_rates) * 0.05 < math.tau:
        assert rig.run(1).state is not State.FAILED
    odom = rig.navigator.perception.pose_tracker.odom
    transform[0] = rig.robot.pose.compose(odom.inverse())
    assert rig.run(60, State.ARRIVED, State.FAILED).state is State.ARRIVED
    assert is_at(rig, Pose(4.5, 2.0))


@pytest.mark.parametrize("sign", [-1, 1])
def test_heading_error_does_not_close_a_distant_door(sign):
    room = room_with(5, 3, (3, 0, 3.1, 1.25), (3, 1.75, 3.1, 3))
    rig = make_realistic_rig(room, Pose(0.5, 1.5))
    offset_localizer(rig, Pose(yaw=sign * math.radians(5)))
    assert_arrives_without_halting(rig, Pose(4.2, 1.5), 25)


@pytest.mark.parametrize("sign", [-1, 1])
def test_position_error_does_not_block_a_goal_beside_a_wall(sign):
    rig = make_realistic_rig(room_with(4, 3), Pose(1.0, 1.5))
    offset_localizer(rig, Pose(sign * 0.1, sign * 0.05))
    assert_arrives_without_halting(rig, Pose(3.8, 1.5), 20)


def test_drifting_odometry_causes_no_false_stop(test_data):
    world = load_map(test_data / "maps/turtlebot3_world/map.yaml")
    base = {"heading_drift": math.radians(2), "turn_error": 0.04}
    rig = make_realistic_rig(world, Pose(-2.0, -0.5), base=base)
    reasons = record(rig, lambda: rig.outputs.status.reason)
    for goal in (Pose(1.7, 0.55, 3.0), Pose(-0.55, -1.7, 1.0), Pose(-0.55, 1.7, 0.0)):
        assert_arrives_without_halting(rig, goal, 40)
    assert YIELDING not in reasons


@pytest.mark.parametrize("mapped", [True, False])
def test_invalid_odometry_halts_the_robot_until_it_is_valid_again(mapped):
    rig = make_realistic_rig(room_with(4, 2), Pose(0.5, 1.0), mapped=mapped, localized=mapped)
    rig.drive_to(Pose(3.0, 1.0), seconds=4)
    for x in (1e30, math.nan):
        rig.hooks.append(
            lambda inputs, x=x: setattr(inputs, "odometry", [Odometry(rig.robot.time, Pose(x))])
        )
        assert rig.run(1).state is State.HALTED
        rig.hooks.clear()
    assert rig.robot.velocity == STOP
    assert rig.run(20, State.ARRIVED).state is State.ARRIVED
    assert rig.robot.pose.distance_to(Pose(3.0, 1.0)) < 0.15


@pytest.mark.parametrize("offset", np.linspace(0, 0.25, 6, endpoint=False) + 0.003)
def test_burger_passes_a_corner_of_a_35_cm_corridor_at_any_grid_offset(offset):
    corridor = room_with(1.5, 1.5, (0, 0.36, 1.14, 1.5), origin=Pose(offset, 0.7 * offset))
    start, goal = (corridor.origin.compose(p) for p in (Pose(0.3, 0.185), Pose(1.315, 1.2, 1.57)))
    assert_arrives_without_halting(make_realistic_rig(corridor, start), goal, 30)


def test_graded_free_space_is_driven():
    room = room_with(3, 2)
    graded = np.random.default_rng(0).integers(20, 50, room.pixels.shape, dtype=np.int8)
    cartographer_map = replace(room, pixels=np.where(room.pixels, room.pixels, graded))
    rig = make_realistic_rig(cartographer_map, Pose(0.5, 1.0), actual=room)
    assert_arrives_without_halting(rig, Pose(2.5, 1.0), 15)
