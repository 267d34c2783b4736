from pathlib import Path

import numpy as np
import pytest
from joblib import parallel_backend
from support.commands import figures_of

pytest.importorskip("stable_baselines3", reason="needs the extra `deep`")

from dg_nav.bench.deep import drone, grids
from dg_nav.bench.deep.curves import Point, Race, Run
from dg_nav.bench.deep.rival import HindsightDQN, Tuning
from dg_nav.sim.world import World


def test_a_policys_share_by_hand():
    """Of the six trips in a corridor of three, going east makes three, and those perfectly."""
    share = grids.policy_share(World("corridor", ("...",)), lambda cells, _: 0 * cells)
    assert share == pytest.approx(0.5)


def test_a_row_gives_the_first_point_at_which_the_mean_is_near_the_reference():
    def run(*results):
        return Run([Point(10**n, n, result) for n, result in enumerate(results)])

    runs = {"quick": [run(10, 10, 10), run(1, 9, 8)], "slow": [run(1, 2, 3)]}
    quick, slow = Race("world", "score", 10, runs).rows()
    assert (quick["score"], quick["moves"], quick["moves_to_90%"]) == (9, 100, 10)
    assert slow["moves_to_90%"] is None


def test_the_reference_pilot_makes_what_shortest_paths_should():
    # The mean trip is 10/3 moves, and the last is unfinished.
    assert drone.reference_deliveries(battery=False) == pytest.approx(29.7, abs=0.3)
    assert drone.reference_deliveries(battery=True) == pytest.approx(25.7, abs=0.3)


def test_the_rival_learns_its_way_round_a_wall():
    world = World("bend", ("....", ".##.", "..#."), slip=0.1)
    rival = HindsightDQN(world, 0, 12_000, Tuning(target_period=25, learning_rate=3e-3))
    assert grids.policy_share(world, rival.actions) < 0.6
    assert rival.learn_until(12_000) == 12_000
    assert grids.policy_share(world, rival.actions) > 0.85


def test_the_command_names_its_figures(monkeypatch, tmp_path):
    for owner, name, value in [
        (drone.QAgent, "training_moves", 12_800),
        (drone.FuturePredictor, "training_moves", 6400),
        (drone, "TEST_EPISODES", 10),
        (drone, "DEFAULT_EPISODES", (1, 3)),
        (grids, "RIVALS", dict.fromkeys(grids.RIVALS, (3300, Tuning()))),
        (grids, "RUN_COST", 150),
        (grids, "TEST_GOALS", 2),
    ]:
        monkeypatch.setattr(owner, name, value)
    with parallel_backend("sequential"):
        figures = figures_of("bench deep --out", tmp_path)
    rows = {(row["world"], row["method"]): row for row in figures["drone"] + figures["grids"]}
    assert len(rows) == 8
    assert figures["q_deliveries"] == rows["no battery", "neural Q"]["deliveries"]
    assert figures["dfp_deliveries"] == rows["battery", "DFP"]["deliveries"]
    assert rows["battery", "default"]["deliveries"] > 20
    assert np.all([row["seconds"] > 0 for row in rows.values()])
    assert [row["charge_reward"] for row in figures["camping"]] == [0, 0.5]
    assert Path(figures["plot"]).read_bytes().startswith(b"\x89PNG")
