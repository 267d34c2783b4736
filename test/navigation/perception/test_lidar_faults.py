"""Trips with the faults of real lidars, through `Navigator.step`."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from support.rigs import count_episodes, edit_scans, is_at, make_realistic_rig, record, room_with

from dg_nav.navigation.control.motion_controller import YIELDING
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import State
from dg_nav.sim.hardware import LDS_01
from dg_nav.sim.obstacles import Box, Disc

CORRIDOR, START, GOAL = room_with(5, 2), Pose(0.5, 1.0), Pose(4.5, 1.0)
SLOW_LIDAR = {name: getattr(LDS_01, name) for name in ("beam_count", "period", "range_max")}


def kill_laser(rig, reading):
    edit_scans(rig, lambda scan: replace(scan, ranges=np.full(len(scan.ranges), reading)))


@pytest.mark.parametrize(
    ("reading", "mapped", "delay"),
    [(math.inf, True, 0), (math.inf, True, 1.0), (math.inf, False, 1.0), (0.0, False, 1.0)],
)
def test_dead_laser_halts_robot_within_30_cm(reading, mapped, delay):
    room, start = (room_with(5, 5), Pose(2.5, 2.5)) if reading == 0 else (CORRIDOR, START)
    rig = make_realistic_rig(room, start, "turtlebot4", mapped=mapped, localized=mapped)
    goal = start.compose(Pose(2.0))
    rig.drive_to(goal, seconds=delay)
    pose = rig.robot.pose
    kill_laser(rig, reading)
    status = rig.run(5)
    assert status.state is State.HALTED
    assert "lidar" in status.reason
    assert rig.robot.pose.distance_to(pose) < 0.3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ranges": np.r_[2.0, np.full(238, math.inf)]}, "shows nothing"),
        ({"ranges": np.full(239, 0.05)}, "shows nothing"),
        ({"ranges": np.ones(1)}, "stale"),
        ({"range_max": 0.0}, "range_max 0"),
        ({"range_min": -math.inf}, "range_min -inf"),
    ],
)
def test_unusable_scan_halts_the_robot_and_leaves_its_pose_alone(changes, cause):
    rig = make_realistic_rig(CORRIDOR, START)
    rig.drive_to(GOAL, seconds=2)
    edit_scans(rig, lambda scan: replace(scan, **changes))
    status = rig.run(3)
    assert status.state is State.HALTED
    assert cause in status.reason
    assert rig.navigator.perception.pose_tracker.pose.distance_to(rig.robot.pose) < 0.05


@pytest.mark.parametrize("disturbance", ["map updates", "reordered odometry"])
def test_evidence_of_a_dark_leg_survives(disturbance):
    rig, previous = make_realistic_rig(CORRIDOR, START, localized=False), []
    rig.robot.obstacles = [Disc(1.8, 1.0, 0.01, dropout_rate=0.8)]
    ticks = itertools.count()

    def disturb(inputs):
        tick = next(ticks)
        if disturbance == "map updates" and tick % 20 == 19:
            inputs.map = room_with(5, 2, (4.9, 0, 5, 0.01 * (2 + tick % 7)))
        if disturbance == "reordered odometry" and tick % 10 == 9:
            inputs.odometry = inputs.odometry + previous
        previous[:] = inputs.odometry[:1]

    rig.hooks.append(disturb)
    assert rig.drive_to(Pose(3.0, 1.0), seconds=30).state is State.ARRIVED
    assert rig.robot.contacts == 0


@pytest.mark.parametrize("offset", [-0.2, 0.2])
def test_clock_offset_of_the_lidar_is_calibrated(offset):
    rig = make_realistic_rig(CORRIDOR, START._replace(yaw=3.0), "turtlebot4")
    edit_scans(rig, lambda scan: replace(scan, stamp=scan.stamp + offset))
    rig.run(1.5)
    assert rig.drive_to(GOAL, seconds=20).state is State.ARRIVED
    assert rig.navigator.perception.deskewer.timing == pytest.approx((0.07 - offset, -1), abs=0.03)


@pytest.mark.parametrize("mapped", [True, False])
def test_hall_with_nothing_in_lidar_range_is_driven(mapped):
    hall = replace(room_with(1.4, 1.4), resolution=0.1, origin=Pose(-7, -7))
    rig = make_realistic_rig(hall, Pose(), "waffle", mapped=mapped, localized=mapped)
    assert rig.drive_to(Pose(2, 0), seconds=15).state is State.ARRIVED


@pytest.mark.parametrize("robot", ["burger", "waffle", "turtlebot4"])
@pytest.mark.parametrize("seed", range(2))
def test_thin_leg_that_loses_most_beams_is_not_touched(robot, seed):
    rig = make_realistic_rig(CORRIDOR, START, robot, seed=seed, lidar={"invalid_range": math.inf})
    rig.robot.obstacles = [Disc(1.8, 1.0, 0.01, dropout_rate=0.8)]
    assert rig.drive_to(Pose(3.0, 1.0), seconds=40).state is State.ARRIVED
    assert rig.robot.contacts == 0


def test_flickering_legs_beside_the_path_are_not_moving_obstacles():
    lidar = {**SLOW_LIDAR, "invalid_range": math.inf, "dropout_rate": 0.2}
    rig = make_realistic_rig(CORRIDOR, START, lidar=lidar)
    rig.robot.obstacles = [Disc(1 + 0.4 * i, 1 + 0.5 * (-1) ** i, 0.01) for i in range(8)]
    reasons = record(rig, lambda: rig.outputs.status.reason)
    assert rig.drive_to(GOAL, seconds=22).state is State.ARRIVED
    assert YIELDING not in reasons


@pytest.mark.parametrize(
    ("is_clockwise", "is_stamped_at_end"), list(itertools.product([False, True], repeat=2))
)
def test_slow_scan_takes_no_longer_than_a_fast_one(is_clockwise, is_stamped_at_end):
    def measure_duration(period):
        timing = {"is_clockwise": is_clockwise, "is_stamped_at_end": is_stamped_at_end}
        rig = make_realistic_rig(CORRIDOR, START, lidar={**SLOW_LIDAR, **timing, "period": period})
        rig.robot.obstacles = [Box(1.2, 1.6, 0.3, 0.3), Box(1.4, 0.3, 0.3, 0.3)]
        reasons = record(rig, lambda: rig.outputs.status.reason)
        for goal in (Pose(1.5, 1.0, 3.0), Pose(0.6, 0.6, 0.0), Pose(0.6, 1.5, -2.0)):
            assert rig.drive_to(goal, seconds=30).state is State.ARRIVED
        assert YIELDING not in reasons
        return rig.robot.time

    assert measure_duration(0.2) < 1.1 * measure_duration(0.05)


def test_irregular_scans_lower_the_speed_without_halts():
    rig = make_realistic_rig(CORRIDOR, START, lidar=SLOW_LIDAR)
    is_delivered = itertools.cycle([1, 0, 1, 0, 0, 1, 1, 0, 0])  # gaps of 0.4, 0.6, 0.2 and 0.6 s
    edit_scans(rig, lambda scan: scan if next(is_delivered) else None)
    rig.run(2)
    rig.drive_to(Pose(2.5, 1.0), seconds=1.5)
    samples = record(rig, lambda: (rig.outputs.status.state, rig.robot.velocity.linear))
    assert rig.run(20, State.ARRIVED).state is State.ARRIVED
    states, speeds = zip(*samples, strict=True)
    assert count_episodes([state is State.HALTED for state in states]) == 0
    assert 0.1 < min(speeds[:200]) <= max(speeds) < 0.15
    assert rig.navigator.atlas.experience.ledger.count >= 6


def add_posts(rig):
    rng = np.random.default_rng(0)

    def edit(scan):
        for degrees, distance in [(45, 0.16), (135, 0.13), (225, 0.15), (315, 0.16)]:
            scan.ranges[degrees : degrees + 3] = rng.normal(distance, 0.005, 3)
        return scan

    edit_scans(rig, edit)


def test_robot_ignores_its_own_posts_and_avoids_a_real_obstacle():
    rig = make_realistic_rig(CORRIDOR, START, "waffle")
    add_posts(rig)
    rig.robot.obstacles = [Box(2.0, 1.0, 0.2, 0.3)]
    assert rig.drive_to(GOAL, seconds=25).state is State.ARRIVED
    assert is_at(rig, GOAL)
    assert rig.robot.contacts == 0


def test_new_return_inside_the_footprint_stops_a_robot_with_posts():
    rig = make_realistic_rig(CORRIDOR, START, "waffle")
    add_posts(rig)
    rig.drive_to(GOAL, seconds=3)
    edit_scans(rig, lambda scan: replace(scan, ranges=np.r_[[0.24] * 3, scan.ranges[3:]]))
    rig.run(0.3)
    assert rig.outputs.velocity.linear == 0
