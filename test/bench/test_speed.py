from pathlib import Path

import numpy as np
import pytest
from support.commands import figures_of

from dg_nav import Grid, solve
from dg_nav.bench.speed import command, floors, rivals
from dg_nav.learning.kaelbling import AllGoalsLearner


def test_the_command_gives_its_tables_and_plot(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=":")
    monkeypatch.delenv("DG_NAV_TEST_DATA", raising=False)
    monkeypatch.setattr(command, "SOLVE_SIDES", (8,))
    monkeypatch.setattr(command, "TABLE_SIDES", (4,))
    figures = figures_of("bench speed --out", tmp_path)
    assert [row["floor"] for row in figures["solve"]] == list(floors.FLOORS)
    for row in figures["solve"]:
        assert row["error_%"] < 0.1
        assert ("ratio" in row) == rivals.has_mdpsolver()
    assert ("pip install" in figures.get("mdpsolver", "")) != rivals.has_mdpsolver()
    assert [row["side"] for row in figures["relaxation"] + figures["all_goals_update"]] == [4, 4]
    assert Path(figures["plot"]).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("floor", [floors.rooms, floors.clutter])
def test_uneven_floors_have_walls_slow_floor_and_a_pattern_for_each_cell(floor):
    grid, transitions, costs = model = floor(14, np.random.default_rng(0))
    assert not grid.free.all()
    assert set(costs[grid.cells].ravel()) == {1, 6}
    assert len(np.unique(transitions.data)) > len(grid.cells)
    assert np.isfinite(solve(*model)[np.ix_(grid.cells, grid.cells)]).all()


def test_the_yardstick_for_errors_mends_a_poor_guess():
    model = floors.rooms(12, np.random.default_rng(0))
    grid, goal = model.grid, model.grid.cells[0]
    guess = grid.distances_to(goal, grid.passable)[grid.cells]
    costs = command.costs_by_policy_iteration(model, goal, guess)
    np.testing.assert_allclose(costs, solve(*model)[grid.cells, goal], rtol=1e-6)


@pytest.mark.parametrize("setting", rivals.MDPSOLVER_SETTINGS)
def test_mdpsolver_is_given_the_same_problem(setting):
    pytest.importorskip("mdpsolver")
    model = floors.clutter(8, np.random.default_rng(0))
    cells = model.grid.cells
    costs, _ = rivals.mdpsolver_costs(model, cells[-2:], setting)
    np.testing.assert_allclose(costs, solve(*model)[np.ix_(cells, cells[-2:])], 0.005, 0.002)


def test_the_plain_loop_makes_the_same_update():
    learner = AllGoalsLearner(Grid(3, 3))
    learner.table[:] = np.random.default_rng(0).random(learner.table.shape)
    table = learner.table.tolist()
    learner.observe(3, 0, 4, 2.0)
    rivals.looped_update(table, 3, 0, 4, 2.0, learner.alpha)
    np.testing.assert_allclose(table, learner.table)
