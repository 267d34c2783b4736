import numpy as np
import pytest
from support.chains import chain, drawn

from dg_nav import Grid, make_learner
from dg_nav.learning.kaelbling import blend, boltzmann

EAST, WEST = 0, 2


def test_the_update_and_the_choice_on_hand_worked_numbers():
    assert blend(np.array(10.0), 4.0, alpha=0.9) == pytest.approx(4.6)
    assert boltzmann(np.array([0.0, 0.1 * np.log(3)]), 0.1) == pytest.approx([0.25, 0.75])


def test_q_learning_discounts_the_reward_at_the_goal():
    learner = make_learner("q", Grid(3, 1))
    learner.act(1, 2)
    learner.observe(1, EAST, 2)
    learner.observe(0, EAST, 1)
    assert learner.table[:2, EAST, 2] == pytest.approx([0.9 * 0.9 * 0.9, 0.9])


def test_dg_learning_updates_only_the_goal_last_asked_for():
    learner = make_learner("dg", Grid(3, 1))
    learner.act(0, 2)
    learner.observe(0, EAST, 1, cost=2.0)
    assert learner.table[0, EAST].tolist() == [0, 0, 1.8]


def test_all_goals_updates_every_goal_but_the_cell_just_left():
    learner = make_learner("dg-all-goals", drawn("..."))
    learner.observe(0, EAST, 1)
    learner.observe(1, WEST, 0)
    assert learner.table[0, EAST] == pytest.approx([0, 0.9, 0.9])
    assert learner.table[1, WEST] == pytest.approx([0.9, 0, 0.9 * 1.9])


def test_only_a_learner_given_no_walls_tries_the_edge_of_the_grid():
    for grid, moves in ((Grid(3, 1), {0, 1, 2, 3}), (drawn("..."), {EAST})):
        learner = make_learner("dg", grid)
        assert {learner.act(0, 2) for _ in range(50)} == moves


def test_the_cautious_cost_does_not_trust_a_raw_table():
    learner = make_learner("dg", drawn("....."))
    assert (learner.expected_cost(0, 4), learner.cautious_cost(0, 4)) == (0, 12)


def test_floyd_warshall_in_small_steps_finds_every_shortest_path_from_single_moves():
    grid = drawn("...", ".#.", ".#.")
    learner = make_learner("dg-relaxation", grid, alpha=1.0, initial=100.0)
    for cell, move in np.argwhere(grid.passable):
        learner.observe(cell, move, grid.targets[cell, move])
    for _ in range(7**2):
        learner.relax(backups=1)
    for goal in grid.cells:
        assert (learner.costs_to(goal) == grid.distances_to(goal, grid.passable)).all()
    assert learner.action_costs_to(2)[1, WEST] >= 3, "a bad move must not look like the best"


def test_updating_all_goals_is_several_times_better_on_the_papers_world():
    truth = chain(Grid(10, 10), slip=0.8)
    one, every = (
        truth.drive(make_learner(name, truth.grid), 10_000)[0] for name in ("dg", "dg-all-goals")
    )
    assert every > 3 * one


def test_a_table_too_large_is_refused():
    with pytest.raises(ValueError, match="limit"):
        make_learner("dg", Grid(200, 200))
