import numpy as np
import pytest

from dg_nav.bench import explore, plots


@pytest.fixture
def drawn_at(monkeypatch, tmp_path):
    """Where along x a panel's first curve has its points."""
    monkeypatch.setattr(plots, "save_figure", lambda figure, _: figure.axes[0].lines[0].get_xdata())
    return lambda panel: plots.save_panels([panel], tmp_path / "plot.png").tolist()


def test_a_mean_stands_in_the_middle_of_its_stretch(drawn_at):
    assert drawn_at(plots.Panel("", "", "", 8, {"a": np.ones((1, 2))}, limit=1)) == [2, 6]


def test_the_errors_of_random_goals_stand_where_they_were_measured(drawn_at):
    panel = explore._panel("room", [explore.Trial(100, 0.1, 0.5, [0.2] * 12)])
    assert drawn_at(panel) == [mark / 4 for mark in range(1, 13)]
