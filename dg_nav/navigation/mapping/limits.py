"""Floors that are too large, and the cell size that would make them fit."""

from __future__ import annotations

import math

import numpy as np

from dg_nav.learning import MAX_FREE_CELLS
from dg_nav.navigation.mapping.raster import PIXEL_SIZE, Raster

MAX_PIXELS = 16_000_000
# Cells along a wall count as whole, so their number falls more slowly than their size rises.
_SPARE = 1.1


def check_size(lower: np.ndarray, upper: np.ndarray, cell_size: float, free_cells: float) -> None:
    """Refuse a floor with these corners and so many free cells, if it is past a limit."""

    def has_too_many_pixels(size: float) -> bool:
        return math.prod(Raster.covering(lower, upper, size).shape) > MAX_PIXELS

    excess = free_cells / MAX_FREE_CELLS
    if excess <= 1 and not has_too_many_pixels(cell_size):
        return
    # A cell of an odd number of whole pixels keeps them at their intended size.
    least = max(cell_size, _SPARE * cell_size * math.sqrt(excess))
    fitting = (2 * math.ceil((least / PIXEL_SIZE - 1) / 2 - 1e-6) + 1) * PIXEL_SIZE
    spans = "the floor spans {:.0f} x {:.0f} m".format(*upper - lower)
    if has_too_many_pixels(fitting):
        limit = MAX_PIXELS * PIXEL_SIZE**2
        raise ValueError(f"{spans}; the limit is {limit:.0f} m2, and larger cells do not raise it")
    if excess > 1:
        cause = f"the floor has more than the limit of {MAX_FREE_CELLS:,} free cells"
    else:
        cause = f"{spans}, which is past the limit for cells of {cell_size:g} m"
    raise ValueError(f"{cause}: a cell_size of {fitting:.2f} would fit")
