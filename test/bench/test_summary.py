import json
import math
from pathlib import Path

import numpy as np

from dg_nav.bench.summary import mean_and_sd, print_summary, to_json, write_csv


def test_json_is_strict_and_plain():
    figures = {"a": np.float32(0.5), "rows": [{"b": math.inf}], "file": Path("x.png")}
    assert json.loads(to_json(figures)) == {"a": 0.5, "rows": [{"b": None}], "file": "x.png"}


def test_a_spread_is_shown_with_its_mean_and_text_stays_text(capsys):
    rows = [{"name": "[bold]x", **mean_and_sd("share", [1, 2, 3])}]
    print_summary({"results": rows, **mean_and_sd("goals_reached", [4])})
    printed = " ".join(capsys.readouterr().out.split())
    assert "[bold]x 2.000 ± 1.000" in printed
    assert printed.endswith("goals reached 4.000")


def test_a_name_that_looks_like_a_formula_stays_text_in_a_table(tmp_path):
    write_csv(file := tmp_path / "runs.csv", [{"world": "=x", "share": -1}])
    assert file.read_text().split() == ["world,share", "'=x,-1"]
