import pytest

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import World, load_world, shipped_worlds

FLOOR = "floor: |\n  .~D\n  #.*\n"


def load(tmp_path, text):
    path = tmp_path / "flat.yaml"
    path.write_bytes(text.encode())
    return load_world(path)


def test_the_first_row_is_the_top_one(tmp_path):
    world = load(tmp_path, FLOOR + "slip: 0.2\ndrift: [0.1, -0.05]\n")
    assert world.walls.tolist() == [[True, False, False], [False, False, False]]
    assert world.doors[1, 2]
    assert world.cost_at.tolist() == [[1, 1, 1], [1, 6, 1]]
    assert world.push_probabilities[0, 1] == pytest.approx([0.15, 0.05, 0.05, 0.1])
    assert world.push_probabilities[0, 2] == pytest.approx([0.3, 0.2, 0.2, 0.25])
    assert world.bounds == (0, 0, 1.5, 1.0)
    assert world.start == world.dock == Pose(0.75, 0.25, 0.0)


def test_the_map_has_an_outer_wall_and_open_doors(tmp_path):
    plan = load(tmp_path, FLOOR).occupancy()
    assert (plan.resolution, plan.origin, plan.pixels.shape) == (0.05, Pose(-0.1, -0.1), (24, 34))
    assert (plan.pixels[12:22, 2:32] == FREE).all()
    assert (plan.pixels == OCCUPIED).sum() == 24 * 34 - 5 * 100


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    untidy = "\ufeffslow_cost: 6\r\ndoor_period: 4e3\r\nfloor: |\r\n  .~D  \r\n\r\n  #.*\r\n\r\n"
    assert load(tmp_path, untidy) == load(tmp_path, FLOOR)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("floor: |\n  ..\n  ...\n", "row 2 has 3 tiles"),
        ("floor: |\n  .x\n", "unknown tile 'x'"),
        ("floor: |\n  ##\n", "no tile to stand on"),
        ("floor: |\n", "no tile to stand on"),
        ("floor:\n  ..\n  ..\n", "write 'floor: |'"),
        ("floor: |\n  " + "." * 600, "longer than the limit"),
        ("slip: 0.1", "lacks the key 'floor'"),
        (FLOOR + "silp: 0.1", "did you mean 'slip'"),
        (FLOOR + "slip: 0,1", "slip must be a finite number"),
        (FLOOR + "drift: [0.3, 0]", "more than 1"),
        (FLOOR + "door_period: 1.5", "whole number"),
        (FLOOR + "dock: [0.2, 0.2, 0]", "in a wall"),
        (FLOOR + "start: [9, 0.2, 0]", "outside the floor"),
        (FLOOR + "dock: [0.7, 0.2]", "list of 3 numbers"),
    ],
)
def test_a_bad_world_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=r"flat\.yaml") as refusal:
        load(tmp_path, text)
    assert message in str(refusal.value)


def test_an_unknown_name_lists_the_shipped_worlds():
    with pytest.raises(ValueError, match="default, door, office, paper, rooms, shortcut"):
        load_world("papre")


@pytest.mark.parametrize("name", shipped_worlds())
def test_a_robot_starts_on_the_dock_of_every_shipped_world(name):
    assert KinematicRobot(load_world(name)).on_dock


def test_a_world_can_be_built_directly():
    assert World(name="line", rows=("...",), slip=1).push_probabilities.sum() == 3
