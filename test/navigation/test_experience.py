import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.memories import columns

from dg_nav.navigation.storage.experience import HISTORY, Experience
from dg_nav.navigation.storage.outcome import OUTCOME

EAST, NORTH = (1, 0), (0, 1)
small = st.tuples(st.integers(-1, 1), st.integers(-1, 1))
drives = st.lists(st.tuples(small, small, small, st.integers(1, 9)), max_size=60)


def listed(experience):
    places, moves, landings, costs = columns(experience)
    pairs = (map(tuple, each) for each in (places, moves, landings))
    return list(zip(*pairs, costs, strict=True))


def driven(drive, **options):
    experience = Experience(0.25, **options)
    for move in drive:
        experience.add(*move)
    return experience


def test_no_experience_has_no_outcomes():
    assert listed(Experience(0.25)) == []


def test_moves_come_back_in_the_order_driven():
    drive = [((-7, 2), EAST, EAST, 1), ((40_000, 0), NORTH, (0, 0), 6.5), ((-7, 2), EAST, NORTH, 2)]
    experience = driven(drive)
    assert listed(experience) == drive


def test_a_record_keeps_its_latest_outcomes():
    experience = driven(((0, 0), EAST, EAST, cost) for cost in range(1, HISTORY + 11))
    assert columns(experience)[3] == list(range(11, HISTORY + 11))


def test_the_oldest_outcome_makes_room():
    experience = driven((((x, 0), EAST, EAST, 1) for x in (1, 2, 1, 3)), capacity=3)
    assert [x for x, _ in columns(experience)[0]] == [2, 1, 3]


@pytest.mark.parametrize("cost", [0, -1, math.nan, math.inf])
def test_a_cost_that_would_spoil_the_saved_file_is_refused(cost):
    with pytest.raises(ValueError, match="positive and finite"):
        Experience(0.25).add((0, 0), EAST, EAST, cost)


@settings(derandomize=True, deadline=None)
@given(drives, drives)
def test_a_restart_from_a_snapshot_changes_nothing(before, after):
    experience = driven(before)
    snapshot = experience.snapshot()
    for move in after:
        experience.add(*move)
    restarted = Experience.from_snapshot(snapshot)
    for move in after:
        restarted.add(*move)
    assert np.array_equal(restarted.snapshot().outcomes(), experience.snapshot().outcomes())


@settings(derandomize=True, deadline=None)
@given(drives)
def test_experience_stays_bounded_and_keeps_the_last_move(drive):
    kept = listed(driven(drive, capacity=HISTORY))
    assert len(kept) <= HISTORY
    assert kept[-1:] == drive[-1:]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 2), st.integers(0, 1), st.integers(1, 99))), st.randoms())
def test_merging_heeds_neither_order_nor_repeats_even_when_full(moves, random):
    busy = [(1, 0, order) for order in range(10, 60)]
    rows = [(origin, (x, 0), EAST, EAST, 1, order) for origin, x, order in moves + busy]
    repeated = rows + random.sample(rows, 20)
    random.shuffle(repeated)
    one, other = (Experience(0.25, capacity=HISTORY + 3) for _ in range(2))
    one.merge(np.array(rows, OUTCOME).tobytes())
    news = other.merge(np.array(repeated, OUTCOME).tobytes())
    assert len(set(news)) == len(news)
    assert one.ledger.digest == other.ledger.digest
    assert other.merge(np.array(rows, OUTCOME).tobytes()) == []


def test_what_a_peer_has_forgotten_is_gone_at_once_and_its_room_soon_after():
    experience = driven((((x, 0), EAST, EAST, 1) for x in range(1000)), origin=1)
    experience.merge_horizons({1: 900, 2: 5000})
    assert columns(experience)[0] == [[x, 0] for x in range(900, 1000)]
    experience.sweep()
    assert 800 < experience.ledger.count < 1000
    while not experience.is_swept:
        experience.sweep()
    assert experience.ledger.count == 100
