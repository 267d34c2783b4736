from pathlib import Path

import pytest
from support.commands import figures_of

from dg_nav.bench.scale import movingai, transfer

MAP = "type octile\nheight 2\nwidth 3\nmap\n.T.\n...\n"
SCENARIO = "version 1\n0\ttiny.map\t3\t2\t0\t0\t2\t0\t4.0\n0\ttiny.map\t3\t2\t0\t0\t0\t0\t0\n"


@pytest.fixture
def grids(tmp_path):
    (tmp_path / "tiny.map").write_text(MAP)
    (tmp_path / "tiny.scen").write_bytes(
        (SCENARIO + "\n").replace("\n", "\r\n").encode("utf-8-sig")
    )
    return tmp_path


def test_the_command_reports_and_plots(grids, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=":")
    figures = figures_of("bench scale --cells 100 --grids", grids, "--out", grids / "out")
    assert figures["routes"][0]["trips"] == 1
    assert figures["routes"][0]["worst_excess_percent"] == 0
    assert figures["growth"][0]["free_cells"] == pytest.approx(100, abs=5)
    assert (grids / "out" / "scale.png").stat().st_size > 0


@pytest.mark.parametrize(
    "row", ["", "0 tiny.map 3 2 0 0", "0 tiny.map 3 2 0 0 1 0 1", "0 tiny.map 3 2 0 0 9 0 9"]
)
def test_a_broken_scenario_is_refused_by_name(grids, row):
    (grids / "tiny.scen").write_text(f"version 1\n{row}\n")
    with pytest.raises(ValueError, match=r"tiny\.scen is not a MovingAI scenario"):
        movingai.scenarios_in(grids)


def test_a_scenario_may_lack_its_header_and_name_a_map_with_a_space(grids):
    (grids / "a é.map").write_text(MAP)
    (grids / "tiny.scen").write_text("0\ta é.map\t3\t2\t0\t0\t2\t0\t4\n", "utf-8")
    assert movingai.scenarios_in(grids)[0].trips == [(0, 2, 4.0)]


def test_the_movingai_targets_are_met(test_data):
    for scenario in movingai.scenarios_in(test_data)[:3]:
        routes, estimates = movingai.measure(scenario, trips=15, seed=0)
        assert routes["mean_excess_percent"] < 1
        assert routes["worst_excess_percent"] < 10
        assert estimates["mean_error_percent"] < 10
        assert estimates["wrong_on_reach"] == 0


def test_trips_to_one_goal_help_the_others():
    single, landmarks, table = transfer.measure(28, seed=0)
    for learner in (landmarks, table):
        assert learner["first_trip_excess_percent"] < single["first_trip_excess_percent"] / 2
        assert learner["estimate_error_percent"] < 10 < single["estimate_error_percent"]
