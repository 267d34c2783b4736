from functools import reduce
from operator import xor

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.storage.ledger import PAGE, Ledger
from dg_nav.navigation.storage.outcome import OUTCOME, SIZE, hash_of, order_of, rank, split


def everything_in(ledger, start, end):
    outcomes, spans = ledger.describe(start, end, most_spans=3)
    assert len(spans) <= 3
    assert len(outcomes) <= PAGE * SIZE
    return split(outcomes) + [each for span in spans for each in everything_in(ledger, *span[:2])]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 999), st.integers(0, 999), st.integers(0, 499), st.integers(1, 500))
def test_pages_hashes_and_descriptions_agree_with_a_plain_list(seed, removed, start, length):
    rows = np.zeros(1000, OUTCOME)
    rows["origin"], rows["order"] = range(1000), np.random.default_rng(seed).integers(0, 500, 1000)
    ledger, outcomes = Ledger(), split(rows.tobytes())
    for outcome in outcomes:
        ledger.add(outcome)
    for outcome in outcomes[:removed]:
        ledger.remove(outcome)
    kept = outcomes[removed:]
    within = [each for each in kept if start <= order_of(each) < start + length]
    assert (ledger.count, ledger.oldest()) == (len(kept), min(kept, key=rank))
    assert ledger.digest == reduce(xor, map(hash_of, kept))
    assert ledger.digest_of(start, start + length) == reduce(xor, map(hash_of, within), 0)
    assert sorted(everything_in(ledger, start, start + length)) == sorted(within)
