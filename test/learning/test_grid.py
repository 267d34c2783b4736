import numpy as np
import pytest
from support.chains import drawn

from dg_nav import Grid


def test_cells_are_numbered_along_rows_and_the_edge_stops_a_move():
    grid = Grid(3, 2)
    assert grid.offsets == ((1, 0), (0, 1), (-1, 0), (0, -1))
    assert grid.targets[1].tolist() == [2, 4, 0, 1]
    assert grid.passable[1].tolist() == [True, True, True, False]
    assert not grid.walls_known


def test_a_diagonal_needs_both_side_cells():
    grid = drawn(".#.", "...", "...", moves=8)
    assert grid.walls_known
    assert grid.targets[4, 4:].tolist() == [8, 6, 4, 4]
    assert grid.lengths[4] == pytest.approx(2**0.5)


def test_given_passable_moves_are_the_authority_but_never_enter_a_wall():
    passable = np.ones((2, 2, 8), bool)
    passable[0, 0, 1] = False
    grid = Grid(2, 2, 8, [[False, True], [False, False]], passable)
    assert grid.targets[0].tolist() == [0, 0, 0, 0, 3, 0, 0, 0]
    assert not grid.passable[1].any()


def test_distances_go_round_walls():
    grid = drawn(".#.", "...")
    assert grid.distances_to(2, grid.passable).tolist() == [4, np.inf, 0, 3, 2, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 3), "width"),
        ((3, 2.5), "height"),
        ((3, 3, 6), "moves"),
        ((3, 2, 4, np.zeros((3, 2))), "blocked"),
        ((3, 2, 4, None, np.zeros((2, 3, 8))), "passable"),
        ((10**6, 10**6), "limit"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Grid(*arguments)
