"""The fine pixels that steering works on, lined up with the cells that learning works on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

PIXEL_SIZE = 0.05  # metres, roughly: a whole, odd number of pixels spans a cell


@dataclass(frozen=True)
class Raster:
    """A rectangle of the lattice of cells that is fixed in the frame.

    Place (i, j) of that lattice has its lower-left corner at (i, j) * cell_size, whatever the map.
    """

    cell_size: float
    first_place: tuple[int, int]
    width: int  # in cells
    height: int

    @classmethod
    def covering(cls, lower: np.ndarray, upper: np.ndarray, cell_size: float) -> Raster:
        """The cells under a rectangle, and one more all round so that the edge is never free."""
        first = [math.floor(edge / cell_size + 1e-6) - 1 for edge in lower]
        end = [math.ceil(edge / cell_size - 1e-6) + 1 for edge in upper]
        return cls(cell_size, (first[0], first[1]), end[0] - first[0], end[1] - first[1])

    @cached_property
    def span(self) -> int:
        """Pixels along the side of a cell."""
        return 2 * math.floor(self.cell_size / PIXEL_SIZE / 2 + 1e-6) + 1

    @cached_property
    def resolution(self) -> float:
        return self.cell_size / self.span

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.height * self.span, self.width * self.span

    @cached_property
    def first_pixel(self) -> np.ndarray:
        return np.array(self.first_place) * self.span

    @cached_property
    def corner(self) -> np.ndarray:
        return np.array(self.first_place) * self.cell_size

    @cached_property
    def far_corner(self) -> np.ndarray:
        return self.corner + np.array([self.width, self.height]) * self.cell_size

    def pixel(self, x: float, y: float) -> tuple[int, int]:
        """Row and column under a point. Points outside get the nearest edge pixel."""
        row = y / self.resolution - self.first_place[1] * self.span
        column = x / self.resolution - self.first_place[0] * self.span
        height, width = self.shape
        if 0 <= row < height and 0 <= column < width:
            return int(row), int(column)
        return int(min(max(row, 0), height - 1)), int(min(max(column, 0), width - 1))

    def pixels(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`pixel` for points [n, 2]."""
        scaled = np.maximum(points / self.resolution - self.first_pixel, 0).astype(np.intp)
        return (
            np.minimum(scaled[:, 1], self.shape[0] - 1),
            np.minimum(scaled[:, 0], self.shape[1] - 1),
        )

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The points [..., 2] in the middle of these pixels."""
        return self.corner + (np.stack([columns, rows], axis=-1) + 0.5) * self.resolution

    def window(self, points: np.ndarray, reach: float) -> tuple[slice, slice]:
        """The rows and columns within `reach` of the box round these points."""
        bottom, left = self.pixel(*(points.min(axis=0) - reach))
        top, right = self.pixel(*(points.max(axis=0) + reach))
        return slice(bottom, top + 1), slice(left, right + 1)

    def place(self, cell: int) -> tuple[int, int]:
        y, x = divmod(cell, self.width)
        return self.first_place[0] + x, self.first_place[1] + y

    def cells(self, places: np.ndarray) -> np.ndarray:
        """The cell at each place [n, 2]. Places outside get an edge cell, which is never free."""
        x, y = np.clip(places - self.first_place, 0, (self.width - 1, self.height - 1)).T
        return y * self.width + x
