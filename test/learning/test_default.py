import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.chains import chain, drawn, settle

from dg_nav import Grid, make_learner
from dg_nav.learning.model import with_inf

ROOMS = ("....#....", "....#....", ".........", "....#....", "##.####.#", ".........", ".........")
X, Y = np.arange(63) % 9, np.arange(63) // 9


def all_costs(learner):
    return np.column_stack([learner.costs_to(goal) for goal in range(learner.grid.size)])


def errors(learner, truth):
    """Of the expected cost of every possible trip, as shares."""
    exact = truth.optimum()
    trips = np.isfinite(exact) & (exact > 0)
    return np.abs(all_costs(learner)[trips] / exact[trips] - 1)


def assert_close_after_a_short_run(learner, truth):
    assert (np.percentile(errors(learner, truth), [50, 90]) < [0.04, 0.08]).all()


def test_it_is_near_the_optimum_on_the_papers_world_from_the_start():
    truth = chain(Grid(10, 10), slip=0.8)
    assert truth.drive(make_learner("default", truth.grid), 2000)[0] > 0.97


@pytest.mark.parametrize(
    "truth",
    [
        chain(drawn(*ROOMS), slip=0.2, pace=np.where((Y == 2) & (X > 2), 6, 1)),
        chain(drawn(*ROOMS), slip=np.where(X > 4, 0.8, 0.1)),
        chain(drawn(*ROOMS), slip=0.1, drift=(0.15, 0.2, 0, 0)),
        chain(drawn(*ROOMS), veer=0.25),
        chain(drawn(*ROOMS, moves=8), slip=0.2),
    ],
    ids=["slow floor", "slippery patch", "drift", "veer", "eight moves"],
)
def test_told_nothing_it_learns_to_drive_well_and_to_report_honest_costs(truth):
    learner = make_learner("default", Grid(9, 7, truth.grid.moves))
    assert truth.drive(learner, 4000)[0] > 0.94
    assert truth.drive(learner, 1000, seed=1)[0] > 0.985
    assert_close_after_a_short_run(learner, truth)


def test_after_a_full_run_nine_in_ten_costs_are_within_five_percent():
    truth = chain(drawn(*ROOMS), slip=0.2, pace=np.where((Y == 2) & (X > 2), 6, 1))
    learner = make_learner("default", Grid(9, 7))
    truth.drive(learner, 15_000)
    assert np.percentile(errors(learner, truth), 90) < 0.05


@pytest.mark.parametrize("side", [12, 70], ids=["full table", "too large for one"])
def test_with_walls_given_it_knows_shortest_paths_at_once(side):
    grid = Grid(side, side, 8, np.random.default_rng(0).random((side, side)) < 0.2)
    learner, goal = make_learner("default", grid), int(grid.cells[-1])
    distances = grid.distances_to(goal, grid.passable)
    np.testing.assert_allclose(learner.costs_to(goal), distances, rtol=1e-5)
    by_move = np.where(grid.passable, grid.lengths + distances[grid.targets], np.inf)
    np.testing.assert_allclose(learner.action_costs_to(goal)[:goal], by_move[:goal], rtol=1e-5)


def test_the_table_settles_on_the_costs_of_its_model_and_then_rests():
    truth = chain(drawn(*ROOMS), slip=0.3, pace=np.where(Y == 2, 3, 1))
    learner = make_learner("default", truth.grid)
    truth.drive(learner, 4000)
    settle(learner)
    assert learner.relax() == 0
    exact = table = learner.planner.table.values
    for _ in range(200):
        exact = learner.forecast.expected.backup(exact, learner.planner.table.goals)
    np.testing.assert_allclose(table, exact, rtol=0.015)


@pytest.mark.parametrize("budget", [0, 1, 7, 20])
def test_relax_keeps_to_its_budget(budget):
    learner = make_learner("default", drawn(*ROOMS))
    learner.observe(0, 0, 1, 5.0)
    learner.act(0, 62)
    used = [learner.relax(budget) for _ in range(100)]
    assert min(budget, 1) <= max(used) <= budget


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.3]))
def test_the_table_follows_any_run_of_closures(seed, slip):
    rng, truth = np.random.default_rng(seed), chain(Grid(5, 4, 8, np.zeros((4, 5))), slip)
    learner = make_learner("default", truth.grid)
    truth.drive(learner, 60)
    for _ in range(3):
        learner.set_passable(rng.random((20, 8)) < rng.uniform(0.2, 1))
        learner.relax(int(rng.integers(30)))
    distances = np.column_stack([truth.grid.distances_to(g, learner.passable) for g in range(20)])
    settle(learner)
    table = with_inf(learner.planner.table.values)
    assert (np.isfinite(table) == np.isfinite(distances)).all()
    if slip == 0:
        np.testing.assert_allclose(table, distances, rtol=0.02)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([4, 8]), st.booleans())
