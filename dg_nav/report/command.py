"""`dg-nav report`: saved experience as a page, two Nav2 masks and a table of travel times."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from dg_nav.navigation.mapping.fingerprint import difference, wall_fingerprint
from dg_nav.navigation.mapping.map_file import image_of, load_map
from dg_nav.navigation.storage.memory import load_memory
from dg_nav.navigation.tasking.places import load_places
from dg_nav.report import findings, page
from dg_nav.report.masks import keepout_mask, save_mask, speed_mask
from dg_nav.report.site import Site
from dg_nav.report.travel import save_times, travel_times
from dg_nav.user_file import expanded, naming


def write_report(
    file: Path, map_file: Path | None, places_file: Path | None, out: Path
) -> dict[str, Any]:
    memory, out = load_memory(file), expanded(out)
    places = load_places(places_file).places if places_file else {}
    occupancy = load_map(map_file) if map_file else None
    with naming(f"{file} on {map_file}" if map_file else file):
        site = Site(memory, occupancy, places)  # first, since it refuses a map that is too large
        if occupancy and (reason := difference(memory.walls, wall_fingerprint(occupancy))):
            raise ValueError(f"it was not learned on that map: {reason}")
        seconds = travel_times(site)

    html, speed, keepout, times = (
        out / f"{file.stem}_{ending}"
        for ending in ("report.html", "learned_speed.yaml", "learned_keepout.yaml", "times.csv")
    )
    inputs = [expanded(each) for each in (file, map_file, places_file) if each]
    if map_file:
        inputs.append(image_of(map_file))
    out.mkdir(parents=True, exist_ok=True)
    images = [mask.with_suffix(".pgm") for mask in (speed, keepout)]
    for output in (html, speed, keepout, times, *images):
        if output.exists() and any(map(output.samefile, inputs)):
            raise ValueError(f"{output} is an input, and would be overwritten: give another --out")

    kept_out = keepout_mask(site)
    figures = {
        "losses": findings.losses(site),
        "changes": findings.changes(site),
        **findings.totals(site),
        "keepout_cells": np.count_nonzero(kept_out.pixels),
    }
    # A file's name need not be valid Unicode.
    html.write_text(page.render(site, file.stem, figures, seconds), "utf-8", errors="replace")
    save_mask(speed_mask(site), speed)
    save_mask(kept_out, keepout)
    if places_file:
        save_times(list(site.places), seconds, times)
    return {
        **figures,
        "report": html,
        "speed_mask": speed,
        "keepout_mask": keepout,
        "travel_times": times if places_file else None,
    }
