"""What the parts of `bench scale` share."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, TypeVar

from dg_nav.learning import Learner

Result = TypeVar("Result")


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """The result, and the seconds of this process's CPU time that it took."""
    start = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - start


def settle(learner: Learner) -> None:
    """Relax until two calls in a row find nothing to do."""
    while learner.relax() + learner.relax():
        pass
