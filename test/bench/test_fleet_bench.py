import math

import pytest
from support.commands import error_of, figures_of

from dg_nav.bench.fleet.command import Race, _row, reaches
from dg_nav.bench.fleet.robots import Team
from dg_nav.bench.races.path_rivals import ShortestPaths
from dg_nav.bench.scoring import optimum
from dg_nav.sim.grid_world import walled_grid
from dg_nav.sim.world import World

RUG = World("rug", ("...", ".~.", "..."), slip=0.0)


def test_the_share_is_the_mean_over_all_trips():
    # Of 72 trips, 4 go straight over the rug for 7 and not round it for 4. Ties may cost 12 more.
    learner, best = ShortestPaths(walled_grid(RUG)), optimum(RUG)
    assert not reaches(learner, best, target=1 - 4 * (3 / 7) / 72 + 1e-6)
    assert reaches(learner, best, target=0.85)


def test_each_robot_of_a_team_is_told_of_every_move_once():
    team = Team(RUG, seed=0, size=3)
    team.run_until(40.5)
    held = [member.experience.ledger.count for member in team.members]
    assert held == [held[0]] * 3
    assert held[0] > 41
    assert team.members[0].learner.floor.now == held[0]


def test_a_run_that_falls_short_leaves_no_mean_time():
    row = _row([Race(1, 0, 50.0, 0.0), Race(1, 1, math.inf, 0.0)])
    assert row["reached"] == 1
    assert math.isnan(row["time"])


def test_the_command_gives_the_speedup_at_the_top(tmp_path):
    (world := tmp_path / "nook.yaml").write_text("floor: |\n  ..#..\n  .....\n")
    figures = figures_of("bench fleet --seeds 2 --world", world, "--out", tmp_path)
    alone, together = figures["results"]
    assert figures["speedup"] == pytest.approx(alone["time"] / together["time"])
    assert (alone["robots"], together["robots"], together["reached"]) == (1, 4, 2)


def test_a_world_with_doors_is_refused():
    assert "has doors" in error_of("bench fleet --world door")
