"""The rules by which moves become beliefs, on hand-worked numbers."""

import numpy as np
import pytest

from dg_nav import Grid
from dg_nav.learning.beliefs.barriers import opening_rate
from dg_nav.learning.beliefs.closures import scale_odds
from dg_nav.learning.beliefs.logbook import DEPTH, Logbook
from dg_nav.learning.beliefs.paces import beyond_noise, since_change, without_outlier
from dg_nav.learning.beliefs.patterns import catalogue
from dg_nav.learning.beliefs.quirks import with_quirks
from dg_nav.learning.model import until_leaving
from dg_nav.learning.stencil import Stencil


def test_a_self_loop_becomes_more_tries():
    chances, tries = until_leaving(np.array([[[0.75, 0.2, 0.05]]]), np.array([True, False, False]))
    assert chances[0, 0] == pytest.approx([0, 0.8, 0.2])
    assert tries == pytest.approx(4)


def test_bayes_rule_in_odds():
    assert scale_odds(np.array(0.2), 12.0) == pytest.approx(0.75)


def test_a_door_that_reopens_four_times_as_often_is_retried_twice_as_often():
    time_shut = np.array(5000.0)
    assert opening_rate(np.array(3), time_shut) == 2 * opening_rate(np.array(0), time_shut)


def test_one_slow_move_among_many_is_cut_down_but_two_count():
    paces = np.array([[1, 30, 1, 1], [1, 30, 30, 1], [6, 0, 0, 0], [30, 0, 0, 0]], float)
    assert without_outlier(paces).max(axis=1).tolist() == [1.6, 30, 6, 8]


@pytest.mark.parametrize(
    ("newest_first", "kept"),
    [([6, 6, 1, 1, 1], 2), ([6, 1, 1, 1, 1], 5), ([1, 6, 6, 6, 0], 1), ([6, 6, 1, 6, 1], 5)],
)
def test_a_change_of_floor_drops_the_older_moves(newest_first, kept):
    assert since_change(np.array([newest_first], float), np.zeros((1, 5))).sum() == kept


def test_a_slope_is_not_a_change():
    assert since_change(np.array([[3.0, 3, 1, 1]]), np.array([[0, 0, 2, 2]])).all()


def test_only_differences_beyond_noise_are_kept():
    assert beyond_noise(np.array([0.2, -0.3, 0.5]), np.array(0.01)) == pytest.approx(
        [0, -0.15, 0.5]
    )


def test_only_a_move_that_keeps_defying_its_pattern_has_a_quirk():
    chances = np.tile([0.9, 0.1, 0.0], (2, 1))
    once, always = with_quirks(chances, np.array([[9, 0, 1], [0, 0, 9]]))
    assert once.tolist() == [0.9, 0.1, 0.0]
    assert always == pytest.approx([0.09, 0.01, 0.9])


@pytest.mark.parametrize("moves", [4, 8])
def test_planning_and_inference_share_one_account_of_motion(moves):
    stencil, rng = Stencil(Grid(3, 3, moves)), np.random.default_rng(0)
    patterns = catalogue(tuple(map(tuple, stencil.steps.tolist())))[0][::17]
    first, second = rng.random((1, moves + 1)), rng.random((1, moves + 1, moves + 1))
    ends = stencil.spread(patterns, first[None], np.repeat(second, len(patterns), axis=0))
    np.testing.assert_allclose(ends.sum(axis=2), 1, rtol=1e-5)
    for slot in range(len(stencil.offsets)):
        explained = (patterns * stencil.explain(slot, first, second)).sum(axis=(2, 3))
        np.testing.assert_allclose(ends[:, :, slot], explained, atol=1e-6)


def test_a_far_landing_takes_the_nearest_slot_in_its_direction():
    stencil = Stencil(Grid(20, 20, 8))
    assert stencil.offsets[stencil.slot_of(0, 5 * 20 + 10)].tolist() == [2, 1]
    assert stencil.offsets[stencil.slot_of(21, 0)].tolist() == [-1, -1]


def test_the_logbook_is_the_same_filled_in_bulk():
    cells, paces = np.random.default_rng(0).integers(3, size=90), np.arange(1.0, 91)
    singly, in_bulk = Logbook(4), Logbook(4)
    for cell, pace in zip(cells, paces, strict=True):
        singly.add(cell, 0, 0, pace, 1.0, 0)
    in_bulk.add_many(cells[:80], paces=paces[:80])
    in_bulk.add_many(cells[80:], paces=paces[80:])
    assert (singly.paces == in_bulk.paces).all()
    assert singly.paces[0].tolist() == paces[cells == 0][::-1][:DEPTH].tolist()
