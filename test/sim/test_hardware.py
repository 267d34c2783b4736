import math

import numpy as np
import pytest
from support.rigs import room_with

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import Pose, Velocity
from dg_nav.sim.base import apply_firmware_limits
from dg_nav.sim.hardware import get_hardware_model
from dg_nav.sim.localizer import SimulatedLocalizer
from dg_nav.sim.map_changes import rearrange_furniture
from dg_nav.sim.obstacles import Disc
from dg_nav.sim.robot import KinematicRobot

ROOM = room_with(6, 4)


def make_robot(name="burger", body=BURGER):
    return KinematicRobot(
        None, body, walls=ROOM, start=Pose(2, 2), hardware=get_hardware_model(name)
    )


def collect_scans(robot, seconds):
    scans = []
    for _ in range(round(seconds / 0.05)):
        robot.advance(0.05)
        scans.append(robot.poll_scan())
    return [scan for scan in scans if scan is not None]


@pytest.mark.parametrize(
    ("command", "measured"),
    [((0.11999, 0), (0.110, 0)), ((0.22, 0), (0.208, 0)), ((0.22, 0.7), (0.181, 0.30))],
)
def test_burger_base_matches_the_recorded_one(command, measured):
    actual = apply_firmware_limits(Velocity(*command), get_hardware_model("burger").base, BURGER)
    assert actual == pytest.approx(measured, rel=0.05)


def test_burger_lidar_matches_the_recorded_one():
    scans = collect_scans(make_robot(), 20)
    beam_counts = [len(scan.ranges) for scan in scans]
    assert len(scans) / 20 == pytest.approx(9.6, abs=0.1)
    assert 233 <= min(beam_counts) < max(beam_counts) <= 243
    ranges = np.concatenate([scan.ranges for scan in scans])
    assert np.isnan(ranges).mean() == pytest.approx(0.075, abs=0.01)
    assert (scans[0].range_min, scans[0].range_max) == (0, 100)


@pytest.mark.parametrize(("name", "reading"), [("waffle", 0.0), ("turtlebot4", math.inf)])
def test_dark_obstacle_loses_beams_as_the_driver_reports_them(name, reading):
    robot = make_robot(name)
    robot.obstacles = [Disc(2.5, 2.0, 0.2, dropout_rate=0.8)]
    ranges = np.concatenate([scan.ranges[:15] for scan in collect_scans(robot, 5)])
    assert (ranges == reading).mean() == pytest.approx(0.8, abs=0.06)


def test_turning_skews_a_scan_by_the_rotation_during_its_revolution():
    robot = make_robot("waffle", BURGER._replace(lidar=Pose()))
    robot.obstacles = [Disc(2 + math.cos(a), 2 + math.sin(a), 0.03) for a in (0.0, math.pi)]
    robot.command(Velocity(0.0, 1.5))
    robot.advance(1.0)
    separations = [
        np.ptp(np.flatnonzero((scan.ranges > 0.5) & (scan.ranges < 1.2)))
        for scan in collect_scans(robot, 3)
    ]
    # The head turns clockwise, so a left turn of 17 degrees per scan widens 180 degrees by 9.
    # The width of a disc adds 3.
    assert np.median(separations) == pytest.approx(189 + 3, abs=2)


def test_odometry_drifts_by_the_modelled_amounts():
    robot = make_robot()
    robot.command(Velocity(0.2))
    robot.advance(10.25)
    assert abs(robot.odometry().pose.yaw) == pytest.approx(math.radians(2), rel=0.02)
    assert abs(robot.odometry().pose.x - robot.pose.x) == pytest.approx(0.04, abs=0.002)


def test_battery_reading_is_noisy_and_sags_under_load():
    robot = make_robot()
    robot.command(Velocity(0.21))
    robot.advance(2.0)
    errors = np.array([robot.read_battery() for _ in range(1000)]) - robot.charge
    assert (errors.mean(), errors.std()) == pytest.approx((-0.02, 0.01), abs=0.002)


def test_localizer_has_amcls_error_and_corrects_only_in_motion():
    localizer, poses = SimulatedLocalizer(0), [Pose(0.11 * step) for step in range(3000)]
    errors = [
        localizer.estimate_transform(pose, pose).compose(pose).distance_to(pose) for pose in poses
    ]
    assert 0.06 < np.median(errors) < 0.09
    assert max(errors) == pytest.approx(0.2)
    assert localizer.estimate_transform(Pose(5, 5), poses[-1]) == localizer.estimate_transform(
        poses[-1], poses[-1]
    )


def test_rearranging_changes_some_furniture_and_no_wall():
    tables = [(x, y, x + 0.2, y + 0.2) for x in range(1, 6) for y in range(1, 4)]
    mapped = room_with(6, 4, *tables)
    actual = rearrange_furniture(mapped, np.random.default_rng(0))
    is_table = mapped.pixels != ROOM.pixels
    assert 0.4 < actual.pixels[is_table].astype(bool).mean() < 0.95
    assert actual.pixels[ROOM.pixels > 0].all()
