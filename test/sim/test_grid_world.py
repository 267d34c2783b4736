import numpy as np
import pytest

from dg_nav.sim.grid_world import GridWorld, true_model
from dg_nav.sim.world import World, load_world

EAST, NORTH, WEST = 0, 1, 2


def outcomes(world, cell, action, doors_open=True):
    row = true_model(world, doors_open).transitions[cell * 4 + action]
    return dict(zip(row.indices.tolist(), row.data.tolist(), strict=True))


def test_the_papers_move_lands_on_five_cells_alike():
    expected = dict.fromkeys([45, 44, 46, 35, 55], 0.2)
    assert outcomes(load_world("paper"), 44, EAST) == pytest.approx(expected)


def test_walls_stop_the_move_and_the_push():
    world = World("test", ("..", ".#"), slip=0.4)
    assert outcomes(world, 0, EAST) == pytest.approx({0: 0.9, 2: 0.1})


def test_slip_and_cost_are_those_of_the_tile_left():
    world = World("test", ("*.~.",), drift=(0.1, 0))
    assert outcomes(world, 0, EAST) == pytest.approx({0: 0.2, 1: 0.5, 2: 0.3})
    assert outcomes(world, 1, WEST) == pytest.approx({0: 0.9, 1: 0.1})
    assert true_model(world).costs[:, EAST].tolist() == [1, 1, 6, 1]


def test_steps_follow_the_true_model():
    world = World("test", (".*.", "~#.", "..."), slip=0.3, drift=(0.1, -0.05))
    floor, model = GridWorld(world), true_model(world)
    counts = np.zeros(model.transitions.shape)
    for action in np.random.default_rng(0).integers(4, size=60_000).tolist():
        cell = floor.cell
        step = floor.step(action)
        counts[cell * 4 + action, step.next_cell] += 1
        assert step.cost == model.costs[cell, action]
    tries = counts.sum(axis=1, keepdims=True)
    expected = model.transitions.toarray() * tries
    assert np.all(abs(counts - expected) <= 4 * np.sqrt(expected))


def test_a_door_changes_on_time_but_never_onto_the_robot():
    floor = GridWorld(World("test", (".D.",), door_period=2))
    floor.cell = 0
    seen = []
    for action in [EAST, NORTH, WEST, EAST, EAST, EAST, WEST]:
        floor.step(action)
        seen.append((floor.cell, floor.doors_open))
        assert floor.goal != 1
    assert seen == [(1, True), (1, True), (0, False), (0, True), (1, True), (2, False), (2, False)]


def goals_met(floor, walk_seed):
    goals = []
    for action in np.random.default_rng(walk_seed).integers(4, size=2000).tolist():
        if floor.step(action).arrived:
            assert floor.goal != floor.cell
            goals.append(floor.goal)
    return goals


def test_a_seed_gives_the_same_goals_however_they_are_reached():
    world = World("test", ("...", ".#."), slip=0.2)
    first, second = (goals_met(GridWorld(world, 3), walk)[:40] for walk in (0, 1))
    assert first == second
    assert set(first) == {0, 2, 3, 4, 5}


def test_a_fixed_goal_stays_and_the_robot_is_moved():
    assert set(goals_met(GridWorld(World("test", ("...",)), fixed_goal=2), 0)) == {2}


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="two free tiles"):
        GridWorld(World("test", (".#",)))
    with pytest.raises(ValueError, match="not a free cell"):
        GridWorld(World("test", ("..#",)), fixed_goal=2)
    with pytest.raises(ValueError, match="action"):
        GridWorld(World("test", ("..",))).step(-1)
