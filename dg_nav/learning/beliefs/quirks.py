"""Single moves that behave like no pattern: a ramp, a conveyor, a sill that catches one way."""

from __future__ import annotations

import numpy as np
from scipy.special import expit, gammaln

QUIRK_ODDS = 1e-4  # Before any evidence.
PSEUDO_COUNT = 0.1  # For each slot, in the Dirichlet prior of a move with a quirk.
LEAST_CHANCE = 0.01  # Of any outcome, so that one freak does not refute a pattern.


def with_quirks(chances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Predicted chances `[..., slot]`, replaced by the `counts` as far as these refute them."""
    seen = counts > 0
    totals, prior_total = counts.sum(axis=-1), PSEUDO_COUNT * counts.shape[-1]
    terms = np.zeros(counts.shape)
    terms[seen] = (
        gammaln(counts[seen] + PSEUDO_COUNT)
        - gammaln(PSEUDO_COUNT)
        - counts[seen] * np.log(np.maximum(chances[seen], LEAST_CHANCE))
    )
    log_odds = terms.sum(axis=-1) + gammaln(prior_total) - gammaln(totals + prior_total)
    quirk = expit(log_odds + np.log(QUIRK_ODDS))
    quirky = quirk > 0.1
    own = (counts[quirky] + chances[quirky]) / (totals[quirky, None] + 1)
    chances = chances.copy()
    chances[quirky] += quirk[quirky, None] * (own - chances[quirky])
    return chances
