"""A command's figures, as JSON or CSV for programs, or as tables for people.

Figures are a dict of scalars and tables; a table is a list of row dicts. A column `x_sd` is the
spread of column `x`, and is shown with it.
"""

from __future__ import annotations

import csv
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from dg_nav.spreadsheet import as_cell


def mean_and_sd(name: str, values: list[float]) -> dict[str, float]:
    """The columns `name` and `name_sd`. One value has no spread."""
    spread = np.std(values, ddof=1) if len(values) > 1 else math.nan
    return {name: float(np.mean(values)), f"{name}_sd": float(spread)}


def to_json(figures: dict[str, Any]) -> str:
    """Strict JSON: a number that is not finite becomes null."""
    return json.dumps(_plain(figures), indent=2)


def write_csv(file: Path, rows: list[dict[str, Any]]) -> str:
    """Write a table, and return the file's name."""
    with file.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows({key: as_cell(value) for key, value in row.items()} for row in rows)
    return str(file)


def print_summary(figures: dict[str, Any]) -> None:
    """Print the tables, then the scalars."""
    console = Console(markup=False, emoji=False, highlight=False)
    scalars = Table.grid(Column(style="bold"), Column(overflow="fold"), padding=(0, 2))
    for name, value in figures.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            console.print(_table(name, value))
        elif not name.endswith("_sd"):
            scalars.add_row(_heading(name), _cell(figures, name))
    console.print(scalars)


def _table(title: str, rows: list[dict[str, Any]]) -> Table:
    names = dict.fromkeys(name for row in rows for name in row if not name.endswith("_sd"))
    columns = [Column(_heading(name), overflow="fold") for name in names]
    table = Table(*columns, title=_heading(title), box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in rows:
        table.add_row(*(_cell(row, name) for name in names))
    return table


def _heading(name: str) -> str:
    return name.replace("_", " ")


def _cell(row: dict[str, Any], name: str) -> str:
    value, spread = _plain(row.get(name)), _plain(row.get(f"{name}_sd"))
    if value is None:
        return "-"
    if not isinstance(value, float):
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    decimals = 1 if abs(value) >= 100 else 5 if 0 < abs(value) < 0.01 else 3
    return f"{value:.{decimals}f}" + ("" if spread is None else f" ± {spread:.{decimals}f}")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value
