"""What every learner promises."""

import numpy as np
import pytest
from support.chains import chain, drawn

from dg_nav import Grid, make_learner
from dg_nav.learning import ABLATIONS, LEARNERS

every_learner = pytest.mark.parametrize("name", LEARNERS)


@every_learner
def test_it_drives_by_passable_moves_and_repeats_with_its_seed(name):
    truth = chain(drawn("....", ".##.", "....", moves=8), slip=0.2)
    first, second = (truth.drive(make_learner(name, truth.grid, seed=3), 150)[1] for _ in range(2))
    assert truth.grid.passable[first[0], first[1]].all()
    assert np.array_equal(first, second)


@every_learner
def test_walls_and_sealed_rooms_cost_inf(name):
    grid = drawn("..#.")
    learner = make_learner(name, grid)
    assert np.isinf(learner.costs_to(0)).tolist() == [False, False, True, True]
    assert np.isinf(learner.costs_to(2)).all()
    assert learner.expected_cost(1, 1) == learner.cautious_cost(1, 1) == 0
    assert learner.expected_cost(0, 3) == learner.cautious_cost(0, 3) == np.inf
    assert np.isinf(learner.action_costs_to(0)[~grid.passable]).all()
    assert learner.act(0, 3) == learner.act(0, 2) == 0
    assert learner.act(3, 0) in range(4)
    assert (learner.move_costs() == 1).all()


@every_learner
def test_moves_close_and_reopen(name):
    grid = Grid(3, 1, blocked=[[False] * 3])
    learner, passable = make_learner(name, grid), grid.passable.copy()
    passable[1, 0] = False
    learner.set_passable(passable)
    assert learner.expected_cost(0, 2) == np.inf
    assert learner.act(1, 2) == 2
    learner.set_passable(np.ones_like(passable))
    assert learner.expected_cost(0, 2) < np.inf
    assert learner.act(0, 2) == 0


@every_learner
@pytest.mark.parametrize("rows", [["."], ["#"]])
def test_a_floor_with_nowhere_to_go(name, rows):
    learner = make_learner(name, drawn(*rows))
    learner.recall([], [], [], [])
    learner.relax()
    assert learner.act(0, 0) in range(4)
    assert learner.expected_cost(0, 0) == (0 if rows == ["."] else np.inf)


@every_learner
def test_a_budget_may_be_a_whole_float_and_a_negative_one_is_empty(name):
    first, second = (make_learner(name, Grid(4, 4)) for _ in range(2))
    assert first.relax(-1) == first.keep_up(0) == 0
    assert first.relax(20.0) == second.relax(20)


@pytest.mark.parametrize("name", ["default", "dg"])
@pytest.mark.parametrize(
    ("call", "arguments", "cause"),
    [
        ("act", (-1, 0), "cell"),
        ("act", (0, 3), "goal"),
        ("expected_cost", (0.5, 1), "cell"),
        ("costs_to", (9,), "goal"),
        ("observe", (0, 4, 1), "action"),
        ("observe", (0, 0, 2), "blocked"),
        ("observe", (0, 0, 1, float("nan")), "cost"),
        ("observe", (0, 0, 1, 0.0), "cost"),
        ("observe", (0, 0, 1, 1e300), "cost"),
        ("observe", (0, 0, 1, "1"), "cost"),
        ("relax", (2.5,), "backups"),
        ("relax", (float("inf"),), "backups"),
        ("keep_up", ("20",), "backups"),
        ("recall", (["0"], [0], [1], [1.0]), "cells"),
        ("recall", ([0], [0, 0], [1], [1.0]), "actions"),
        ("recall", ([0], [0], [7], [1.0]), "next_cells"),
        ("recall", ([0], [0], [1], [-1.0]), "costs"),
        ("set_passable", (np.ones((3, 8)),), "passable"),
    ],
)
def test_bad_input_is_named(name, call, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(make_learner(name, drawn("..#")), call)(*arguments)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("defualt", {}, "defualt.*default"),
        ("dg", {"alpah": 0.5}, "alpah.*alpha"),
        ("dg", {"alpha": 2}, "alpha"),
        ("q", {"gamma": "high"}, "gamma"),
        ("default", {"optimism": 0}, "optimism"),
        ("default", {"sharing": "no"}, "sharing"),
    ],
)
def test_bad_names_and_settings_are_named(name, settings, cause):
    with pytest.raises(ValueError, match=cause):
        make_learner(name, Grid(2, 2), **settings)


@pytest.mark.parametrize("name", ABLATIONS)
def test_every_ablation_still_learns(name):
    truth = chain(drawn(".....", ".###.", "....."), slip=0.2)
    assert truth.drive(make_learner(name, Grid(5, 3)), 600)[0] > 0.85
