"""What a report has to say: where time is lost, what has changed, and how sure that is."""

from __future__ import annotations

from typing import Any

import numpy as np

from dg_nav.report.site import Site

LISTED = 8  # patches of each list
WELL_KNOWN = 5  # moves from a cell
_NEAR = 10.0  # metres within which a patch is described by a named place


def losses(site: Site) -> list[dict[str, Any]]:
    """The patches of bad floor that lose most time, worst first."""
    footing = site.footing
    labels = footing.patchwork.patches(footing.slow | footing.unreliable)
    lost, moves = (np.bincount(labels + 1, each)[1:] for each in (footing.lost, footing.moves))
    rows = []
    for label in np.lexsort((-moves, -lost))[:LISTED]:
        patch = labels == label
        is_slow = footing.slow[patch].mean() >= 0.5
        rows.append(
            {
                "kind": "slow" if is_slow else "unreliable",
                **_whereabouts(site, patch),
                "pace": np.average(footing.pace[patch], weights=footing.moves[patch]),
                "mishaps": int(footing.mishaps[patch].sum()),
                "seconds_lost": lost[label] * site.settings.seconds_per_cost,
            }
        )
    return rows


def changes(site: Site) -> list[dict[str, Any]]:
    """The patches that have changed, latest first."""
    footing, rows = site.footing, []
    for trend, word in ((1, "worse"), (-1, "better")):
        labels = footing.patchwork.patches(footing.trend == trend)
        # Not the very earliest sign, which may be a mishap that came before the change.
        first_seen = [
            np.percentile(footing.changed_ago[labels == label], 85)
            for label in range(labels.max(initial=-1) + 1)
        ]
        for label in np.argsort(first_seen)[:LISTED]:
            patch = labels == label
            rows.append(
                {
                    "now": word,
                    **_whereabouts(site, patch),
                    "pace": np.median(footing.pace[patch]),
                    "former_pace": np.median(footing.former_pace[patch]),
                    "seconds_ago": first_seen[label] * site.settings.seconds_per_cost,
                }
            )
    return sorted(rows, key=lambda row: row["seconds_ago"])[:LISTED]


def totals(site: Site) -> dict[str, Any]:
    footing, seconds = site.footing, site.settings.seconds_per_cost
    spent, lost = footing.spent.sum(), footing.lost.sum()
    moves_here = site.paint(footing.moves)[drivable(site)]
    well_known = footing.spent[footing.moves >= WELL_KNOWN].sum()
    return {
        "moves": len(site.outcomes),
        "origins": len(np.unique(site.outcomes["origin"])),
        "seconds_driven": spent * seconds,
        "seconds_lost": lost * seconds,
        "share_lost": lost / spent if spent else None,
        "share_on_known_floor": well_known / spent if spent else None,
        "coverage": (moves_here > 0).mean() if site.floor else None,
        "cells_driven": len(footing.places),
        "slow_cells": int(footing.slow.sum()),
        "unreliable_cells": int(footing.unreliable.sum()),
        "changed_cells": int(np.count_nonzero(footing.trend)),
    }


def drivable(site: Site) -> np.ndarray:
    """`[y, x]`: the map's floor that joins where the robot has been, or all if it has not moved."""
    cells = np.zeros((site.raster.height, site.raster.width), bool)
    if floor := site.floor:
        driven = floor.raster.cells(site.footing.places)
        regions = floor.region[driven[floor.grid.free[driven]]]
        joined = np.isin(floor.region, regions) if len(regions) else floor.grid.free
        y, x = np.nonzero(joined.reshape(floor.grid.height, -1))
        dx, dy = np.subtract(floor.raster.first_place, site.raster.first_place)
        cells[y + dy, x + dx] = True
    return cells


def _whereabouts(site: Site, patch: np.ndarray) -> dict[str, Any]:
    centres = site.centres[patch]
    x, y = centres[np.hypot(*(centres - centres.mean(axis=0)).T).argmin()].tolist()
    distances = {name: np.hypot(at.x - x, at.y - y) for name, at in site.places.items()}
    nearest = min(distances, key=distances.__getitem__, default="")
    is_near = distances.get(nearest, np.inf) <= _NEAR
    return {
        "x": x,
        "y": y,
        "near": nearest if is_near else None,
        "distance": distances[nearest] if is_near else None,
        "area": len(centres) * site.raster.cell_size**2,
        "moves": int(site.footing.moves[patch].sum()),
    }
