import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.navigation.mapping.occupancy import OCCUPIED, UNKNOWN, OccupancyMap
from dg_nav.sim.obstacles import Box, Disc
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import World, load_world

HALL = World("hall", ("." * 10,) * 3, dock=Pose(0.25, 0.75), battery_run_time=100)
AHEAD = Velocity(0.2, 0.0)


def driven(robot, velocity, seconds):
    robot.command(velocity)
    robot.advance(seconds)
    return robot


def test_a_command_is_held_and_limited():
    robot = driven(KinematicRobot(HALL), Velocity(5.0, 0.0), 0.1)
    assert robot.velocity.linear == pytest.approx(0.1)
    robot.advance(9.9)
    assert robot.time == pytest.approx(10.0)
    assert robot.pose == pytest.approx((0.25 + 2.1 - 0.02, 0.75, 0.0), abs=0.005)


def test_a_steady_turn_closes_its_circle():
    robot = driven(KinematicRobot(HALL, start=Pose(2.0, 0.4)), Velocity(0.2, 1.0), 1.0)
    before = robot.pose
    robot.advance(math.tau)
    assert robot.pose == pytest.approx(before, abs=1e-3)


def test_a_command_waits_out_the_latency():
    robot = driven(KinematicRobot(HALL, latency=0.12), AHEAD, 0.12)
    assert robot.pose == HALL.start
    robot.advance(0.03)
    assert robot.velocity.linear == pytest.approx(0.03)


def test_a_command_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        KinematicRobot(HALL).command(Velocity(math.nan, 0.0))


def test_the_scan_follows_rep_117():
    robot = KinematicRobot(HALL, start=Pose(0.14, 0.5))
    ranges = robot.scan().ranges
    assert ranges[[0, 90, 180, 270]] == pytest.approx([np.inf, 1.0, -np.inf, 0.5])
    assert ranges[45] == pytest.approx(math.sqrt(2))


def test_the_scan_shows_obstacles():
    robot = KinematicRobot(HALL, start=Pose(2.032, 0.75))
    robot.obstacles += [Disc(3.0, 0.75, 0.2), Box(1.0, 0.75, 0.2, 0.2, yaw=math.pi / 4)]
    assert robot.scan().ranges[[0, 180]] == pytest.approx([0.8, 1 - 0.1 * math.sqrt(2)])
    robot.obstacles = [Disc(2.0, 0.75, 0.2)]
    assert (robot.scan().ranges == -np.inf).all()


def test_each_drive_into_a_wall_is_one_collision():
    robot = driven(KinematicRobot(HALL), Velocity(-0.2, 0.0), 5.0)
    assert robot.pose.x == pytest.approx(BURGER.radius, abs=0.003)
    assert (robot.contacts, robot.collisions) == (1, 1)
    driven(driven(robot, AHEAD, 1.0), Velocity(-0.2, 0.0), 5.0)
    assert (robot.contacts, robot.collisions) == (2, 2)


@pytest.mark.parametrize(("speed", "collisions"), [(0.0, 0), (0.1, 1)])
def test_meeting_a_person_is_a_collision_only_if_the_robot_drives_at_them(speed, collisions):
    robot = KinematicRobot(HALL, start=Pose(2.0, 0.75))
    robot.obstacles.append(Disc(3.0, 0.75, 0.2, vx=-0.5))
    driven(robot, Velocity(speed, 0.0), 4.0)
    assert (robot.contacts, robot.collisions) == (1, collisions)


def test_the_battery_charges_only_on_the_dock():
    robot = KinematicRobot(HALL)
    robot.charge = 0.5
    robot.advance(12.0)
    assert robot.charge == pytest.approx(0.6)
    robot.pose = Pose(0.45, 0.75)
    robot.advance(10.0)
    assert robot.charge == pytest.approx(0.5)
    assert not robot.ran_flat


def test_a_flat_battery_stops_the_wheels():
    robot = KinematicRobot(HALL, start=Pose(1.0, 0.75))
    robot.charge = 0.02
    driven(robot, AHEAD, 10.0)
    assert robot.ran_flat
    assert robot.velocity == STOP
    assert robot.pose.x == pytest.approx(1.4, abs=0.02)


def test_noise_has_the_size_asked_for_and_leaves_the_truth_alone():
    paper = load_world("paper")
    quiet = KinematicRobot(paper, start=Pose(2.25, 2.25))
    noisy = KinematicRobot(paper, start=quiet.pose, range_noise=0.01, pose_noise=0.02)
    seen = np.isfinite(quiet.scan().ranges) & (quiet.scan().ranges < 3.4)
    assert np.std(noisy.scan().ranges[seen] - quiet.scan().ranges[seen]) == pytest.approx(0.01, 0.2)
    assert np.std([noisy.odometry().pose.x for _ in range(400)]) == pytest.approx(0.02, 0.2)
    assert driven(noisy, AHEAD, 20.0).pose == driven(quiet, AHEAD, 20.0).pose


def test_a_turned_map_replaces_the_floor_and_its_unknown_space_is_solid():
    pixels = np.zeros((21, 40), np.int8)
    pixels[:, 30:] = UNKNOWN
    walls = OccupancyMap(pixels, 0.1, Pose(5.0, 1.0, math.pi / 2))
    robot = KinematicRobot(load_world("paper"), walls=walls, start=Pose(4.0, 2.0, math.pi / 2))
    assert robot.scan().ranges[[0, 90, 270]] == pytest.approx([2.032, 1.1, 1.0])
    driven(robot, AHEAD, 20.0)
    assert robot.pose[:2] == pytest.approx((4.0, 4.0 - BURGER.radius), abs=0.003)
    assert KinematicRobot(None, walls=walls).pose.x == pytest.approx(3.95)


@pytest.mark.parametrize("start", [Pose(0.05, 0.75), Pose(-3.0, 0.75), Pose(math.nan, 0.0)])
def test_a_start_where_the_robot_does_not_fit_is_refused(start):
    with pytest.raises(ValueError, match="does not fit"):
        KinematicRobot(HALL, start=start)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10_000))
def test_no_beam_passes_through_a_wall_or_ends_short_of_one(seed):
    random = np.random.default_rng(seed)
    pixels = np.where(random.random((14, 14)) < 0.08, OCCUPIED, 0).astype(np.int8)
    walls = OccupancyMap(pixels, 0.3, Pose(*random.uniform(-3, 3, 3)))
    robot = KinematicRobot(None, walls=walls)
    robot.pose = robot.pose._replace(yaw=random.uniform(-3, 3))
    lidar = walls.origin.inverse().compose(robot.pose.compose(BURGER.lidar))
    solid = np.pad(pixels > 0, 20, constant_values=True)
    angles = np.radians(np.arange(360))
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=-1)

    def solid_at(ranges):
        points = lidar.transform(ranges[..., None] * rays)
        column, row = np.moveaxis(np.floor(points / 0.3).astype(int) + 20, -1, 0)
        return solid[row, column]

    ranges = robot.scan().ranges
    ends = np.minimum(ranges, 3.5)
    assert solid_at(ends + 1e-6)[np.isfinite(ranges)].all()
    assert not solid_at(np.linspace(0, 1 - 1e-6, 100)[:, None] * ends).any()
