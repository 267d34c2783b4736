"""Trips with the limits and delays of real bases, through `Navigator.step`."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.rigs import count_episodes, is_at, make_realistic_rig, record, room_with

from dg_nav.navigation.control.motion_controller import YIELDING
from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.interface import State
from dg_nav.navigation.profiles import ROBOTS
from dg_nav.sim.obstacles import Box, Disc

ROOM, START = room_with(5, 3), Pose(0.6, 1.5)


@pytest.mark.parametrize("robot", ROBOTS)
def test_no_wheel_is_commanded_above_its_limit(robot):
    rig = make_realistic_rig(room_with(5, 3, (2, 0, 2.1, 1.8)), Pose(0.6, 0.6, 3.0), robot)
    commands = record(rig, lambda: rig.outputs.velocity or STOP)
    assert rig.drive_to(Pose(3.2, 0.6, 1.0), seconds=40).state is State.ARRIVED
    body, (linear, angular) = rig.robot.body, np.abs(commands).T
    assert (linear + angular * body.wheel_separation / 2).max() == pytest.approx(body.max_speed)


@pytest.mark.parametrize("robot", ["burger", "turtlebot4"])
def test_robot_keeps_15_cm_from_a_corner_and_a_box(robot):
    rig = make_realistic_rig(room_with(6, 3, (2, 0, 2.1, 1.6)), Pose(0.6, 0.6), robot)
    rig.robot.obstacles = [Box(3.8, 1.2, 0.4, 0.4, 0.5)]
    distances = record(rig, lambda: rig.robot.scene.distance(complex(*rig.robot.pose[:2])))
    assert rig.drive_to(Pose(5.4, 0.6), seconds=45).state is State.ARRIVED
    assert min(distances) - rig.robot.body.radius >= 0.15


def test_half_a_second_of_command_latency_causes_no_oscillation():
    def measure_trip(latency):
        rig = make_realistic_rig(ROOM, START._replace(yaw=2.0), base={"latency": latency})
        turn_rates = record(rig, lambda: rig.robot.velocity.angular)
        assert rig.drive_to(goal := Pose(2.8, 1.5, -1.5), seconds=40).state is State.ARRIVED
        assert is_at(rig, goal)
        return rig.robot.time, count_episodes(np.array(turn_rates) > 0.3)

    (delayed_time, left_turn_count), (time, _) = measure_trip(0.5), measure_trip(0.15)
    assert delayed_time < time + 2.5
    assert left_turn_count <= 1


def test_locked_base_creates_no_obstacle_and_no_slow_cell():
    rig = make_realistic_rig(ROOM, START)
    rig.drive_to(Pose(3.5, 1.5), seconds=3)
    transitions, forward = record(rig, lambda: rig.outputs.move), rig.robot.command
    rig.robot.command = lambda _velocity: forward(STOP)
    assert "does not move as commanded" in rig.run(5).reason
    rig.robot.command = forward
    assert rig.run(14, State.ARRIVED).state is State.ARRIVED
    assert not len(rig.navigator.knowledge.obstacles.confirmed_points)
    assert rig.navigator.knowledge.floor.clearance_at(*START.compose(Pose(0.7))[:2]) > 0.3
    assert max(each.cost for each in transitions if each) < 2


def test_robot_enclosed_by_obstacles_backs_out_without_doubting_its_pose():
    rig = make_realistic_rig(ROOM, Pose(2.0, 1.5), lidar={"range_min": 0.05})
    rig.run(0.5)
    rig.robot.obstacles = [Box(2.0, 1.5 + side * 0.32, 0.9, 0.4) for side in (-1, 1)]
    rig.robot.obstacles.append(Box(2.4, 1.5, 0.4, 0.4))
    rig.run(1.0)
    reasons = record(rig, lambda: rig.outputs.status.reason)
    rig.drive_to(Pose(4.0, 1.5), seconds=12)
    assert "backing away from an obstacle" in reasons
    assert not any("localizer" in reason for reason in reasons)


def add_pacing_person(rig, x, y_min, y_max):
    rig.robot.obstacles.append(person := Disc(x, y_min, 0.2, vy=0.5))

    def reverse_at_walls(_inputs):
        person.vy = 0.5 if person.y <= y_min else -0.5 if person.y >= y_max else person.vy

    rig.hooks.append(reverse_at_walls)


def test_robot_slows_at_a_doorway_only_after_it_has_seen_a_person():
    def measure_min_speed(has_person):
        rooms = room_with(6, 4, (0, 1.1, 3.5, 1.2), (4.3, 1.1, 6, 1.2))
        rig = make_realistic_rig(rooms, Pose(0.5, 0.6), "turtlebot4")
        rig.robot.obstacles = [Disc(1.5, 0.6, 0.2, vx=-1.0)] * has_person
        rig.run(0.6)
        rig.robot.obstacles = []
        rig.run(2)
        samples = record(rig, lambda: (rig.robot.pose.x, rig.robot.velocity.linear))
        rig.drive_to(Pose(5.5, 0.6), seconds=25)
        return min(speed for x, speed in samples if 3 < x < 4)

    assert measure_min_speed(True) < 0.2 < 0.27 < measure_min_speed(False)


TWO_PASSAGES = room_with(6, 4, (2, 1.2, 4, 2.8))


def test_robot_detours_around_a_person_who_paces_across_a_passage():
    rig = make_realistic_rig(TWO_PASSAGES, Pose(0.8, 0.6))
    add_pacing_person(rig, 3.0, 0.25, 0.95)
    heights = record(rig, lambda: rig.robot.pose.y)
    assert rig.drive_to(Pose(5.2, 0.6), seconds=75).state is State.ARRIVED
    assert max(heights) > 2.8
    assert rig.robot.contacts == 0


@pytest.mark.parametrize("seed", range(2))
def test_robot_remembers_dark_legs_that_block_a_passage_while_it_detours(seed):
    rig = make_realistic_rig(TWO_PASSAGES, Pose(2.2, 0.6), seed=seed)
    rig.robot.obstacles = [Disc(3.6, y, 0.01, dropout_rate=0.8) for y in (0.24, 0.48, 0.72, 0.96)]
    assert rig.drive_to(Pose(4.6, 0.6), seconds=75).state is State.ARRIVED
    assert rig.robot.contacts == 0


def test_yielding_robot_leaves_for_a_goal_behind_it():
    rig = make_realistic_rig(TWO_PASSAGES, Pose(1.5, 0.6))
    add_pacing_person(rig, 3.0, 0.25, 0.95)
    reasons = record(rig, lambda: rig.outputs.status.reason)
    rig.drive_to(Pose(5.2, 0.6), seconds=7)
    assert YIELDING in reasons
    assert rig.drive_to(Pose(0.8, 0.6, math.pi), seconds=12).state is State.ARRIVED


def make_corridor_rig(length, sag):
    """Return a rig at (1, 1), which is also its dock, in a corridor of 10 cm pixels."""
    corridor = replace(room_with(length / 10 + 0.2, 0.2), resolution=0.1)
    return make_realistic_rig(corridor, Pose(1, 1), battery={"sag": sag}, lidar={"period": 0.2})


@pytest.mark.parametrize(("distance", "charge", "sag"), [(30, 0.6, 0.02), (60, 1.0, 0.04)])
def test_distant_goal_within_the_charge_is_reached_without_docking(distance, charge, sag):
    rig = make_corridor_rig(distance, sag)
    rig.robot.charge, rig.robot.run_time = charge, 2.5 * 3600
    states = record(rig, lambda: rig.outputs.status.state)
    assert rig.drive_to(Pose(1 + distance, 1), 5.5 * distance).state is State.ARRIVED
    assert State.DOCKING not in states


def test_goal_beyond_a_small_battery_never_depletes_it():
    rig = make_corridor_rig(60, sag=0.04)
    rig.robot.run_time = 300
    assert "too far" in rig.drive_to(Pose(61, 1), 200).reason
    assert rig.run(300, State.CHARGING).state is State.CHARGING
    assert not rig.robot.ran_flat


@pytest.mark.parametrize(("xy_tolerance", "yaw_tolerance"), [(0.05, 0.05), (0.8, 1.0)])
def test_goal_tolerances_set_where_the_trip_ends(xy_tolerance, yaw_tolerance):
    settings = {"xy_goal_tolerance": xy_tolerance, "yaw_goal_tolerance": yaw_tolerance}
    rig = make_realistic_rig(ROOM, START, settings=settings)
    assert rig.drive_to(goal := Pose(2.0, 1.5, 0.9), seconds=15).state is State.ARRIVED
    assert rig.robot.pose.distance_to(goal) == pytest.approx(xy_tolerance / 4, abs=0.04)
    assert abs(rig.robot.pose.yaw - goal.yaw) < yaw_tolerance + 0.02
    assert (abs(rig.robot.pose.yaw) < 0.2) == (yaw_tolerance > goal.yaw)
