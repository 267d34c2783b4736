"""Makes a building differ from its map, as it does some months after mapping."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import ndimage

from dg_nav.navigation.mapping.clearance import free_pixels
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED, OccupancyMap

_MAX_FURNITURE_SIZE = 3.0  # metres; a larger free-standing object is a wall
_REMOVED_FRACTION, _MOVED_FRACTION = 0.1, 0.2
_MAX_DISPLACEMENT = 0.35  # metres along each axis


def rearrange_furniture(occupancy: OccupancyMap, rng: np.random.Generator) -> OccupancyMap:
    """Return a copy of `occupancy` with some free-standing objects removed and others moved."""
    labels, _ = ndimage.label(~free_pixels(occupancy), np.ones((3, 3)))
    pixels, is_newly_occupied = occupancy.pixels.copy(), np.zeros(labels.shape, bool)
    max_shift = round(_MAX_DISPLACEMENT / occupancy.resolution)
    for label, window in enumerate(ndimage.find_objects(labels), 1):
        size = max(side.stop - side.start for side in window) * occupancy.resolution
        draw = rng.random()
        if size > _MAX_FURNITURE_SIZE or draw > _REMOVED_FRACTION + _MOVED_FRACTION:
            continue
        indices = np.argwhere(labels[window] == label) + [side.start for side in window]
        pixels[tuple(indices.T)] = FREE
        if draw > _REMOVED_FRACTION:
            indices += rng.integers(-max_shift, max_shift + 1, 2)
            is_newly_occupied[tuple(indices.clip(0, np.subtract(labels.shape, 1)).T)] = True
    pixels[is_newly_occupied] = OCCUPIED
    return replace(occupancy, pixels=pixels)
