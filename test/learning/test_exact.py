import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from support.chains import chain, drawn

from dg_nav import Grid, solve


def test_the_papers_world_has_the_known_mean_trip():
    costs = chain(Grid(10, 10), slip=0.8).optimum()
    assert costs.sum() / (100 * 99) == pytest.approx(9.334, abs=5e-4)


def test_a_move_that_works_one_time_in_four_costs_four_tries():
    transitions = np.zeros((8, 2))
    transitions[0] = 0.75, 0.25
    costs = solve(Grid(2, 1), sparse.csr_matrix(transitions), np.full((2, 4), 2.0))
    assert costs.tolist() == [[0, 8], [np.inf, 0]]


def test_a_goal_is_unreachable_if_every_way_to_it_risks_a_trap():
    transitions = np.zeros((12, 3))
    transitions[1 * 4] = 0.1, 0.0, 0.9
    transitions[1 * 4 + 1, 1] = transitions[2 * 4, 1] = 1.0
    costs = solve(Grid(3, 1), sparse.csr_matrix(transitions), np.ones((3, 4)))
    assert costs[1, 2] == np.inf
    assert costs[1, 0] == pytest.approx(19)


def test_walls_and_sealed_rooms_are_unreachable():
    costs = chain(drawn("..#."), slip=0.3).optimum()
    assert np.isfinite(costs).astype(int).tolist() == [
        [1, 1, 0, 0],
        [1, 1, 0, 0],
        [0, 0, 0, 0],
        [0, 0, 0, 1],
    ]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([4, 8]))
def test_the_answer_satisfies_the_bellman_equation(seed, moves):
    rng = np.random.default_rng(seed)
    grid = Grid(5, 4, moves, rng.random((4, 5)) < 0.2)
    truth = chain(grid, rng.uniform(0, 0.8, 20), rng.uniform(0.5, 6, 20), rng.uniform(0, 0.3))
    costs = truth.optimum()
    reachable = np.isfinite(costs)
    by_move = truth.costs[:, :, None] + truth.chances @ np.where(reachable, costs, 0)
    trips = reachable & ~np.eye(20, dtype=bool)
    np.testing.assert_allclose(by_move.min(axis=1)[trips], costs[trips], rtol=1e-6)
    for goal in grid.cells:
        assert (reachable[:, goal] == np.isfinite(grid.distances_to(goal, grid.passable))).all()


def test_bad_models_are_refused():
    truth = chain(Grid(3, 1))
    grid, transitions, costs = truth.grid, truth.transitions(), truth.costs
    for arguments, cause in (
        ((grid, transitions[:4], costs), "transitions must have shape"),
        ((grid, transitions, costs.T), "costs must have shape"),
        ((grid, transitions / 2, costs), "sum to 1"),
        ((grid, transitions * np.nan, costs), "sum to 1"),
        ((grid, transitions, costs * 0), "positive"),
        ((grid, transitions, costs * np.nan), "positive"),
        ((drawn(".#."), transitions, costs), "blocked"),
    ):
        with pytest.raises(ValueError, match=cause):
            solve(*arguments)
