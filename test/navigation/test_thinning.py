import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.insight.footing import Footing
from dg_nav.navigation.storage import thinning
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.thinning import ALWAYS_KEPT, LEAST_ROOM, room_for

EAST = (1, 0)
SLACK = 100  # moves that wait for the next search


def drive(experience, places, cost=1):
    for x in places:
        experience.add((int(x), 0), EAST, EAST, cost)
        experience.thin()
    return experience


def test_room_is_five_moves_a_place_on_a_large_floor():
    assert (room_for(100), room_for(30_000)) == (10_000, 150_000)


def test_long_driving_adds_nothing_and_the_avoided_rug_is_remembered_but_loses_no_time():
    experience = drive(Experience(0.25), list(range(-50, 0)) * 6, cost=3)
    drive(experience, np.arange(3 * LEAST_ROOM) % 1000)
    outcomes = experience.snapshot().outcomes()
    assert LEAST_ROOM <= len(outcomes) < LEAST_ROOM + SLACK
    assert (np.diff(outcomes["order"][50 * ALWAYS_KEPT :]) == 1).all()
    footing = Footing(outcomes)
    assert sorted(footing.places[footing.slow, 0]) == list(range(-50, 0))
    assert footing.lost.sum() == 0


def test_a_larger_file_opens_whole_and_only_new_moves_push_old_ones_out():
    stored = Experience(0.25)
    for x in range(2 * LEAST_ROOM):
        stored.add((x % 1000, 0), EAST, EAST, 1)
    experience = Experience.from_snapshot(stored.snapshot())
    for _ in range(100):
        experience.thin()
    assert experience.ledger.digest == stored.ledger.digest
    assert 300 - SLACK < stored.ledger.count - drive(experience, range(300)).ledger.count <= 300


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 999), st.integers(1, 400))
def test_each_place_keeps_its_last_moves_within_the_room(seed, width):
    places = np.random.default_rng(seed).exponential(width / 4, 2000).astype(int).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(thinning, "LEAST_ROOM", 200)
        experience = drive(Experience(0.25), places)
        assert experience.ledger.count < room_for(len(set(places))) + SLACK
    orders = set(experience.snapshot().outcomes()["order"].tolist())
    for place in set(places):
        assert orders >= set(1 + np.flatnonzero(np.equal(places, place))[-ALWAYS_KEPT:])
