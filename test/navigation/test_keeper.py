"""Restarts, with the navigator's memory kept in a real file."""

from dataclasses import replace

import numpy as np
import pytest
from support.rigs import make_rig

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.storage.keeper import Keeper
from dg_nav.navigation.storage.memory import load_memory
from dg_nav.navigation.types import Odometry

RUG = "....... .#####. .~~~~~."
THERE, BACK = Pose(3.25, 0.25), Pose(0.25, 0.25)


def start(file, floor=RUG, odometry_turned=0.0, **options):
    rig, turn = make_rig(floor, memory_file=str(file), **options), Pose(yaw=odometry_turned)
    if odometry_turned:
        rig.navigator = type(rig.navigator)(replace(rig.navigator.settings, bounds=(-5, -5, 5, 5)))
        rig.hooks.append(
            lambda inputs: setattr(
                inputs,
                "odometry",
                [Odometry(o.stamp, turn.compose(o.pose)) for o in inputs.odometry],
            )
        )
    rig.run(2.5)
    keeper = Keeper(rig.navigator.settings, "/", print)
    if recalled := keeper.keep(rig.navigator.memory("odom")):
        rig.navigator.recall(*recalled)
    return rig, keeper


def seconds_to(rig, goal):
    began = rig.robot.time
    rig.drive_to(goal)
    return rig.robot.time - began


def train(file, trips, **options):
    rig, keeper = start(file, **options)
    seconds = [seconds_to(rig, goal) for goal in [THERE, BACK] * (trips // 2)]
    keeper.keep(rig.navigator.memory("odom"))
    keeper.close()
    return seconds


@pytest.mark.parametrize("mapped", [True, False])
def test_the_first_trip_after_a_restart_is_as_good_as_the_last_before(tmp_path, mapped):
    before = train(tmp_path / "memory", 4, mapped=mapped)
    rig, keeper = start(tmp_path / "memory", mapped=mapped)
    assert keeper.problem == ""
    assert seconds_to(rig, THERE) < 1.1 * before[-2] < before[0]


def test_a_restart_never_moves_the_dock(tmp_path):
    train(tmp_path / "memory", 2)
    rig, _ = start(tmp_path / "memory", world={"start": Pose(2, 1.25)})
    rig.drive_to(THERE, seconds=1)
    assert rig.navigator.home.pose.distance_to(BACK) < 0.02


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"mapped": False, "odometry_turned": 0.7}, "not anchored"),
        ({"mapped": False, "robot": "waffle"}, "from the robot 'burger'"),
        ({"floor": ".... " * 9}, "another place"),
    ],
)
def test_a_memory_from_elsewhere_is_neither_trusted_nor_overwritten(tmp_path, change, reason):
    train(file := tmp_path / "memory", 2, mapped=change.get("mapped", True))
    content = file.read_bytes()
    rig, keeper = start(file, **change)
    assert rig.navigator.atlas.experience.ledger.count == 0
    assert keeper.keep(rig.navigator.memory("odom")) is None
    assert reason in keeper.problem
    assert file.read_bytes() == content


def test_forgetting_keeps_the_dock_and_cliffs_and_empties_table_and_file(tmp_path):
    train(tmp_path / "memory", 2)
    rig, keeper = start(tmp_path / "memory", world={"start": Pose(2, 1.25)})
    atlas = rig.navigator.atlas
    atlas.start_from(atlas.experience, ObstacleLayer(np.array([[3.0, 1.25]])))
    rig.run(0.2)
    assert atlas.knowledge.learner.move_costs().max() > 3
    atlas.forget()
    assert keeper.keep(rig.navigator.memory("odom")) is None  # even before the rebuild
    rig.run(0.2)
    assert atlas.knowledge.learner.move_costs().max() < 1.5
    kept = load_memory(tmp_path / "memory")
    assert (len(kept.experience.outcomes()), kept.forbidden.tolist()) == (0, [[3.0, 1.25]])
    assert kept.dock.distance_to(BACK) < 0.02
