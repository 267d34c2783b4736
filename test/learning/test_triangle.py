import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.chains import chain

from dg_nav import Grid
from dg_nav.learning.model import relaxed
from dg_nav.learning.planning.outlook import Outlook
from dg_nav.learning.planning.table import Table
from dg_nav.learning.planning.triangle import UpperBounds
from dg_nav.learning.stencil import Stencil


def true_outlook(truth):
    stencil = Stencil(truth.grid)
    outlook, cells = Outlook(stencil), np.arange(stencil.count)
    chances = np.take_along_axis(truth.chances, outlook.neighbours[:, None], axis=2)
    chances *= (stencil.around < stencil.count)[:, None]
    outlook.update(cells, chances, chances, np.ones(truth.costs.shape), truth.costs)
    return outlook


def test_a_waypoint_lowers_only_what_it_beats():
    costs, onward = np.array([0.0, 2.0, 9.0, 4.0]), np.array([2.0, 0.0, 3.0, 3.0])
    assert relaxed(costs, 1, onward).tolist() == [0, 2, 5, 4]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([4, 8]))
def test_with_the_true_model_no_relaxation_goes_below_the_exact_cost(seed, moves):
    rng = np.random.default_rng(seed)
    truth = chain(Grid(4, 3, moves), rng.uniform(0, 0.8, 12), rng.uniform(1, 6, 12))
    exact, outlook = truth.optimum(), true_outlook(truth)
    table = Table(outlook)
    bounds = UpperBounds(outlook, table)
    for _ in range(300):
        bounds.relax(int(rng.integers(2, 20)))
        assert (bounds.values >= exact * (1 - 1e-5)).all()
    np.testing.assert_allclose(bounds.values, exact, rtol=1e-3)


def test_relaxing_noisy_estimates_drifts_low_which_is_why_only_bounds_are_relaxed():
    exact = chain(Grid(10, 10), slip=0.8).optimum()
    noisy = exact * np.random.default_rng(0).lognormal(-0.02, 0.2, exact.shape)
    for via in range(100):
        noisy = relaxed(noisy, via, noisy[via])
    assert noisy.mean() < 0.93 * exact.mean()
