import numpy as np
import pytest

from dg_nav.bench.races.path_rivals import ShortestPaths
from dg_nav.bench.scoring import honesty, optimum, score
from dg_nav.learning import Learner
from dg_nav.sim.grid_world import walled_grid
from dg_nav.sim.world import World, load_world


class Oracle(Learner):
    """Knows the exact costs while the doors are open, and overstates them by a factor."""

    def __init__(self, world, factor=1.0):
        super().__init__(walled_grid(world))
        self.best, self.factor = optimum(world), factor

    def action_costs_to(self, goal):
        return self.factor * self.best.model.move_values(self.best.costs[:, goal])

    def _learn(self, *move):
        pass


@pytest.mark.parametrize(
    ("name", "trip"),
    [("paper", 9.334), ("rooms", 16.256), ("office", 14.939), ("shortcut", 17.037)],
)
def test_the_optimal_mean_trips_of_the_reference_worlds(name, trip):
    assert optimum(load_world(name)).mean_trip == pytest.approx(trip, abs=1e-3)


def test_the_excess_of_a_move_by_hand():
    best = optimum(World("test", ("~..",)))
    east, north, west = 0, 1, 2
    excess = best.excess(np.full(3, 1), np.array([east, north, west]), np.full(3, 2))
    assert excess == pytest.approx([0, 1, 7])


def test_the_best_policy_scores_one():
    world = World("test", ("..~.", ".#..", "..*."), slip=0.2)
    result = score(Oracle(world), world, budget=8000)
    assert (result.share, result.early_share) == pytest.approx((1, 1), abs=1e-3)
    assert result.goal_share == pytest.approx(1, abs=0.05)


def test_both_forms_of_the_share_agree_for_a_poor_policy():
    world = load_world("shortcut")
    result = score(ShortestPaths(walled_grid(world)), world, budget=60_000)
    assert result.share == pytest.approx(0.57, abs=0.03)
    assert result.goal_share == pytest.approx(result.share, abs=0.03)
    assert result.curve.mean() == pytest.approx(result.share)


def test_each_period_of_a_door_has_its_own_optimum():
    world = World("test", (".D.", ".#.", "..."), door_period=500)
    curve = score(Oracle(world), world, budget=1000).curve
    assert curve[:50] == pytest.approx(1, abs=1e-3)
    assert curve[-20:] == pytest.approx(0, abs=1e-3)  # It pushes at the shut door for ever.


def test_a_world_in_two_parts_is_refused():
    with pytest.raises(ValueError, match="cannot reach each other while the doors are shut"):
        optimum(World("test", (".D.",)), doors_open=False)


@pytest.mark.parametrize(("factor", "share"), [(1, 1), (1.04, 1), (1.06, 0), (0.9, 0)])
def test_honesty_compares_claims_with_the_true_cost(factor, share):
    world = World("test", ("..~", ".#.", "..."), slip=0.3)
    assert honesty(Oracle(world, factor), world) == share
