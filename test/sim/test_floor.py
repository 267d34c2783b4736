import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.sim.floor import PUSH_SPEED, SPARE
from dg_nav.sim.obstacles import Disc
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import World, load_world

AHEAD = Velocity(0.2, 0.0)
OPEN = ("." * 9,) * 9
MIDDLE = Pose(2.25, 2.25)


def move_one_tile(robot, short_by=0.02):
    """Drive a tile along +x and stop, as step mode does. Returns the change of tile."""
    start, draws = robot.pose, robot.floor.draws
    robot.command(AHEAD)
    while robot.pose.x - start.x < 0.485 - short_by and robot.floor.draws == draws:
        robot.advance(0.05)
    robot.command(STOP)
    robot.advance(1.5)
    return round((robot.pose.x - start.x) / 0.5), round((robot.pose.y - start.y) / 0.5)


def test_slow_floor_divides_the_speed():
    robot = KinematicRobot(World("rug", ("~~~",)))
    robot.command(Velocity(0.18, 0.0))
    robot.advance(10.0)
    assert robot.pose.x == pytest.approx(0.25 + 0.3, abs=0.002)


@pytest.mark.parametrize("short_by", [0.03, -0.02])
def test_every_move_gets_one_draw_and_lands_as_in_the_paper(short_by):
    robot = KinematicRobot(World("open", OPEN, slip=0.8, battery_run_time=1e6))
    landings = Counter()
    for _ in range(500):
        robot.pose = MIDDLE
        landings[move_one_tile(robot, short_by)] += 1
    assert robot.floor.draws == 500
    assert set(landings) == {(1, 0), (2, 0), (0, 0), (1, 1), (1, -1)}
    assert list(landings.values()) == pytest.approx([100] * 5, abs=3 * math.sqrt(80))


def test_the_tile_where_a_move_starts_decides_its_push():
    rows = (".....", ".*...")
    robot = KinematicRobot(World("ice", rows, slippery_slip=1.0), seed=1)
    onto, off = set(), set()
    for _ in range(30):
        robot.pose = Pose(0.25, 0.25)
        onto.add(move_one_tile(robot))
        robot.pose = Pose(0.75, 0.25)
        off.add(move_one_tile(robot))
    assert onto == {(1, 0)}
    assert off == {(2, 0), (0, 0), (1, 1), (1, 0)}  # the push into the outer wall is dropped


@pytest.mark.parametrize("yaw", [0.0, 0.3, math.pi / 4])
def test_a_robot_that_never_stops_gets_a_draw_for_each_tile_length(yaw):
    robot = KinematicRobot(World("big", ("." * 60,) * 60), start=Pose(0.25, 0.25, yaw))
    robot.command(AHEAD)
    robot.advance(125.0)
    assert robot.floor.draws == pytest.approx(50, abs=1)


def test_a_push_is_continuous_and_the_wheels_have_no_grip():
    robot = KinematicRobot(World("wind", OPEN, drift=(0.0, -1.0)), start=MIDDLE)
    robot.command(AHEAD)
    track = []
    for _ in range(80):
        robot.advance(0.05)
        track.append(robot.odometry().pose.position)
    steps = np.diff(track, axis=0)
    sliding = steps[:, 1] < 0
    assert np.hypot(*steps.T).max() <= PUSH_SPEED * 0.05 + 1e-9
    assert steps[sliding].sum(axis=0) == pytest.approx([0.0, -0.5])
    assert np.array(track)[1:][sliding, 0] == pytest.approx(2.75, abs=0.011)


def test_a_push_stops_short_of_someone_who_steps_in():
    robot = KinematicRobot(World("wind", OPEN, drift=(0.0, 1.0)), start=MIDDLE)
    robot.command(AHEAD)
    while not robot.floor.push:
        robot.advance(0.05)
    robot.command(STOP)
    robot.obstacles.append(Disc(2.75, 2.85, 0.2))
    robot.advance(2.0)
    assert robot.contacts == 0
    assert robot.pose.y == pytest.approx(2.65 - BURGER.radius - SPARE, abs=0.03)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10_000))
def test_no_push_takes_the_robot_near_a_wall(seed):
    random = np.random.default_rng(seed)
    world = World("clutter", load_world("office").rows, slip=1.0, start=Pose(1.25, 1.25))
    robot = KinematicRobot(world, seed=seed)

    def room():
        return robot.scene.distance(complex(*robot.pose[:2]), BURGER.radius + SPARE)

    for _ in range(20):
        robot.command(Velocity(random.uniform(-0.1, 0.3), random.uniform(-1, 1)))
        for _ in range(40):
            if not robot.floor.push:
                before_the_push = room()
            robot.advance(0.05)
            assert room() >= (before_the_push - 0.002 if robot.floor.push else BURGER.radius)


def test_a_door_shuts_after_its_period_but_never_onto_the_robot():
    robot = KinematicRobot(World("door", ("..D.....",), door_period=2))
    robot.command(AHEAD)
    robot.advance(6.0)
    assert (robot.floor.draws, robot.scene.doors_open) == (2, True)
    robot.advance(2.5)
    assert not robot.scene.doors_open
    assert robot.scan().ranges[180] == pytest.approx(robot.pose.x - 0.032 - 1.5)
    robot.advance(2.5)
    assert robot.scene.doors_open
    assert robot.contacts == 0
