"""Pixels, cells and moves."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rigs import make_rig, room_with

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.limits import check_size
from dg_nav.navigation.mapping.obstacle_layer import Mark, ObstacleLayer
from dg_nav.navigation.routing.moves import Move, MoveTracker
from dg_nav.navigation.settings import Settings

OPEN = Settings(cell_size=0.5, bounds=(0, 0, 3, 3))
origins = st.builds(Pose, st.floats(-1, 1), st.floats(-1, 1), st.floats(-3.2, 3.2))
quick = settings(max_examples=25, deadline=None, derandomize=True)


def test_a_cell_holds_just_past_its_border():
    floor = Floor(OPEN)
    left, right = floor.cell_at(0.9, 1.2), floor.cell_at(1.1, 1.2)
    assert (floor.raster.place(left), floor.raster.place(right)) == ((1, 2), (2, 2))
    assert floor.cell_at(1.03, 1.2, previous=left) == left
    assert floor.cell_at(0.97, 1.2, previous=right) == right
    assert floor.cell_at(1.08, 1.2, previous=left) == right
    assert floor.anchors[left] == pytest.approx((0.75, 1.25))


@quick
@given(origins, st.sampled_from([0.1, 0.25, 0.5, 1.0]))
def test_a_thin_wall_stays_shut(origin, cell_size):
    floor = Floor(Settings(cell_size=cell_size), room_with(4, 2, (2, 0, 2.01, 2), origin=origin))
    left, right = (floor.cell_at(*origin.compose(Pose(x, 1))[:2]) for x in (0.6, 3.4))
    assert floor.region[left] != floor.region[right]


@quick
@given(st.lists(st.tuples(st.floats(0, 3), st.floats(0, 3)), min_size=1, max_size=30))
def test_obstacles_close_moves_both_ways_and_leave_no_trace(points):
    floor, untouched, points = Floor(OPEN), Floor(OPEN), np.array(points)
    floor.place_obstacles(points, points)
    cells, moves = np.nonzero(floor.passable)
    joined = set(zip(cells.tolist(), floor.grid.targets[cells, moves].tolist(), strict=True))
    assert joined == {(b, a) for a, b in joined}
    assert all(floor.clearance_at(x, y) < 0.07 for x, y in points)
    floor.place_obstacles(points[:0], points)
    for name in ("clearance", "owner", "passable", "anchors"):
        assert np.array_equal(getattr(floor, name), getattr(untouched, name))


def test_a_floor_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="limit"):
        Floor(Settings(bounds=(0, 0, 1e5, 1e5)))


@pytest.mark.parametrize(
    ("cell_size", "side", "fitting"), [(0.1, 51, 0.15), (0.25, 150, 0.35), (0.4, 190, 0.45)]
)
def test_too_large_a_floor_is_refused_with_a_cell_size_that_fits(cell_size, side, fitting):
    with pytest.raises(ValueError, match=f"a cell_size of {fitting} would fit"):
        Floor(Settings(cell_size=cell_size, bounds=(0, 0, side, side)))
    check_size(np.zeros(2), np.full(2, side), fitting, (side / fitting + 2) ** 2)


@pytest.mark.parametrize(
    ("yaw", "travelled", "asked", "left_for", "expected"),
    [
        (0.0, (0.5, 0.0), 0.5, (1, 0), ((1, 0), (1, 0), 1.0)),
        (0.0, (0.5, 0.0), 3.0, (1, 0), ((1, 0), (1, 0), 6.0)),  # slow floor
        (0.785, (0.2, 0.2), 0.283, (1, 0), ((1, 1), (1, 1), 1.414)),  # a diagonal clips a cell
        (0.0, (0.25, 0.3), 0.25, (0, 1), ((1, 0), (0, 1), 1.0)),  # pushed aside
        (0.0, (1.0, 0.0), 0.5, (2, 0), ((1, 0), (2, 0), 1.0)),  # pushed on
        (0.0, (0.0, 0.0), 0.5, (0, 0), ((1, 0), (0, 0), 1.0)),  # pushed back
        (0.0, (0.1, 0.0), 0.1, (1, 0), None),  # too short to tell
    ],
)
def test_a_trajectory_becomes_a_move(yaw, travelled, asked, left_for, expected):
    floor, tracker = Floor(OPEN), MoveTracker()
    grid, cell = floor.grid, floor.cell_at(1.25, 1.25)
    tracker.begin(cell)
    tracker.extend(Pose(), Pose(*travelled, yaw), asked)
    if expected:
        move, landing, cost = expected
        landing = int(grid.shifted(cell, *landing))
        expected = Move(cell, grid.offsets.index(move), landing, pytest.approx(cost, rel=0.01))
    assert tracker.end(floor, int(grid.shifted(cell, *left_for))) == expected


@pytest.mark.parametrize("is_afresh", [False, True])
def test_a_rebuild_on_the_same_map_shares_the_floor_and_its_obstacles_stay_true(is_afresh):
    rig = make_rig()
    atlas, floor = rig.navigator.atlas, rig.navigator.knowledge.floor
    atlas.obstacles.add_marks(0, np.linspace((2, 0.7), (2, 1.3), 13), Mark.CLIFF)
    (atlas.start_afresh if is_afresh else atlas.forget)()
    rig.run(11)
    assert atlas.knowledge.floor is floor
    assert (floor.clearance_at(2, 1) > floor.fit) == is_afresh
    assert (atlas.knowledge.learner.passable == floor.passable).all()
    assert (floor.passable == floor.grid.passable).all() == is_afresh


def test_cliffs_that_lie_far_off_the_floor_change_nothing_and_are_not_drawn_one_by_one():
    floor = Floor(OPEN)
    ObstacleLayer(np.random.default_rng(0).uniform(10, 10_000, (1000, 2))).attach_floor(floor)
    assert np.array_equal(floor.clearance, floor.fixed_clearance)
    assert floor.edits == 1
