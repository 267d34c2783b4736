import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.learning.beliefs.evidence import DISBELIEF, Evidence
from dg_nav.learning.rows import Pool, PooledRows


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6))
def test_pooled_rows_read_like_arrays_and_keep_each_row_once(seed):
    rng, pool = np.random.default_rng(seed), Pool((2, 3))
    pooled, plain = [PooledRows(pool, 30) for _ in range(2)], np.zeros((2, 30, 2, 3), np.float32)
    for which in rng.integers(2, size=40):
        cells = rng.choice(30, 12, replace=False)
        pooled[which][cells] = plain[which][cells] = rng.random((12, 2, 3)) < 0.2
        for index in (slice(None), 3, (3, 1), (cells, cells % 2)):
            for one, other in zip(pooled, plain, strict=True):
                np.testing.assert_array_equal(one[index], other[index])
    assert pool.rows.any(axis=(1, 2)).sum() <= 2**6


def test_evidence_is_scaled_floored_and_true_to_a_fifth_of_a_percent():
    evidence, likelihoods = Evidence(2_000, 500), np.geomspace(1e-9, 4, 500)
    evidence[np.arange(5, 1_500)] = np.tile(likelihoods, (1_495, 1))
    np.testing.assert_allclose(evidence[1_499], np.maximum(likelihoods / 4, DISBELIEF), rtol=0.002)
    np.testing.assert_allclose(evidence[np.array([0, 2_000])], 1, rtol=1e-6)
    assert evidence.cells.tolist() == list(range(5, 1_500))


def test_only_rows_that_are_all_but_equal_are_shared():
    rows = PooledRows(Pool((3,)), 4)
    given = np.array([[0.3, 0.7, 0], [0.3001, 0.6999, 0], [0.3, 0.7, 1e-9], [0.302, 0.698, 0]])
    rows[np.arange(4)] = given
    np.testing.assert_allclose(rows[:], given[[0, 0, 2, 3]], rtol=1e-6)
