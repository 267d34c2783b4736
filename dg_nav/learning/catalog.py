"""Learners by name."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

from dg_nav.learning.default import DefaultLearner
from dg_nav.learning.grid import Grid
from dg_nav.learning.kaelbling import AllGoalsLearner, DGLearner, QLearner, RelaxingLearner
from dg_nav.learning.learner import Learner

# The default learner, each with one thing changed.
_VARIANTS: dict[str, Callable[..., Learner]] = {
    "no-optimism": partial(DefaultLearner, optimism=1.0),
    "no-sharing": partial(DefaultLearner, sharing=False),
    "no-forgetting": partial(DefaultLearner, forgetting=False),
    "no-priorities": partial(DefaultLearner, priorities=False),
    "no-refinement": partial(DefaultLearner, refinement=False),
    "with-triangle": partial(DefaultLearner, triangle=True),
}
_BUILDERS: dict[str, Callable[..., Learner]] = {
    "default": DefaultLearner,
    "q": QLearner,
    "dg": DGLearner,
    "dg-all-goals": AllGoalsLearner,
    "dg-relaxation": RelaxingLearner,
    **_VARIANTS,
}
LEARNERS = tuple(_BUILDERS)
ABLATIONS = tuple(_VARIANTS)


def make_learner(name: str, grid: Grid, seed: int = 0, **settings: Any) -> Learner:
    """A fresh learner: `name` is one of `LEARNERS`, and `settings` override its defaults."""
    if name not in LEARNERS:
        raise ValueError(f"unknown learner {name!r}: choose from {', '.join(LEARNERS)}")
    return checked_build(name, _BUILDERS[name], grid, seed, settings)


def checked_build(
    name: str, build: Callable[..., Learner], grid: Grid, seed: int, settings: dict[str, Any]
) -> Learner:
    """Build a learner, refusing any setting that it lacks or that is of the wrong kind."""
    parameters = inspect.signature(build).parameters
    defaults = {
        key: each.default for key, each in parameters.items() if key not in ("grid", "seed")
    }
    for key, value in settings.items():
        if key not in defaults:
            raise ValueError(f"learner {name!r} has no setting {key!r}, only {', '.join(defaults)}")
        if isinstance(defaults[key], bool) and value not in (True, False):
            raise ValueError(f"{key} must be true or false, not {value!r}")
        if not isinstance(value, Real):
            raise ValueError(f"{key} must be a number, not {value!r}")
    return build(grid, seed, **settings)
