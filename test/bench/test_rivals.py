import pytest

from dg_nav.bench.races.entrants import RIVALS, build_learner
from dg_nav.bench.races.model_rivals import DynaQ, PrioritizedSweeping
from dg_nav.bench.races.path_rivals import LastTraversal, WallFinder
from dg_nav.bench.scoring import score
from dg_nav.learning import Grid
from dg_nav.sim.world import World

EAST, NORTH = 0, 1
WALLED = World("test", (".......", ".#####.", "...#...", "...#..."), slip=0.1)


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_starts_from_manhattan_distances(name):
    assert build_learner(name, WALLED, 0).expected_cost(0, 27) == 9


@pytest.mark.parametrize("name", [*RIVALS, "walls-given"])
def test_a_rival_learns_its_way_round_walls_within_the_budget(name):
    learner = build_learner(name, WALLED, 0)
    assert score(learner, WALLED, budget=3000).curve[50:].mean() > 0.9
    assert learner.relax(backups=3) <= 3


def test_an_expected_backup_by_hand():
    learner = PrioritizedSweeping(Grid(2, 1), prior=1)
    for action in range(4):
        learner.observe(0, action, 0, cost=3)
    assert learner.chances[0, EAST].max() == 0.5
    for _ in range(40):
        learner.act(0, 1)
        learner.observe(0, NORTH, 0, cost=3)
    assert learner.expected_cost(0, 1) == pytest.approx(6)  # two tries, at 3 each


def test_a_dyna_step_by_hand():
    learner = DynaQ(Grid(2, 1), alpha=0.25)
    learner.observe(0, EAST, 1, cost=5)
    assert learner.table[0, EAST, 1] == 0.75 * 1 + 0.25 * 5


def test_old_outcomes_fade_with_a_half_life():
    learner = PrioritizedSweeping(Grid(3, 1), prior=1, half_life=200)
    for _ in range(6):
        learner.observe(0, EAST, 0)
    for _ in range(194):
        learner.observe(1, EAST, 2)
    assert learner.chances[0, EAST].max() == pytest.approx(3 / 4)


def test_a_wall_is_found_by_failures_and_cleared_by_standing_there():
    learner = WallFinder(Grid(3, 2), patience=2)
    learner.observe(0, EAST, 0)
    assert learner.act(0, 2) == EAST
    learner.observe(0, EAST, 0)
    assert learner.act(0, 2) == NORTH
    learner.observe(3, EAST, 1)
    assert learner.act(0, 2) == EAST


@pytest.mark.parametrize(("count_retries", "time"), [(False, 3), (True, 5)])
def test_only_the_last_traversal_counts(count_retries, time):
    learner = LastTraversal(Grid(2, 1), count_retries=count_retries)
    for move in [(0, EAST, 1, 9), (1, 2, 0, 1), (0, EAST, 0, 2), (0, EAST, 1, 3)]:
        learner.observe(*move)
    assert learner.expected_cost(0, 1) == time
