import os
import socket
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from joblib import parallel_backend
from support.commands import error_of, figures_of, invoke

from dg_nav.bench.jobs import on_scheduler, run_alone, run_jobs
from dg_nav.cli import main

WANDERER = """
import numpy as np

class Wanderer:
    def __init__(self, grid, seed):
        np.random.seed(seed)

    def act(self, cell, goal):
        return np.random.randint(4)

    def observe(self, *move):
        pass

    def relax(self):
        pass
"""


def local_cluster(workers, **options):
    distributed = pytest.importorskip("distributed", reason="needs the extra `cluster`")
    return distributed.LocalCluster(
        n_workers=workers,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def address():
    """Its worker is a process of two threads, in another folder than the tests."""
    with local_cluster(1, threads_per_worker=2) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def folder(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own.py").write_text(WANDERER)
    Path("tiny.yaml").write_text("slip: 0.1\nfloor: |\n  ...\n  .#.\n")


@pytest.mark.usefixtures("folder")
def test_a_cluster_gives_identical_results_also_with_files_that_its_workers_lack(address):
    command = "compare default own.py:Wanderer --world tiny.yaml --world generated"
    command += " --seeds 2 --cost 500"

    def outputs(options):
        figures = figures_of(command + options)
        return (
            figures,
            Path(figures["runs_csv"]).read_text(),
            Path(figures["curves_csv"]).read_text(),
        )

    with parallel_backend("sequential"):
        assert outputs(f" --scheduler {address}") == outputs("")


@pytest.mark.usefixtures("folder")
def test_a_learner_that_imports_its_neighbour_is_refused_on_a_cluster(address):
    Path("next_door.py").write_text(WANDERER)
    Path("needy.py").write_text("from next_door import Wanderer")
    error = error_of(f"compare needy.py:Wanderer --scheduler {address}")
    assert "No module named 'next_door' on a Dask worker" in error


def test_jobs_on_a_worker_with_threads_do_not_share_the_global_generator(address):
    def draw(seed):
        np.random.seed(seed)  # noqa: NPY002
        time.sleep(0.05)
        return np.random.random()  # noqa: NPY002

    with on_scheduler(address):
        assert run_jobs(draw, [(seed,) for seed in range(6)], "") == list(map(draw, range(6)))


def test_a_cluster_of_one_thread_still_gets_the_jobs():
    with local_cluster(1, threads_per_worker=1, processes=False, protocol="tcp") as cluster:
        from distributed import get_worker

        with on_scheduler(cluster.scheduler_address):
            assert run_jobs(lambda: get_worker().name, [()], "") == [0]
            assert run_alone(lambda: get_worker().name, (), "") == 0
        worker = cluster.workers[0].address
        assert "not the scheduler" in error_of(f"bench paper --scheduler {worker}")


def test_a_job_alone_runs_in_a_process_with_one_thread(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=":")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    assert run_alone(lambda: os.environ["OPENBLAS_NUM_THREADS"], (), "") == "1"


@pytest.mark.parametrize(
    ("answer", "message"), [("another digest", "other dg_nav code"), (False, "not installed")]
)
def test_a_worker_without_our_code_is_refused(address, monkeypatch, answer, message):
    monkeypatch.setattr("distributed.Client.run", lambda *_: {"worker": answer})
    assert message in error_of(f"bench drone --scheduler {address}")


@pytest.mark.usefixtures("folder")
def test_a_job_that_needs_a_module_that_the_cluster_lacks_is_refused(address):
    Path("only_here.py").write_text("def work(): pass")
    sys.path.append(os.getcwd())
    with on_scheduler(address), pytest.raises(ValueError, match="only_here"):
        run_jobs(__import__("only_here").work, [()], "")


@pytest.mark.parametrize("mistyped", ["127.0.0.1", "127.0.0.1:port", "tpc://127.0.0.1:1"])
def test_a_mistyped_address_is_refused(mistyped):
    pytest.importorskip("distributed")
    assert "is not an address" in error_of(f"bench drone --scheduler {mistyped}")


def test_a_scheduler_that_is_absent_silent_or_has_no_worker_is_one_clear_line(monkeypatch):
    with local_cluster(0) as cluster, socket.socket() as unused:
        monkeypatch.setattr("dg_nav.bench.cluster.PATIENCE", 1)
        unused.bind(("127.0.0.1", 0))
        absent = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert "no Dask scheduler answers" in error_of(f"bench paper --scheduler {absent}")
        assert "TLS" in error_of(f"bench paper --scheduler {absent.replace('tcp', 'tls')}")
        unused.listen()
        assert "no Dask scheduler answers" in error_of(f"bench paper --scheduler {absent}")
        assert "has no worker" in error_of(f"bench paper --scheduler {cluster.scheduler_address}")


@pytest.mark.parametrize(
    ("command", "module", "extra"),
    [
        ("bench deep", "torch", "deep"),
        ("compare dg --scheduler 127.0.0.1:1", "distributed", "cluster"),
    ],
)
def test_a_missing_extra_is_one_line_that_says_how_to_install_it(
    command, module, extra, monkeypatch
):
    monkeypatch.setitem(sys.modules, module, None)
    [line] = invoke(command).output.splitlines()
    assert f"pip install '.[{extra}]'" in line


def test_every_benchmark_takes_the_option():
    for command in [main.commands["compare"], *main.commands["bench"].commands.values()]:
        assert "scheduler" in [option.name for option in command.params], command.name
