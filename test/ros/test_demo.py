import json
import subprocess
import sys


def test_the_demo_reaches_its_goals_and_the_dock(tmp_path):
    command = [sys.executable, "-m", "dg_nav.cli", "demo", "--json", "--out", tmp_path]
    figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert figures["goals_reached"] >= 10
    assert figures["dock_visits"] >= 1
    assert (figures["goals_failed"], figures["collisions"], figures["ran_flat"]) == (0, 0, 0)
    assert (tmp_path / "demo.png").stat().st_size > 10_000
