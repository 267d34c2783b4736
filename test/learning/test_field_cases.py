"""Faults that people have met with learning navigators."""

import numpy as np
import pytest
from support.chains import chain, drawn

from dg_nav import Grid, make_learner

# From corner 0 to corner 6 is 6 moves through DOOR, or 14 the long way round.
LOOP = drawn(".......", ".#####.", ".#####.", ".#####.", ".......")
DOOR, ENDS = 3, (0, 6)
SHUT = drawn("...#...", ".#####.", ".#####.", ".#####.", ".......")

walls_given_or_not = pytest.mark.parametrize("grid", [LOOP, Grid(7, 5)], ids=["map", "no map"])


def shuttle(learner, truth, trips, mishap=lambda: None, seed=0):
    """Go back and forth, and return each trip's cost. `mishap` can fail a move into the door."""
    rng, cell, spent = np.random.default_rng(seed), ENDS[0], np.zeros(trips)
    for trip in range(trips):
        goal = ENDS[1 - trip % 2]
        while cell != goal:
            move = learner.act(cell, goal)
            end, cost = truth.step(rng, cell, move), truth.costs[cell, move]
            if end == DOOR and (lost := mishap()):
                end, cost = cell, lost
            learner.observe(cell, move, end, cost)
            learner.relax()
            cell = end
            spent[trip] += cost
            assert spent[trip] < 500, "the robot is getting nowhere"
    return spent


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("moves", [4, 8])
def test_an_untrained_table_heads_straight_for_the_goal(seed, moves):
    grid = Grid(7, 7, moves)
    assert shuttle(make_learner("default", grid, seed), chain(grid), 1) == [6]


@walls_given_or_not
def test_a_shut_door_brings_a_prompt_detour_and_is_found_open_again(grid):
    learner = make_learner("default", grid)
    shuttle(learner, chain(LOOP), 20)
    while_shut = shuttle(learner, chain(SHUT), 100)
    assert while_shut[0] < 60
    assert while_shut[4:].mean() < 15.5
    assert (shuttle(learner, chain(LOOP), 200)[-50:] == 6).all()


def test_one_blocked_move_between_open_cells_is_driven_round():
    grid = Grid(7, 2, blocked=np.zeros((2, 7)))
    passable = grid.passable.reshape(2, 7, 4).copy()
    passable[0, 5, 0] = passable[0, 6, 2] = False
    spent = shuttle(make_learner("default", grid), chain(Grid(7, 2, passable=passable)), 40)
    assert np.median(spent[10:]) == 8


def test_the_only_way_found_shut_is_dear_but_not_given_up():
    learner = make_learner("default", drawn("...."))
    for _ in range(10):
        learner.observe(1, 0, 1)
    assert 20 < learner.expected_cost(0, 3) < learner.cautious_cost(0, 3) < np.inf
    assert learner.act(1, 3) == 0
    learner.observe(1, 0, 2)
    assert learner.expected_cost(0, 3) < 10


@walls_given_or_not
def test_the_cautious_cost_does_not_trust_untried_floor(grid):
    learner = make_learner("default", grid)
    allowed = learner.cautious_cost(*ENDS)
    assert learner.expected_cost(*ENDS) == 6
    truth = chain(LOOP, slip=0.2, pace=1.2)
    spent = [shuttle(make_learner("default", grid), truth, 1, seed=seed)[0] for seed in range(20)]
    assert np.median(spent) > learner.expected_cost(*ENDS)
    assert np.mean(np.array(spent) < allowed) >= 0.8


@walls_given_or_not
@pytest.mark.parametrize("first_failure", [0, 1, 29])
@pytest.mark.parametrize("cost", [1.0, 40.0])
def test_one_failure_in_thirty_does_not_spoil_the_best_route(grid, first_failure, cost):
    crossings = iter(range(10**6))
    learner = make_learner("default", grid)
    spent = shuttle(
        learner, chain(LOOP), 150, lambda: cost * (next(crossings) % 30 == first_failure)
    )
    assert np.mean(spent[50:] == 6) > 0.9


@walls_given_or_not
def test_a_longer_quicker_route_beats_a_slow_patch_even_a_new_one(grid):
    learner, slow = make_learner("default", grid), np.ones(35)
    slow[2:5] = 6
    shuttle(learner, chain(LOOP), 40)
    spent = shuttle(learner, chain(LOOP, pace=slow), 60)
    assert np.mean(spent[10:] == 14) > 0.9
