"""What the robot has learned, as masks for Nav2's speed and keep-out filters."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.occupancy import OCCUPIED, OccupancyMap
from dg_nav.report.site import Site, cell_for

SLOWEST, UNRELIABLE_SPEED = 25, 50  # per cent of top speed
_NOOK = 1.0  # square metres: floor this small may be cut off, unless it has a named place
_TOUCHING = np.ones((3, 3), bool)


def speed_mask(site: Site) -> OccupancyMap:
    """Per cent to take off the top speed, for a filter with base 100 and multiplier -1."""
    footing = site.footing
    speed = np.where(footing.slow | footing.unreliable, 100 / footing.pace, 100)
    speed[footing.unreliable] = speed[footing.unreliable].clip(max=UNRELIABLE_SPEED)
    return site.mask(site.paint(100 - speed.clip(SLOWEST).round()))


def keepout_mask(site: Site) -> OccupancyMap:
    """Cliffs, and the bad floor that has a fair way round, which only a map can show."""
    bad = site.footing.slow | site.footing.unreliable
    avoidable = (
        _avoidable(site, site.floor, bad) if site.floor and bad.any() else np.zeros_like(bad)
    )
    return site.mask(OCCUPIED * (site.paint(avoidable) | site.cliffs))


def _avoidable(site: Site, before: Floor, bad: np.ndarray) -> np.ndarray:
    """Shut all bad floor at once, and see which zones of it the robot can then still get round."""
    mask = site.mask(OCCUPIED * (site.paint(bad) | site.cliffs))
    try:
        after = Floor(site.settings, site.occupancy, mask)
    except ValueError:  # no floor would be left
        return np.zeros_like(bad)
    grid, cells = after.grid, before.raster.cells(site.footing.places)
    narrowed = (before.grid.passable & ~grid.passable).any(axis=1)
    narrowed[cells[bad]] = True
    zones, count = ndimage.label(narrowed.reshape(grid.height, grid.width), _TOUCHING)
    zone_of, is_needed = zones.ravel(), np.zeros(count + 1, bool)

    areas = np.bincount(after.region) * site.raster.cell_size**2
    matters = areas > _NOOK
    for pose in site.places.values():
        if (cell := cell_for(before, pose)) is not None:
            matters[after.region[cell]] = True
            room = min(before.clearance_at(pose.x, pose.y), before.fit)
            is_needed[zone_of[cell]] |= after.clearance_at(pose.x, pose.y) < room
    rims = np.flatnonzero(narrowed & grid.free & matters[after.region])

    starts, moves = np.nonzero(grid.passable)
    ways = sparse.csr_matrix(
        (grid.lengths[moves], (starts, grid.targets[starts, moves])), (grid.size,) * 2
    )
    slowness = np.bincount(zone_of[cells[bad]], site.footing.pace[bad], count + 1)
    paces = slowness / np.bincount(zone_of[cells[bad]], minlength=count + 1).clip(1)
    for zone, box in enumerate(ndimage.find_objects(zones), start=1):
        if len(rim := rims[zone_of[rims] == zone]):
            # The way round may cost what crossing does, and what skirting would on open floor.
            limit = (paces[zone] + 2) * max(side.stop - side.start for side in box)
            detours = csgraph.dijkstra(ways, indices=rim[0], limit=limit)[rim]
            is_needed[zone] |= np.isinf(detours).any()
    return bad & ~is_needed[zone_of[cells]]


def save_mask(mask: OccupancyMap, file: Path) -> None:
    """In map_server's format, with the image beside it. Darker is slower; black is shut."""
    image = file.with_suffix(".pgm")
    grey = np.rint(255 - 2.55 * np.arange(OCCUPIED + 1)).astype(np.uint8)
    Image.fromarray(grey[mask.pixels[::-1]]).save(image)
    description = {
        "image": image.name,
        "mode": "scale",
        "resolution": mask.resolution,
        "origin": [round(float(value), 6) for value in mask.origin],
        "negate": 0,
        "occupied_thresh": 1.0,
        "free_thresh": 0.0,
    }
    text = yaml.safe_dump(description, sort_keys=False, default_flow_style=None)
    file.write_text(text, encoding="utf-8")
