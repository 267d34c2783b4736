"""A Dask cluster as joblib's backend. It needs the optional extra `cluster`."""

from __future__ import annotations

import asyncio
import contextlib
import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, Security, rpc
from distributed.comm import get_address_host_port
from joblib._dask import DaskDistributedBackend

PATIENCE = 5  # seconds, for the scheduler to answer and for its first worker


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """At 1, joblib would run the jobs here and not on the cluster's one worker."""
        return max(super().effective_n_jobs(n_jobs), 2)


@contextlib.contextmanager
def connected(address: str) -> Iterator[DaskDistributedBackend]:
    """The backend, once the cluster is known to be able to give the results that we would."""
    try:
        get_address_host_port(address)
    except ValueError as error:
        raise ValueError(f"{address!r} is not an address like tcp://HOST:8786: {error}") from error
    asyncio.run(_check_scheduler(address))
    with Client(address, timeout=PATIENCE, set_as_default=False) as client:
        _check_machines(client, address)
        try:
            yield _Backend(client=client)
        except (CancelledError, KilledWorker) as error:
            raise ValueError(f"the cluster at {address} lost a job: {error}") from error


def sealed(work: Callable[..., Any], job: tuple[Any, ...]) -> tuple[Any, tuple[bytes]]:
    """The same call, for the worker alone to open. A scheduler that fails to would hang."""
    return _unsealed, (cloudpickle.dumps((work, job)),)


def _unsealed(call: bytes) -> Any:
    try:
        work, job = cloudpickle.loads(call)
    except ImportError as error:
        raise ValueError(f"a Dask worker cannot run the job: {error}") from error
    return work(*job)


async def _check_scheduler(address: str) -> None:
    """`Client` would wait for ever on a port that is open but silent, such as the dashboard's."""
    try:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as peer:
            kind = (await asyncio.wait_for(peer.identity(), PATIENCE))["type"]
    except (OSError, TypeError, asyncio.TimeoutError) as error:  # TypeError: TLS is not set up
        cause = str(error) or f"waited {PATIENCE} s"
        raise ValueError(f"no Dask scheduler answers at {address!r}: {cause}") from error
    if kind != "Scheduler":
        raise ValueError(f"{address!r} is a Dask {kind}, not the scheduler")


def _check_machines(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError as error:
        raise ValueError(f"the Dask scheduler at {address} has no worker") from error

    def installed() -> bool:  # Nested, so that it is sent as code and needs no dg_nav to run.
        return find_spec("dg_nav") is not None

    machines = {address: client.run_on_scheduler(installed), **client.run(installed)}
    if lacking := [machine for machine, found in machines.items() if not found]:
        raise ValueError(f"dg_nav is not installed where Dask runs at {lacking[0]}")
    digests = client.run(source_digest)
    if others := [worker for worker, digest in digests.items() if digest != source_digest()]:
        raise ValueError(
            f"the Dask worker {others[0]} runs other dg_nav code than this: "
            "install the same there, and restart it"
        )


@cache
def source_digest() -> str:
    """Of the package's code and worlds. It is kept, as a worker keeps what it has imported."""
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.glob("worlds/*.yaml")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
