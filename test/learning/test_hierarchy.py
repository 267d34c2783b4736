import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.chains import chain, settle

from dg_nav import Grid, make_learner
from dg_nav.learning import MAX_FREE_CELLS
from dg_nav.learning.planning.landmark_planner import LandmarkPlanner
from dg_nav.learning.planning.outlook import Outlook

SIDE = 40
Y, X = np.indices((SIDE, SIDE))
ROOMS = ((X % 10 == 9) & (Y % 10 != 4)) | ((Y % 10 == 9) & (X % 10 != 4))
SNAKE = (Y % 2 == 1) & (np.where(Y % 4 == 1, SIDE - 1, 0) != X)


def floor(blocked=ROOMS, moves=8):
    return Grid(SIDE, SIDE, moves, blocked)


def without(grid, blocked):
    """The passable moves, once those cells are blocked too."""
    return floor(blocked | ~grid.free.reshape(SIDE, SIDE), grid.moves).passable


def errors(learner, truth=None):
    """Of expected costs to goals not in use, as shares. Reach must be judged without fault."""
    grid, rng = learner.grid, np.random.default_rng(0)
    found = []
    for goal in rng.choice(grid.cells, 10).tolist():
        true = grid.distances_to(goal, learner.passable) if truth is None else truth[:, goal]
        for cell in rng.choice(grid.cells, 20).tolist():
            cost = learner.expected_cost(cell, goal)
            assert np.isfinite(cost) == np.isfinite(true[cell])
            if 0 < true[cell] < np.inf:
                found.append(abs(cost / true[cell] - 1))
    return np.array(found)


@pytest.fixture
def whole_searches(monkeypatch):
    """The goals for which the whole floor has been searched."""
    goals, sketch = [], Outlook.sketch

    def counted(self, goal):
        goals.append(goal)
        return sketch(self, goal)

    monkeypatch.setattr(Outlook, "sketch", counted)
    return goals


@pytest.mark.parametrize(("cells", "landmarks"), [(600, False), (601, True)])
def test_only_small_floors_keep_the_full_table(cells, landmarks):
    assert isinstance(make_learner("default", Grid(cells, 1)).planner, LandmarkPlanner) == landmarks


def test_a_floor_past_the_limit_is_refused():
    with pytest.raises(ValueError, match=f"up to {MAX_FREE_CELLS:,} free cells"):
        make_learner("default", Grid(MAX_FREE_CELLS + 1, 1))


@pytest.mark.parametrize("moves", [4, 8])
@pytest.mark.parametrize("blocked", [ROOMS, SNAKE, X == 20], ids=["rooms", "snake", "halves"])
def test_landmarks_answer_for_any_pair_without_searching_the_floor(blocked, moves, whole_searches):
    assert errors(make_learner("default", floor(blocked, moves))).mean() < 0.04
    assert whole_searches == []


def test_a_floor_of_scraps_needs_no_landmarks():
    learner = make_learner("default", floor((X % 3 == 2) | (Y % 3 == 2)))
    assert learner.expected_cost(0, SIDE + 1) == pytest.approx(2**0.5)
    assert learner.expected_cost(0, 3) == np.inf
    assert learner.act(0, 1) == 0


def test_a_long_corridor_spaces_its_landmarks_out():
    learner = make_learner("default", Grid(5_000, 1))
    assert len(learner.planner.hierarchy.between) < 400
    assert learner.expected_cost(10, 4_990) == pytest.approx(4_980)


