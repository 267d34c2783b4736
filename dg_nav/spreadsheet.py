"""Keeps people's names as text in CSV files."""

from __future__ import annotations

_FORMULA_STARTS = tuple("=+-@＝＋－＠")  # noqa: RUF001


def as_cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe leads it."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
