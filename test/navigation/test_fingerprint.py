import itertools
from dataclasses import replace

import numpy as np
import pytest

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.fingerprint import difference, wall_fingerprint
from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyMap

REAL = [
    "aws_small_house",
    "mit_stata_basement",
    "nav2_depot",
    "nav2_warehouse",
    "turtlebot3_world",
    "willow_garage",
]


def corridor():
    pixels = np.pad(np.zeros((40, 600), np.int8), 2, constant_values=OCCUPIED)
    return OccupancyMap(pixels, 0.05, Pose(-1, -1))


def differs(old, new):
    return difference(wall_fingerprint(old), wall_fingerprint(new))


def moved(floor, *pose):
    return replace(floor, origin=Pose(*pose).compose(floor.origin))


def variants_of_the_same_place(floor):
    rows, columns = np.nonzero(floor.pixels == FREE)
    row, column = int(np.median(rows)), int(np.median(columns))
    edited, half = floor.pixels.copy(), floor.pixels.copy()
    edited[row : row + 10, column : column + 40] = OCCUPIED
    edited[:row, column - 20 : column] = FREE
    half[:, column:] = UNKNOWN
    margin = -7 * floor.resolution
    padded = np.pad(floor.pixels, 7, constant_values=UNKNOWN)
    yield replace(floor, pixels=edited)
    yield replace(floor, pixels=half)
    yield OccupancyMap(padded, floor.resolution, floor.origin.compose(Pose(margin, margin)))
    yield moved(floor, 0.04, -0.06)  # as after a loop closure


@pytest.fixture(scope="module")
def real_maps(test_data):
    return {name: load_map(*(test_data / "maps" / name).glob("*.yaml")) for name in REAL}


@pytest.fixture(params=["corridor", *REAL])
def floor(request):
    if request.param == "corridor":
        return corridor()
    return request.getfixturevalue("real_maps")[request.param]


def test_an_edited_grown_or_cropped_map_is_the_same_place(floor):
    old = wall_fingerprint(floor)
    for new in map(wall_fingerprint, variants_of_the_same_place(floor)):
        assert difference(old, new) == difference(new, old) == ""


@pytest.mark.parametrize("pose", [(0.5, 0, 0), (0, -1, 0), (0, 0, 0.2)])
def test_the_same_building_mapped_from_another_start_is_not(floor, pose):
    assert differs(floor, moved(floor, *pose))


def test_a_slide_along_long_walls_is_measured():
    assert differs(corridor(), moved(corridor(), 1, 0)) == "the same walls stand up to 1.0 m away"


def test_real_maps_are_told_apart(real_maps):
    for one, other in itertools.permutations(map(wall_fingerprint, real_maps.values()), 2):
        assert "of the walls agree" in difference(one, other)


def test_a_map_without_walls_is_known_by_its_outline():
    square, strip = (OccupancyMap(np.zeros((h, 40), np.int8), 0.1, Pose()) for h in (40, 10))
    assert differs(square, square) == ""
    assert differs(square, strip)
