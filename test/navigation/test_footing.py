import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.experiences import block, in_turn, laps

from dg_nav.navigation.insight.footing import Footing
from dg_nav.navigation.insight.patches import Patchwork
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.outcome import OUTCOME

FLOOR = block(range(-10, 10), range(-10, 10))
RUG = block(range(-1, 2), range(-1, 2))
SLOW = dict.fromkeys(RUG, 4)


def where(footing, chosen):
    return set(map(tuple, footing.places[chosen].tolist()))


def test_pace_and_loss_are_as_worked_by_hand():
    experience = Experience(0.25)
    for landing, cost in [((1, 0), 3), ((1, 0), 5), ((0, 1), 2)]:
        experience.add((7, -2), (1, 0), landing, cost)
    footing = Footing(experience.snapshot().outcomes())
    assert footing.places.tolist() == [[7, -2]]
    assert (footing.moves, footing.spent, footing.lost, footing.pace) == (3, 10, 8, 5)
    assert footing.slow.all()


def test_slow_floor_is_told_from_unreliable_floor():
    ice = block(range(5, 8), range(5, 8))
    footing = Footing(in_turn(laps(FLOOR, 20, SLOW, dict.fromkeys(ice, 0.5), usual=0.02)))
    assert where(footing, footing.slow) == set(RUG)
    assert set(ice) <= where(footing, footing.unreliable) <= set(block(range(4, 9), range(4, 9)))
    assert not footing.trend.any()


@pytest.mark.parametrize("usual", [0.0, 0.03, 0.1, 0.2])
@pytest.mark.parametrize("count", [2, 30])
def test_a_floor_that_is_alike_everywhere_shows_nothing(usual, count):
    footing = Footing(in_turn(laps(FLOOR, count, usual=usual)))
    assert not (footing.slow | footing.unreliable | (footing.trend != 0)).any()


def test_a_slippery_stretch_does_not_pass_for_what_is_usual_on_a_small_floor():
    corridor, ice = block(range(16), [0]), block(range(6, 11), [0])
    footing = Footing(in_turn(laps(corridor, 30, strays=dict.fromkeys(ice, 0.1))))
    assert len(where(footing, footing.unreliable)) >= 3
    assert where(footing, footing.unreliable) <= set(ice)


def test_one_slow_move_is_not_slow_floor():
    assert not Footing(in_turn(laps(FLOOR, 1, {(0, 0): 6}))).slow.any()


def test_a_rug_that_is_laid_and_then_taken_away_is_noticed_each_time():
    history = [laps(FLOOR, 15), laps(FLOOR, 2, SLOW)]
    laid = Footing(in_turn(*history))
    assert where(laid, laid.trend == 1) == where(laid, laid.slow) == set(RUG)
    assert set(laid.pace[laid.slow]) == {4}
    assert set(laid.former_pace[laid.slow]) == {1}
    assert 400 < laid.changed_ago.min() < 2 * 430

    gone = Footing(in_turn(*history, laps(FLOOR, 15, SLOW), laps(FLOOR, 3)))
    assert where(gone, gone.trend == -1) == set(RUG)
    assert not (gone.slow | gone.unreliable).any()
    assert not gone.lost.any()


def test_what_one_robot_sees_outdates_what_another_saw():
    before, after = laps(FLOOR, 15, SLOW), laps(FLOOR, 3)
    after["origin"] = 2**63 + 5
    assert not Footing(in_turn(before, after)).slow.any()


def test_a_busy_route_counts_as_often_as_it_is_driven():
    """Its records keep 32 moves each, as do those of a way that was given up long ago."""
    experience = Experience(0.25)
    for y, times in ((0, 32), (9, 100)):
        for x in list(range(70)) * times:
            experience.add((x, y), (1, 0), (1, 0), 3)
    footing = Footing(experience.snapshot().outcomes())
    assert where(footing, footing.lost > 0) == set(block(range(70), [9]))


def test_places_touch_by_sides_and_corners():
    floor = Patchwork(np.array([(0, 0), (5, 5), (-1, -1), (0, 0), (2, 0)]))
    labels = floor.patches(np.ones(4, bool))[floor.index]
    assert labels[0] == labels[2] == labels[3]
    assert len({labels[0], labels[1], labels[4]}) == 3


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@given(st.lists(st.tuples(pairs(-2, 1), pairs(-128, 127), pairs(-3, 3), st.floats(1e-6, 1e9))))
@settings(derandomize=True, deadline=None)
def test_any_outcomes_give_sound_figures(moves):
    footing = Footing(np.array([(0, *move, 0) for move in moves], OUTCOME))
    assert (footing.moves >= 1).all()
    assert (np.isfinite(footing.pace) & (footing.pace >= 1)).all()
    assert ((footing.lost >= 0) & (footing.lost <= footing.spent)).all()
    assert not (footing.slow & footing.unreliable).any()
