"""The report's one page. Its pictures are inside it, and it has no script."""

from __future__ import annotations

import base64
import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageOps
from PIL.ImageTransform import AffineTransform

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.clearance import free_pixels
from dg_nav.navigation.mapping.occupancy import OCCUPIED
from dg_nav.report import findings
from dg_nav.report.site import Site
from dg_nav.templates import template

COLOURS = {
    "outside": "#c6ced5",
    "floor": "#ffffff",
    "wall": "#33414d",
    "driven": "#dcebf7",
    "slow": "#f5a04a",
    "very_slow": "#c8401e",
    "unreliable": "#9b4dca",
    "cliff": "#000000",
    "worse": "#c8401e",
    "better": "#0f8a8a",
    "never": "#fdeeb8",
    "little": "#b5d4ee",
    "well": "#5d9fd6",
    "very_well": "#1c5a96",
}
VERY_SLOW, VERY_WELL_KNOWN = 3.0, 20
MOST_PLACES = 24  # on the maps and in the table; the CSV file has them all
_PIXELS = 1400  # along the longer side of the floor plan


def render(site: Site, title: str, figures: dict[str, Any], seconds: np.ndarray) -> str:
    footing, raster = site.footing, site.raster
    size = np.array([raster.width, raster.height]) * raster.cell_size

    def position(x: float, y: float) -> str | None:
        across, up = 100 * (np.array([x, y]) - raster.corner) / size
        return f"left:{across:.2f}%;bottom:{up:.2f}%" if 0 <= across <= 100 >= up >= 0 else None

    driven = site.paint(footing.moves)
    slow = site.paint(footing.slow * footing.pace)
    trend = site.paint(footing.trend)
    layers = {
        "losses": _layer(
            driven=driven > 0,
            slow=slow > 0,
            very_slow=slow >= VERY_SLOW,
            unreliable=site.paint(footing.unreliable),
            cliff=site.cliffs,
        ),
        "changes": _layer(driven=driven > 0, worse=trend > 0, better=trend < 0),
        "sureness": _layer(
            never=findings.drivable(site),
            little=driven > 0,
            well=driven >= findings.WELL_KNOWN,
            very_well=driven >= VERY_WELL_KNOWN,
        ),
    }
    ground, walls = _floor_plan(site, size)
    file = Path(__file__).with_name("page.html.jinja")
    shown = seconds[:MOST_PLACES, :MOST_PLACES]
    return template(file, area=area, duration=duration, percent=percent).render(
        **figures,
        title=title,
        site=site,
        colours=COLOURS,
        ground=ground,
        walls=walls,
        layers=layers,
        size=size.tolist(),
        position=position,
        ruler=_ruler(size[0]),
        places=dict(list(site.places.items())[:MOST_PLACES]),
        seconds=shown.tolist(),
        longest=shown[np.isfinite(shown)].max(initial=1e-9),
        limits=(VERY_SLOW, findings.WELL_KNOWN, VERY_WELL_KNOWN),
    )


def area(square_metres: float) -> str:
    return f"{square_metres:.2g} m²" if square_metres < 10 else f"{square_metres:,.0f} m²"


def duration(seconds: float) -> str:
    if seconds < 99.5:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 99.5 * 60 else f"{seconds / 3600:.1f} h"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def _ruler(width: float) -> float:
    """A round length, of about a fifth of the width."""
    power = 10.0 ** math.floor(math.log10(width / 4))
    return max(step * power for step in (1, 2, 5) if step * power <= width / 4 + 1e-9)


def _layer(**kinds: np.ndarray) -> str:
    """Each kind of cell in its colour, over those before it."""
    pixels = np.zeros((*next(iter(kinds.values())).shape, 4), np.uint8)
    for kind, cells in kinds.items():
        pixels[cells] = ImageColor.getcolor(COLOURS[kind], "RGBA")
    return _data_url(Image.fromarray(pixels[::-1]))


def _floor_plan(site: Site, size: np.ndarray) -> tuple[str, str]:
    """The floor, to go under the cells, and the walls, to go over them."""
    occupancy, step = site.occupancy, size.max() / _PIXELS
    shape = tuple(np.ceil(size / step).astype(int).tolist())
    # From the picture's pixels to the map's, which may be turned.
    corner = occupancy.origin.inverse().compose(Pose(*site.raster.corner))
    shrink = max(int(step / occupancy.resolution), 1)
    scale = 1 / (occupancy.resolution * shrink)
    cos, sin = (step * scale * part(corner.yaw) for part in (math.cos, math.sin))
    matrix = (cos, -sin, corner.x * scale, sin, cos, corner.y * scale)

    def tinted(chosen: np.ndarray, colour: str) -> str:
        source = Image.fromarray(chosen).convert("L").reduce(shrink)
        cover = ImageOps.flip(source.transform(shape, AffineTransform(matrix)))
        picture = Image.new("RGB", shape, COLOURS[colour])
        picture.putalpha(cover.point(lambda share: min(share * shrink, 255)))  # keeps thin walls
        return _data_url(picture)

    ground = tinted(free_pixels(occupancy), "floor") if site.floor else ""
    return ground, tinted(occupancy.pixels > OCCUPIED // 2, "wall")


def _data_url(image: Image.Image) -> str:
    stream = io.BytesIO()
    image.save(stream, "PNG")
    return "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()