def test_no_experience_however_odd_makes_a_connected_floor_unreachable(seed, moves, walls_known):
    rng = np.random.default_rng(seed)
    learner = make_learner("default", Grid(4, 3, moves, np.zeros((3, 4)) if walls_known else None))
    for _ in range(40):
        cell, move = rng.integers(12), rng.integers(moves)
        end, cost = rng.choice([cell, rng.integers(12)]), 10 ** rng.uniform(-2, 3)
        for _ in range(rng.integers(1, 8)):
            learner.observe(cell, move, end, cost)
            learner.relax()
        goal = rng.integers(12)
        assert learner.passable[cell, learner.act(cell, goal)]
        assert 0 <= learner.expected_cost(cell, goal) <= learner.cautious_cost(cell, goal) < np.inf
    assert (all_costs(learner) >= 0).all()


def test_one_slow_move_informs_its_cell_at_once_and_its_neighbours_somewhat():
    grid = Grid(7, 7, 8, np.zeros((7, 7)))
    learner = make_learner("default", grid)
    assert learner.expected_cost(21, 27) == 6
    learner.observe(24, 0, 25, 6.0)
    paces = learner.move_costs() / grid.lengths
    assert paces[24] == pytest.approx(6)
    assert 1.5 < paces[31, 0] < 5
    assert paces[38] == pytest.approx(1)
    assert learner.expected_cost(21, 27) == pytest.approx(2 + 4 * 2**0.5)


def test_noise_in_costs_leaves_plain_floor_plain():
    truth, rng = chain(Grid(6, 6, 8, np.zeros((6, 6)))), np.random.default_rng(0)
    cells, moves, ends, costs = truth.drive(make_learner("default", truth.grid), 600)[1]
    learner = make_learner("default", truth.grid)
    for move in zip(cells, moves, ends, costs * rng.normal(1, 0.1, 600), strict=True):
        learner.observe(*move)
    assert np.percentile(np.abs(learner.move_costs() / truth.costs - 1), 90) < 0.02


def test_slow_floor_left_alone_very_slowly_regains_the_benefit_of_the_doubt():
    learner = make_learner("default", Grid(9, 1, blocked=np.zeros((1, 9))))
    learner.recall([7] * 10, [0] * 10, [8] * 10, [6.0] * 10)
    hoped = []
    for moves in (1_000, 200_000):
        learner.recall([0] * moves, [0] * moves, [1] * moves, [1.0] * moves)
        hoped.append(learner.move_costs()[7, 0])
    assert hoped == pytest.approx([6, 1], abs=0.1)
    assert learner.expected_cost(7, 8) == pytest.approx(6)


def test_it_still_learns_a_billion_moves_into_its_life():
    truth = chain(drawn(*ROOMS), slip=0.2, pace=np.where(Y == 2, 4, 1))
    learner = make_learner("default", truth.grid)
    learner.floor.now = learner.floor.surveyed = 10**9
    assert truth.drive(learner, 4000)[0] > 0.94
    assert_close_after_a_short_run(learner, truth)


@pytest.mark.parametrize("walls_known", [True, False])
def test_recalled_experience_is_as_good_as_lived(walls_known):
    truth = chain(drawn(*ROOMS), slip=0.3, pace=np.where(Y == 2, 4, 1))
    grid = truth.grid if walls_known else Grid(9, 7)
    made = truth.drive(make_learner("default", grid), 4000)[1]
    learner = make_learner("default", grid)
    learner.recall(*made)
    assert_close_after_a_short_run(learner, truth)
    assert truth.drive(learner, 500, seed=1)[0] > 0.98


@pytest.mark.parametrize("slip", [0.2, 0.8])
def test_few_trips_cost_more_than_the_cautious_estimate(slip):
    truth, rng = chain(drawn(*ROOMS), slip), np.random.default_rng(0)
    learner = make_learner("default", truth.grid)
    truth.drive(learner, 2000)
    shares = []
    for _ in range(300):
        cell, goal = rng.choice(truth.grid.cells, 2, replace=False)
        allowed, spent = learner.cautious_cost(cell, goal), 0
        while cell != goal:
            cell, spent = truth.step(rng, cell, learner.act(cell, goal)), spent + 1
        shares.append(spent / allowed)
    assert np.mean(np.array(shares) > 1) < 0.04
    assert np.median(shares) > 0.25


def test_caution_vanishes_on_well_known_floor_where_moves_go_as_asked():
    learner = make_learner("default", Grid(5, 5))
    chain(learner.grid).drive(learner, 2000)
    assert learner.cautious_cost(24, 0) == pytest.approx(8, rel=0.005)


def test_one_pass_over_very_slow_floor_is_enough_for_caution():
    learner = make_learner("default", Grid(5, 1, blocked=np.zeros((1, 5), bool)))
    for cell in range(4):
        learner.observe(cell, 0, cell + 1, cost=50.0)
    assert learner.cautious_cost(0, 4) >= 199