def test_landmarks_left_by_old_walls_are_cleared_away_and_not_spaced_out():
    side = 25
    y, x = np.indices((side, side))
    learner = make_learner("default", Grid(side, side, 4, x < 0))
    hierarchy, counts = learner.planner.hierarchy, []
    spacing = hierarchy.landmarks.spacing
    for gap in range(12):  # Corridors, lying one way and then the other.
        walls = ((x, y)[gap % 2] + gap // 2) % 2 == 0
        walls |= ((y, x)[gap % 2] + gap) % 6 == 0
        learner.set_passable(Grid(side, side, 4, walls).passable)
        settle(learner)
        counts.append(len(hierarchy.landmarks.cells))
    assert np.diff(counts).min() < 0
    assert hierarchy.landmarks.spacing == spacing


@pytest.mark.parametrize("blocked", [ROOMS, SNAKE], ids=["by landmarks", "direct"])
def test_the_first_move_needs_no_search_and_the_rest_are_exact(blocked, whole_searches):
    grid, rng = floor(blocked), np.random.default_rng(0)
    learner = make_learner("default", grid)
    for cell, goal in rng.choice(grid.cells, (20, 2), replace=False).tolist():
        distances = grid.distances_to(goal, grid.passable)
        move = learner.act(cell, goal)
        assert grid.rank[goal] not in whole_searches
        assert grid.lengths[move] + distances[grid.targets[cell, move]] < 1.1 * distances[cell]
        while (cell := grid.targets.item(cell, move)) != goal:
            move = learner.act(cell, goal)
            onward = grid.lengths[move] + distances[grid.targets[cell, move]]
            assert onward == pytest.approx(distances[cell])


def test_the_goal_and_the_dock_stay_exact_whatever_else_is_asked(whole_searches):
    grid = floor()
    learner, goal, dock = make_learner("default", grid), 42, 1_500
    learner.set_passable(without(grid, (X == 9) & (Y == 4)))
    learner.act(0, goal), learner.cautious_cost(0, goal), learner.cautious_cost(0, dock)
    errors(learner)
    whole_searches.clear()
    for place in (goal, dock):
        costs = [learner.expected_cost(cell, place) for cell in grid.cells]
        true = grid.distances_to(place, learner.passable)[grid.cells]
        np.testing.assert_allclose(costs, true, rtol=1e-5)
    assert whole_searches == []


@settings(derandomize=True, deadline=None, max_examples=6)
@given(st.integers(0, 10**6))
def test_estimates_hold_before_during_and_after_repairs_to_any_closures(seed):
    grid, rng = floor(X < 0), np.random.default_rng(seed)
    learner = make_learner("default", grid)
    for walls in rng.permutation([ROOMS, SNAKE, X == 20, rng.random(X.shape) < 0.35, X < 0])[:3]:
        learner.set_passable(without(grid, walls))
        learner.relax(int(rng.integers(3_000)))
        assert errors(learner).mean() < 0.05
    settle(learner)
    assert learner.planner.hierarchy.version == learner.forecast.expected.version
    assert errors(learner).mean() < 0.05


def test_a_way_that_the_map_had_shut_is_used_once_it_opens():
    thin_wall = np.ones((SIDE, SIDE, 4), bool)
    thin_wall[1:, 19, 0] = thin_wall[1:, 20, 2] = False
    grid = Grid(SIDE, SIDE, 4, X < 0, thin_wall)
    learner, left, right = make_learner("default", grid), 39 * SIDE, 40 * SIDE - 1
    assert learner.expected_cost(left, right) == pytest.approx(3 * 39, rel=0.1)
    learner.set_passable(grid.possible)
    settle(learner)
    assert learner.expected_cost(left, right) == pytest.approx(39, rel=0.1)


def test_a_local_change_is_repaired_locally_and_within_the_budget():
    learner = make_learner("default", Grid(120, 120, blocked=np.zeros((120, 120))))
    marks = learner.planner.hierarchy.landmarks
    patches = list(marks.patches)
    learner.observe(0, 0, 1, 5.0)
    assert max(learner.relax(7) for _ in range(50)) == 7
    settle(learner)
    assert 0 < sum(new is not old for new, old in zip(marks.patches, patches, strict=True)) < 20
    assert learner.relax() == 0


@pytest.fixture(scope="module")
def slippery():
    """The truth about a floor with much slip and slow stripes, its optimum, and moves made."""
    y, x = np.indices((27, 27))
    pace = np.where((x % 9 > 5) & (y % 9 > 1), 6, 1).ravel()
    truth, rng = chain(Grid(27, 27, blocked=x < 0), 0.7, pace), np.random.default_rng(0)
    cells, moves = rng.integers(27 * 27, size=30_000), rng.integers(4, size=30_000)
    ends = [truth.step(rng, *each) for each in zip(cells, moves, strict=True)]
    return truth, truth.optimum(), (cells, moves, ends, truth.costs[cells, moves])


def test_landmarks_learn_slip_and_slow_floor(slippery, whole_searches):
    truth, optimum, made = slippery
    learner = make_learner("default", truth.grid)
    assert errors(learner, optimum).mean() > 0.25
    learner.recall(*made)
    settle(learner)
    assert errors(learner, optimum).mean() < 0.1
    assert whole_searches == []


def test_caution_does_not_wait_for_sweeps(slippery):
    truth, optimum, made = slippery
    learner = make_learner("no-refinement", truth.grid)
    learner.recall(*made)
    trips = np.random.default_rng(0).choice(27 * 27, (50, 2), replace=False).tolist()
    margins = [learner.cautious_cost(cell, goal) / optimum[cell, goal] for cell, goal in trips]
    assert min(margins) > 1
    assert np.median(margins) > 1.25


def test_what_all_floor_shares_reaches_cells_far_from_any_move():
    learner = make_learner("default", floor(X < 0, 4))
    for step in range(400):
        cell = step % 30
        learner.observe(cell, 0, cell + 1, 1.2)
    settle(learner)
    assert learner.costs_to(40 * SIDE - 1)[39 * SIDE] == pytest.approx(1.2 * 39, rel=0.02)


def test_landmarks_that_were_shed_come_back(whole_searches):
    learner = make_learner("default", floor())
    learner.shed()
    assert errors(learner).mean() < 0.04
    settle(learner)
    whole_searches.clear()
    assert errors(learner).mean() < 0.04
    assert whole_searches == []


def test_a_learner_with_work_left_is_freed_without_the_garbage_collector():
    learner = make_learner("default", floor())
    learner.observe(0, 0, 1, 5.0)
    learner.relax(300)
    assert learner.relax()
    held = weakref.ref(learner.forecast.expected)
    del learner
    assert held() is None


def test_a_cautious_cost_follows_the_floor_while_its_column_lags():
    grid = floor(SNAKE, 4)
    learner, goal = make_learner("default", grid), SIDE - 1
    before = learner.cautious_cost(0, goal)
    for cell in [10, 11, 12] * 4:
        learner.observe(cell, 0, cell + 1, 20.0)
    assert learner.cautious_cost(0, goal) > before + 45
    learner.set_passable(without(grid, (X == 20) & (Y == 0)))
    assert learner.cautious_cost(0, goal) == np.inf
    learner.set_passable(grid.passable)
    assert learner.cautious_cost(0, goal) < np.inf


def test_untried_floor_is_likely_to_be_as_most_of_its_neighbours():
    learner = make_learner("default", floor(X < 0, 4))
    for cell, cost in [(SIDE + 4, 6.0), (SIDE + 5, 6.0), (SIDE + 6, 1.0)] * 3:
        learner.observe(cell, 1, cell + SIDE, cost)
    settle(learner)
    assert learner.likely_paces(np.array([SIDE + 4, 5, 900])) == pytest.approx([6, 6, 1], rel=0.02)


def test_a_goal_taken_up_again_is_not_costed_by_its_old_detour():
    grid = floor(X < 0)
    learner = make_learner("default", grid)
    direct = learner.cautious_cost(0, SIDE - 1)
    learner.set_passable(without(grid, (X == 20) & (Y < 38)))
    assert learner.cautious_cost(0, SIDE - 1) > 2 * direct
    for other in (100, 200, 300):
        learner.cautious_cost(0, other)
    learner.set_passable(grid.passable)
    assert learner.cautious_cost(0, SIDE - 1) == pytest.approx(direct)
