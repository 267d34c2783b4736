import pytest

from dg_nav.bench.explore import Trial, run_trial, speedup
from dg_nav.sim.world import World


def test_the_speedup_is_where_the_mean_error_of_random_goals_crosses_that_of_exploring():
    errors = [0.4, 0.3, 0.2, 0.2, 0.15, 0.1, 0.2, 0.1]  # one each quarter of exploring's time
    assert speedup([Trial(100, 0.125, 0.5, errors)]) == pytest.approx(1.375)
    assert speedup([Trial(100, 0.01, 0.5, errors)]) == 2


def test_exploring_a_small_room_cuts_the_error():
    trial = run_trial(World("small", ("....", "..~.", "....")), seed=0)
    assert trial.error < 0.75 * trial.first_error
    assert len(trial.random_errors) == 12
