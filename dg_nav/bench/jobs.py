"""The one way that benchmarks run their jobs: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import contextlib
import importlib.util
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_backend
from rich.console import Console
from rich.progress import track

Result = TypeVar("Result")

_ON_CLUSTER = ContextVar("on_cluster", default=False)
_ONE_AT_A_TIME = threading.RLock()


def run_jobs(
    work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], description: str
) -> list[Result]:
    """`work(*job)` for each job, in order, on all cores, with progress on standard error.

    The environment variable LOKY_MAX_CPU_COUNT limits the cores. A job may run on another machine,
    so it reads and writes no file of the user's.
    """
    return _run(work, jobs, description, processes=-1)


def run_alone(work: Callable[..., Result], job: tuple[Any, ...], description: str) -> Result:
    """One job on one thread, for timings that must be taken side by side."""
    with contextlib.ExitStack() as stack:
        if not on_cluster():
            # In a worker process, since BLAS takes its number of threads when it is loaded.
            stack.enter_context(parallel_backend("loky", inner_max_num_threads=1))
        return _run(work, [job], description, processes=2)[0]


@contextlib.contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Within this, jobs go to the Dask scheduler at `address`. With None they stay here."""
    with contextlib.ExitStack() as stack:
        if address is not None:
            require_extra("cluster", "distributed")
            from dg_nav.bench.cluster import connected

            stack.enter_context(parallel_backend(stack.enter_context(connected(address))))
            stack.callback(_ON_CLUSTER.reset, _ON_CLUSTER.set(True))
        yield


def on_cluster() -> bool:
    return _ON_CLUSTER.get()


def require_extra(extra: str, *modules: str) -> None:
    """Refuse to go on without the modules that an optional extra brings."""
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        raise ValueError(
            f"{missing[0]} is not installed: in dg_nav's checkout, run pip install '.[{extra}]'"
        )


def _run(
    work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], description: str, processes: int
) -> list[Result]:
    pairs = [(work, job) for job in jobs]
    if on_cluster():
        from dg_nav.bench.cluster import sealed

        pairs = [sealed(*pair) for pair in pairs]
    calls = [delayed(_run_job)(*pair) for pair in pairs]
    results = Parallel(processes, return_as="generator", pre_dispatch="all")(calls)
    return list(track(results, description, total=len(calls), console=Console(stderr=True)))


def _run_job(work: Callable[..., Result], job: tuple[Any, ...]) -> Result:
    """A job has its process to itself, even on a worker with many threads.

    Else jobs would share the global random generators and the CPU clock. Standard output is for
    the figures, also when a user's learner prints.
    """
    with _ONE_AT_A_TIME, contextlib.redirect_stdout(sys.stderr):
        return work(*job)
