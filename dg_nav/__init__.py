"""A navigator that learns, from its own driving, the cost from every cell to every other."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dg_nav.learning import Grid, Learner, make_learner, solve

__all__ = ["Grid", "Learner", "make_learner", "solve"]


def __getattr__(name: str) -> Any:
    """NumPy and SciPy load on first use, so that a node can first take charge of Ctrl-C."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("dg_nav.learning"), name)
