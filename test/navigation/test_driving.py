"""Whole trips, through `Navigator.step`."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rigs import ROOM, is_at, make_rig, record, room_with

from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.interface import Command, Goal, Inputs, State
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import PERIOD, Settings
from dg_nav.sim.obstacles import Box, Disc
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot

FAR = Pose(3.6, 1.4, 2.0)
TWO_WAYS = "....... .#####. ......."
SEALED = ".....#.. .....#.. .....### ........"


@pytest.mark.parametrize("mapped", [True, False])
@pytest.mark.parametrize("motion", ["smooth", "step"])
def test_ends_at_the_pose_asked_for_round_a_wall(motion, mapped):
    rig = make_rig("........ ...#.... ...#.... ...#....", motion=motion, mapped=mapped)
    assert rig.drive_to(FAR).state is State.ARRIVED
    rig.run(2)
    assert is_at(rig, FAR)
    assert rig.robot.contacts == 0


@pytest.mark.parametrize("learner", ["q", "dg", "dg-all-goals"])
@pytest.mark.parametrize(("motion", "radius"), [("smooth", 0.22), ("step", 0.105)])
def test_the_papers_learners_get_there_from_a_table_of_ties(learner, motion, radius):
    rig = make_rig(
        "... ... ...", learner=learner, motion=motion, cell_size=0.5, robot_radius=radius
    )
    assert rig.drive_to(Pose(1.2, 1.2)).state is State.ARRIVED


@pytest.mark.parametrize("motion", ["smooth", "step"])
def test_arrives_on_the_papers_slippery_floor(motion):
    rig = make_rig("..... " * 5, world={"slip": 0.8}, motion=motion, cell_size=0.5)
    for goal in (Pose(1.75, 1.25, 1), Pose(0.6, 2.1, -2), Pose(1.25, 0.75)):
        assert rig.drive_to(goal).state is State.ARRIVED
        rig.run(2)
        assert is_at(rig, goal)
    assert rig.robot.collisions == 0


def test_cuts_across_open_floor_within_the_limits():
    rig, body = make_rig(), Settings().body
    commands = record(rig, lambda: rig.outputs.velocity or STOP)
    began, straight = rig.robot.time, rig.robot.pose.distance_to(FAR)
    rig.drive_to(FAR)
    assert rig.robot.time - began < 1.2 * straight / body.max_speed
    assert (np.abs(commands).max(axis=0) <= (body.max_speed, body.max_turn_rate)).all()
    change = np.abs(np.diff(commands, axis=0)).max(axis=0) / PERIOD - 1e-6
    assert (change <= (body.max_acceleration, body.max_turn_acceleration)).all()


@pytest.mark.parametrize("motion", ["smooth", "step"])
def test_a_new_goal_takes_effect_in_one_tick(motion):
    rig = make_rig(motion=motion)
    rig.drive_to(FAR, seconds=6)
    rig.inputs.orders.append(Goal(back := Pose(0.3, 1.7)))
    assert rig.tick().status.goal == back
    assert math.dist(rig.navigator.controller.follower.plan[-1], back[:2]) < 0.01


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (Goal(Pose(40, 1)), "outside the grid"),
        (Goal(Pose(-1e300, 1)), "outside the grid"),
        (Goal(Pose(math.nan, 1)), "not finite"),
        (Goal(Pose(1, 1, math.inf)), "not finite"),
        (Goal(Pose(1, 1), "no such frame"), "no such frame"),
        (Goal(Pose(2.75, 1.75)), "in a wall"),
        (Goal(Pose(1.0, 0.02)), "too close to a wall"),
        (Goal(Pose(3.5, 1.5)), "unreachable"),
    ],
)
def test_a_bad_goal_stops_the_robot_and_fails_with_the_reason(goal, reason):
    rig = make_rig(SEALED)
    rig.drive_to(Pose(3.7, 0.25), seconds=3)
    rig.inputs.orders.append(goal)
    outputs = rig.tick()
    assert (outputs.status.state, outputs.velocity) == (State.FAILED, STOP)
    assert reason in rig.run(3).reason
    assert (rig.outputs.velocity, rig.robot.velocity) == (None, STOP)


def test_without_a_map_a_sealed_room_fails_in_bounded_time():
    rig = make_rig(SEALED, mapped=False)
    status = rig.drive_to(Pose(3.5, 1.5), seconds=120)
    assert (status.state, rig.robot.contacts) == (State.FAILED, 0)
    assert "unreachable" in status.reason


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    origin=st.builds(Pose, st.floats(0, 0.5), st.floats(0, 0.5), st.floats(0, math.pi)),
    radius=st.sampled_from([0.105, 0.175, 0.22]),
    cell_size=st.sampled_from([0.25, 0.5]),
    mapped=st.booleans(),
)
def test_passes_a_door_20_cm_wider_than_itself_wherever_the_grid_falls(
    origin, radius, cell_size, mapped
):
    walls = room_with(2.5, 2, (1.2, 0, 1.25, 0.7), (1.2, 0.9 + 2 * radius, 1.25, 2), origin=origin)
    chosen = Settings(robot_radius=radius, cell_size=cell_size, bounds=(-4, -3, 4, 4))
    start, goal = origin.compose(Pose(0.5, 1.6)), origin.compose(Pose(2, 0.4))
    robot = KinematicRobot(
        None, chosen.body, walls=walls, start=start, range_noise=0.01, latency=0.1
    )
    rig = Rig(Navigator(chosen, walls if mapped else None), robot)
    assert rig.drive_to(goal, seconds=40).state is State.ARRIVED
    assert robot.contacts == 0


def test_detours_round_a_shut_door_and_uses_it_again_later():
    rig, there, back = make_rig(TWO_WAYS), Pose(3.25, 0.25), Pose(0.25, 0.25)
    heights = record(rig, lambda: rig.robot.pose.y)
    rig.robot.obstacles = [Box(1.75, 0.25, 0.1, 0.5)]
    assert rig.drive_to(there, seconds=40).state is State.ARRIVED
    rig.robot.obstacles = []
    rig.run(1)
    heights.clear()
    assert rig.drive_to(back).state is State.ARRIVED
    assert max(heights) < 0.5


def test_a_door_that_opened_out_of_sight_is_tried_before_failing():
    rig = make_rig("........ #####.## ........")
    rig.robot.obstacles = [Box(2.75, 0.75, 0.5, 0.1)]
    assert rig.drive_to(Pose(0.25, 1.25)).state is State.FAILED
    rig.drive_to(Pose(0.25, 0.25))
    rig.robot.obstacles = []
    assert rig.drive_to(Pose(0.25, 1.25)).state is State.ARRIVED


def test_learns_to_take_the_longer_quicker_way():
    rig, ends = make_rig("....... .#####. .~~~~~."), [Pose(3.25, 0.25), Pose(0.25, 0.25)]
    seconds = []
    for goal in ends * 3:
        began = rig.robot.time
        rig.drive_to(goal)
        seconds.append(rig.robot.time - began)
    assert max(seconds[-2:]) < 0.4 * 2.5 * 6 / 0.21
    assert seconds[-1] < 0.7 * seconds[0]


def test_waiting_and_pausing_teach_nothing_false():
    rig = make_rig(ROOM)
    moves = record(rig, lambda: rig.outputs.move)
    rig.drive_to(Pose(3.7, 0.25), seconds=3)
    rig.inputs.orders.append(Command.PAUSE)
    rig.run(20)
    rig.inputs.orders.append(Command.RESUME)
    rig.run(3)
    rig.robot.obstacles = [Disc(rig.robot.pose.x + 0.6, 1.5, 0.2, vy=-0.5)]
    assert rig.run(60, State.ARRIVED).state is State.ARRIVED
    grid = rig.navigator.knowledge.floor.grid
    moves = list(filter(None, moves))
    assert len(moves) >= 9
    for move in moves:
        assert move.landing == grid.targets[move.cell, move.action]
        assert move.cost == pytest.approx(grid.lengths[move.action], rel=0.25)


def test_a_map_that_grows_keeps_experience():
    rig = make_rig("..~~.... ..~~....", mapped=False)
    rig.drive_to(Pose(2.5, 0.25))
    for width in (3, 4):
        rig.inputs.map = room_with(width, 1)
        rig.run(1)
        floor, learner = rig.navigator.knowledge.floor, rig.navigator.knowledge.learner
        assert floor.occupancy.pixels.shape == (100, 100 * width)
        assert learner.expected_cost(floor.cell_at(0.3, 0.3), floor.cell_at(2.3, 0.3)) > 1.2 * 8
    assert rig.drive_to(Pose(3.7, 0.5)).state is State.ARRIVED


def test_a_map_that_cannot_be_used_halts_the_robot():
    rig = make_rig(mapped=False)
    rig.inputs.map = room_with(2, 2, (0, 0, 2, 2))
    status = rig.drive_to(FAR, seconds=2)
    assert (status.state, rig.robot.velocity) == (State.HALTED, STOP)
    assert "no free space" in status.reason


def test_another_places_map_inherits_nothing():
    rig = make_rig()
    rig.drive_to(FAR, seconds=8)
    rig.inputs.map = room_with(6, 5, origin=Pose(-1, -1))
    assert "another place" in rig.run(1).reason
    memory = rig.navigator.memory("odom")
    assert (memory.experience.packed, memory.dock) == ((), None)


def test_maps_that_come_faster_than_rebuilds_are_still_used():
    navigator = make_rig(mapped=False).navigator
    rebuild = navigator.step(1.0, Inputs(map=room_with(3, 2))).rebuild
    navigator.step(1.05, Inputs(map=room_with(3.2, 2)))
    assert navigator.step(1.1, Inputs(rebuilt=rebuild())).rebuild is not None
    assert navigator.atlas.fault is None


def test_the_time_promised_allows_for_turns_and_for_learned_slow_floor():
    rig = make_rig("...~.. ...~..", mode="explore")
    rig.run(300, State.CHARGING)
    errors = []
    for goal in [Pose(2.7, 0.37, 3), Pose(0.3, 0.37, 0), Pose(2.7, 0.37, -2), Pose(2.3, 0.6, 1)]:
        rig.inputs.orders.append(Goal(goal))
        began, promised = rig.robot.time, rig.run(0.05).time_left
        assert rig.run(60, State.ARRIVED).time_left is None
        errors.append(abs(promised / (rig.robot.time - began) - 1))
    assert max(errors) < 0.1
