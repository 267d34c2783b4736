"""`solve` on awkward models, against a textbook solution that shares no code with it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from support.chains import Chain, chain

from dg_nav import Grid, solve
from dg_nav.learning.exact import routes, solver, wave


def arriving_policy(truth, goal):
    """The cells that are sure to reach the goal, their safe moves, and one way of doing so."""
    sure = truth.grid.free
    while True:
        safe = np.isfinite(truth.costs) & (truth.chances @ ~sure == 0) & sure[:, None]
        reached, policy = np.arange(len(sure)) == goal, np.zeros(len(sure), int)
        while (closer := (truth.chances @ reached) * safe * ~reached[:, None]).any():
            policy += closer.argmax(axis=1)
            reached = reached | closer.any(axis=1)
        if (reached == sure).all():
            return np.flatnonzero(sure & (np.arange(len(sure)) != goal)), safe, policy
        sure = reached


def textbook(truth, goal):
    cells, safe, policy = arriving_policy(truth, goal)
    values = np.zeros(len(policy))
    while True:
        equations = np.eye(len(cells)) - truth.chances[cells, policy[cells]][:, cells]
        values[cells] = np.linalg.solve(equations, truth.costs[cells, policy[cells]])
        by_move = np.where(safe, truth.costs + truth.chances @ values, np.inf)[cells]
        better = by_move.min(axis=1) < by_move[range(len(cells)), policy[cells]] * (1 - 1e-13)
        if not better.any():
            return np.where((values > 0) | (np.arange(len(values)) == goal), values, np.inf)
        policy[cells[better]] = by_move[better].argmin(axis=1)


def assert_right(truth, goals, tolerance=1e-3):
    costs = truth.optimum()
    for goal in goals:
        np.testing.assert_allclose(costs[:, goal], textbook(truth, goal), rtol=tolerance)


def awkward(rng):
    """Any mix of walls, drift, traps, one-way cells, jumps and costs of very different sizes."""
    width, height = [(6, 5), (14, 2), (12, 1)][rng.integers(3)]
    walls = rng.random((height, width)) < rng.choice([0, 0.2])
    grid = Grid(width, height, rng.choice([4, 8]), walls)
    size, shape = grid.size, grid.targets.shape
    drift = rng.dirichlet([0.3] * 4, rng.choice([1, size])) * rng.choice([0, 0.3, 0.6])
    _, chances, costs = chain(
        grid, rng.uniform(0, 0.4, size), veer=rng.uniform(0, 0.4), drift=drift
    )
    costs = costs * rng.choice([1, 30, 1e6]) ** rng.random(shape) * rng.choice([1e-6, 1, 1e3])
    costs[rng.random(shape) < rng.choice([0, 0.3])] = np.inf
    for cell, end in rng.choice(grid.cells, (rng.choice([0, 3]), 2)):
        chances[cell] += rng.choice([1e-3, 0.5]) * (np.eye(size)[end] - chances[cell])
    for trap in rng.choice(grid.cells, rng.choice([0, 0, 2])):
        chances[trap] = np.eye(size)[trap]
    return Chain(grid, chances, costs)


def maze(side, rng):
    """Corridors with one way between any two cells."""
    walls, path = np.ones((side, side), bool), [(0, 0)]
    while path:
        y, x = path[-1]
        walls[y, x] = False
        ways = [(y + dy, x + dx) for dy, dx in ((0, 2), (2, 0), (0, -2), (-2, 0))]
        ways = [way for way in ways if min(way) >= 0 and max(way) < side and walls[way]]
        if ways:
            path.append(ways[rng.integers(len(ways))])
            walls[(y + path[-1][0]) // 2, (x + path[-1][1]) // 2] = False
        else:
            path.pop()
    return Grid(side, side, blocked=walls)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0, 10, 100]))
def test_any_model_is_solved_within_the_bound(seed, sweeps):
    truth = awkward(np.random.default_rng(seed))
    with pytest.MonkeyPatch.context() as patch:  # Treat a small floor as large ones are treated.
        patch.setattr(solver, "SMALL_FLOOR", 0)
        patch.setattr(routes, "GOALS_AT_ONCE", 8)
        patch.setattr(wave, "BAND", 5)
        patch.setattr(wave, "MAX_SWEEPS", sweeps)
        assert_right(truth, truth.grid.cells)


def test_the_bound_holds_however_badly_the_wave_does(monkeypatch):
    monkeypatch.setattr(wave, "NEARLY_SETTLED", np.inf)
    assert_right(chain(Grid(23, 23), slip=0.8), [0, 264])


def test_a_maze_with_slow_floor_is_solved(monkeypatch):
    monkeypatch.setattr(solver, "SMALL_FLOOR", 0)
    rng = np.random.default_rng(0)
    grid = maze(21, rng)
    truth = chain(grid, rng.uniform(0, 0.6, grid.size), rng.choice([1, 1, 6], grid.size))
    assert_right(truth, rng.choice(grid.cells, 2))


def test_a_long_corridor_is_solved_with_the_drift_and_against_it():
    assert_right(chain(Grid(600, 1), slip=0.2, drift=(0.4, 0, 0, 0)), [0, 599])


def walk(length, forward):
    """A corridor with one move, which goes forward by that chance and else back."""
    grid, steps = Grid(length, 1), np.eye(length)
    chances = forward * steps[grid.targets[:, 0]] + (1 - forward) * steps[grid.targets[:, 2]]
    return grid, sparse.csr_matrix(np.repeat(chances, 4, axis=0)), np.ones((length, 4))


def test_a_random_walk_takes_the_square_of_the_distance():
    assert solve(*walk(60, 0.5))[0] == pytest.approx([n * (n + 1) for n in range(60)], rel=1e-6)


def test_a_walk_against_the_odds_is_solved_while_floats_can_tell_and_then_refused():
    one_further = 4 * np.cumsum(3.0 ** np.arange(19))
    assert solve(*walk(20, 0.25))[0, 1:] == pytest.approx(one_further.cumsum(), rel=1e-3)
    with pytest.raises(ValueError, match="all but cut off"):
        solve(*walk(50, 0.25))


def test_a_dear_door_between_cheap_rooms_is_paid_once():
    pace = np.ones((5, 9))
    pace[:, 4] = 1e10
    assert_right(chain(Grid(9, 5), slip=0.2, pace=pace.ravel()), [0, 22, 44])


def test_a_dear_stripe_needs_no_policy_iteration(monkeypatch):
    monkeypatch.delattr(solver, "iterate_policies")
    pace = np.ones((8, 20))
    pace[:, 10] = 1e5
    assert_right(chain(Grid(20, 8), slip=0.2, pace=pace.ravel()), [0, 10, 159])
