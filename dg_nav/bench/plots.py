"""Learning curves, and the look that all the benchmarks' plots share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

MAX_COLUMNS = 3
PANEL_HEIGHT = 3.3  # inches


@dataclass(frozen=True)
class Panel:
    """Curves by name, each as `[run, point]`, with a point for each equal stretch up to `x_end`."""

    title: str
    x_label: str
    y_label: str
    x_end: float
    curves: dict[str, np.ndarray]
    limit: float  # the optimum
    floor: float = 0.0  # the bottom of the plot
    point_at: float = 0.5  # of its stretch: 0.5 for a mean over it, 1 for a reading at its end


def save_panels(panels: list[Panel], file: Path) -> str:
    """Draw the panels side by side over one legend, and return the file's name."""
    columns = min(len(panels), MAX_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    names = list(dict.fromkeys(name for panel in panels for name in panel.curves))
    heights = [PANEL_HEIGHT] * rows + [0.25 * math.ceil((len(names) + 1) / (columns + 1))]
    figure = Figure(figsize=(2.5 + 3.5 * columns, sum(heights)), layout="constrained")
    places = figure.add_gridspec(rows + 1, columns, height_ratios=heights)
    lines: dict[object, Line2D] = {}
    for number, panel in enumerate(panels):
        axes = figure.add_subplot(places[number])
        _draw(axes, panel, names)
        lines |= {line.get_label(): line for line in axes.lines}

    labels = [*names, "optimum"]
    footer = figure.add_subplot(places[-1, :])
    footer.set_axis_off()
    handles, texts = [lines[label] for label in labels], list(map(_as_text, labels))
    footer.legend(handles, texts, loc="center", ncol=columns + 1, frameon=False)
    return save_figure(figure, file)


def save_figure(figure: Figure, file: Path) -> str:
    """Returns the file's name."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=100)
    return str(file)


def _draw(axes: Axes, panel: Panel, names: list[str]) -> None:
    """The mean of each curve, in a band of one standard error."""
    for name, runs in panel.curves.items():
        x = (np.arange(runs.shape[1]) + panel.point_at) * panel.x_end / runs.shape[1]
        mean, error = runs.mean(axis=0), runs.std(axis=0) / math.sqrt(max(len(runs) - 1, 1))
        place = names.index(name)
        colour, style = f"C{place}", "-" if place < 10 else ":"
        axes.plot(x, mean, style, color=colour, label=name, linewidth=1.3, zorder=99 - place)
        axes.fill_between(x, mean - error, mean + error, color=colour, alpha=0.15, linewidth=0)
    axes.axhline(panel.limit, color="black", linestyle="--", linewidth=0.8, label="optimum")
    axes.set(title=_as_text(panel.title), xlabel=panel.x_label, ylabel=panel.y_label)
    axes.set_xlim(0, panel.x_end)
    axes.set_ylim(panel.floor, panel.limit + 0.12 * (panel.limit - panel.floor))
    axes.locator_params(axis="x", nbins=5)


def _as_text(name: str) -> str:
    """Matplotlib reads what stands between dollar signs as mathematics."""
    return name.replace("$", r"\$")
