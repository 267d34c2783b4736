import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from joblib import parallel_backend
from support.commands import error_of, figures_of

from dg_nav.bench import drone, paper
from dg_nav.learning import ABLATIONS

OWN_LEARNER = """
class Stubborn:
    def __init__(self, grid, seed, move=0):
        self.move = move
        print("chatter")

    def act(self, cell, goal):
        return self.move

    def observe(self, cell, action, next_cell, cost):
        pass

    def relax(self):
        pass
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN_LEARNER)
    Path("tiny.yaml").write_text("slip: 0.1\nfloor: |\n  ...\n  .#.\n")
    with parallel_backend("sequential"):
        yield


def test_compare_in_worker_processes_prints_only_json_and_matches_a_serial_run():
    learners = "dg-all-goals,alpha=0.5 own.py:Stubborn,move=1"
    command = f"compare {learners} --world tiny.yaml --seeds 2 --cost 500"
    process = [sys.executable, "-m", "dg_nav.cli", *command.split(), "--json"]
    figures = json.loads(subprocess.run(process, capture_output=True, check=True).stdout)
    learning, stubborn = figures["results"]
    assert learning["share"] > 0.5 > stubborn["share"]
    runs = list(csv.DictReader(Path(figures["runs_csv"]).read_text().splitlines()))
    assert [run["learner"] for run in runs] == [
        "dg-all-goals,alpha=0.5",
        "own.py:Stubborn,move=1",
    ] * 2
    assert len(Path(figures["curves_csv"]).read_text().splitlines()) == 1 + 4 * 100
    assert Path(figures["plot"]).read_bytes().startswith(b"\x89PNG")
    assert figures_of(command) == figures


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("defualt", "unknown learner 'defualt'"),
        ("dg,alfa=1", "alfa"),
        ("dyna-q,alfa=1", "alfa"),
        ("dyna-q,alpha=big", "alpha must be a number"),
        ("dyna-q,alpha=2", "alpha must be"),
        ("dg,alpha", "name=value"),
        ("missing.py:Learner", "cannot load missing.py"),
        ("own.py:Other", "no class 'Other'"),
        ("pathlib:Path", "with act, observe and relax"),
        ("own.py:Stubborn,move=7", "action must be"),
        ("own.py:Stubborn,move=0.5", "action must be"),
        ("dg --world nowhere", "nowhere"),
        ("dg --out own.py/results", "own.py"),
    ],
)
def test_bad_input_ends_in_one_clear_line(arguments, message):
    assert message in error_of(f"compare {arguments}")


@pytest.fixture
def short_runs(monkeypatch):
    monkeypatch.setattr("dg_nav.bench.races.command.RUN_COST", 500)


@pytest.mark.usefixtures("short_runs")
def test_bench_worlds_gives_honesty_and_the_regret_ratio():
    figures = figures_of("bench worlds --world tiny.yaml --world generated --seeds 1")
    shares = {r["learner"]: r["share"] for r in figures["results"] if r["world"] == "generated"}
    ours = shares.pop("default")
    del shares["walls-given"]
    assert figures["regret_ratio"] == pytest.approx((1 - ours) / (1 - max(shares.values())))
    assert 0 < figures["default_learner"][0]["honesty"] <= 1


@pytest.mark.usefixtures("short_runs")
def test_bench_ablation_sets_each_variant_against_the_default():
    ours, *variants = figures_of("bench ablation --world tiny.yaml --seeds 1")["results"]
    assert [row["learner"] for row in variants] == list(ABLATIONS)
    for row in [ours, *variants]:
        assert row["change"] == pytest.approx(row["share"] - ours["share"])


def test_bench_drone_names_its_figures(monkeypatch):
    monkeypatch.setattr(drone, "TRAINING_EPISODES", 2)
    figures = figures_of("bench drone --episodes 3")
    assert figures["deliveries"] > 20
    assert figures["ran_flat"] == 0


def test_bench_paper_sets_our_figures_beside_the_published(monkeypatch):
    short = {
        name: [each._replace(moves=1000) for each in experiments]
        for name, experiments in paper.FIGURES.items()
    }
    monkeypatch.setattr(paper, "FIGURES", short)
    figures = figures_of("bench paper --seeds 1")
    rows = {(row["experiment"], row["learner"]): row for row in figures["results"]}
    assert rows["moving goals", "optimum"]["here"] == pytest.approx(0.1071, abs=1e-4)
    assert rows["corner goal", "optimum"]["here"] == pytest.approx(1000 / 9.87, rel=1e-3)
    assert rows["moving goals", "default"]["here"] > rows["moving goals", "q"]["here"]
    assert Path(figures["figure_2"]).exists()


def test_the_demo_without_rclpy_says_so_in_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert "the demo needs rclpy" in error_of("demo")


def test_the_command_starts_without_its_heavy_imports():
    code = "import sys, dg_nav.cli; sys.exit(len({'numpy', 'rich', 'rclpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
