"""Maps and keep-out masks in map_server's format: a YAML file beside an image."""

from __future__ import annotations

import math
import os
import reprlib
import warnings
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile

from dg_nav.checks import as_numbers, check_keys, choice, number, numbers, switch
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyMap
from dg_nav.user_file import checked_file, expanded, naming
from dg_nav.yaml_file import read_yaml

MAX_PIXELS = 80_000_000
MAX_SIDE = 100_000  # pixels
MAX_OFFSET = 1e7  # metres from the frame's origin; a UTM northing fits

_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
_MODES = ("trinary", "scale", "raw")
_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF")
# map_saver draws unknown space in grey 205, and some releases then write a `free_thresh` under
# which it reads back as free. Unknown space may be stairs, so that shade is never free here.
_UNKNOWN_DARKNESS = 255 - 205
_COLOURED = 50  # between a pixel's strongest and weakest channel
_BAND = 256  # rows converted at a time, so that a large image is in memory only once


def load_map(path: str | os.PathLike[str]) -> OccupancyMap:
    """A floor plan. Any fault is a ValueError that names the file."""
    return _load(path, is_mask=False)


def load_keepout(path: str | os.PathLike[str]) -> OccupancyMap:
    """A Nav2 keep-out mask, in which whatever is painted is above FREE.

    Masks are often painted on a copy of the map, so its unknown grey forbids nothing. Any other
    shade that is not free does, and so does any colour: a zone painted yellow is still a zone.
    """
    return _load(path, is_mask=True)


def image_of(path: str | os.PathLike[str]) -> Path:
    """The image that a map's YAML file names."""
    return _image_file(path, read_yaml(path, as_text=True))


def _load(path: str | os.PathLike[str], is_mask: bool) -> OccupancyMap:
    if Path(path).suffix.lower() in (".pgm", ".png", ".bmp"):
        raise ValueError(f"{path}: this is the image; give the YAML file that describes it")
    description = read_yaml(path, as_text=True)  # as in Nav2, quotes round a number change nothing
    with naming(path):
        check_keys(description, "the map", required=_KEYS, optional=["mode"])
        resolution = number(as_numbers(description["resolution"]), "resolution", 0.001, 10)
        origin = Pose(*numbers(as_numbers(description["origin"]), "origin", 3, MAX_OFFSET))
        mode = choice(description.get("mode", "trinary"), "mode", _MODES)
        values = _value_of_each_grey(description, mode, is_mask)
        least_alpha = 0 if mode == "raw" else 1 if is_mask else 255
        file = _image_file(path, description)
        with naming(f"cannot read the image {file}"):
            pixels = _read_image(file, values, least_alpha, is_mask)
    return OccupancyMap(
        np.maximum(pixels, FREE) if is_mask else pixels, resolution, origin, free_up_to=FREE
    )


def _value_of_each_grey(description: dict, mode: str, is_mask: bool) -> np.ndarray:
    """[256] occupancy values, as in nav2_map_server's map_io.cpp."""
    negate = as_numbers(description["negate"])
    negate = negate if negate in (0, 1) else switch(negate, "negate, unless 0 or 1,")
    occupied = number(as_numbers(description["occupied_thresh"]), "occupied_thresh", 0, 1)
    free = number(as_numbers(description["free_thresh"]), "free_thresh", 0, 1)

    grey = np.arange(256)
    if mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8)
    if free >= occupied:
        raise ValueError(f"free_thresh ({free:g}) must be less than occupied_thresh ({occupied:g})")
    darkness = grey if negate else 255 - grey
    share = (darkness / 255 - free) / (occupied - free)
    graded = (share * OCCUPIED).round().clip(FREE + 1, OCCUPIED - 1)
    between = graded if mode == "scale" else OCCUPIED if is_mask else UNKNOWN
    values = np.select(
        [share >= 1, darkness == _UNKNOWN_DARKNESS, share <= 0], [OCCUPIED, UNKNOWN, FREE], between
    )
    return values.astype(np.int8)


def _image_file(path: str | os.PathLike[str], description: dict) -> Path:
    name = description["image"]
    if not (isinstance(name, str) and name):
        raise ValueError(f"image must be a file name, not {reprlib.repr(name)}")
    return expanded(path).parent / name


def _read_image(file: Path, values: np.ndarray, least_alpha: int, is_mask: bool) -> np.ndarray:
    """Each pixel's value, with the bottom row first. What is more transparent is UNKNOWN."""
    too_large = f"past the limit of {MAX_PIXELS} pixels, or {MAX_SIDE} along a side"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of Pillow's own limit, and of damaged metadata
            with Image.open(checked_file(file, math.inf), formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
                    raise ValueError(too_large)
                _check_line_ends(file, image)
                image.load()  # which turns a TIFF the way that it is shown
                pixels = np.empty((image.height, image.width), np.int8)
                for top in range(0, image.height, _BAND):
                    band = image.crop((0, top, image.width, min(top + _BAND, image.height)))
                    pixels[::-1][top : top + _BAND] = _values_in(band, values, least_alpha, is_mask)
    except Image.DecompressionBombError as error:
        raise ValueError(too_large) from error
    except SyntaxError as error:  # Pillow's word for a broken file
        raise ValueError(error) from error
    return pixels


def _check_line_ends(file: Path, image: ImageFile) -> None:
    """A binary PGM's pixels begin one byte after its header, so CRLF there would shift them all."""
    if image.format == "PPM":
        with file.open("rb") as stream:
            header = stream.read(image.tile[0][2] + 1)
        if header.startswith((b"P5", b"P6")) and header.endswith(b"\r\n"):
            raise ValueError("its line ends were changed to CRLF, which shifts its pixels")


def _values_in(
    image: Image.Image, values: np.ndarray, least_alpha: int, is_mask: bool
) -> np.ndarray:
    if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
        return values[(np.asarray(image) >> 8).clip(0, 255)]
    coloured = image.convert("RGBA")
    grey, alpha = np.asarray(coloured.convert("L")), np.asarray(coloured.getchannel("A"))
    is_paint = is_mask and np.ptp(np.asarray(coloured)[..., :3], axis=2) > _COLOURED
    return np.where(alpha < least_alpha, UNKNOWN, np.where(is_paint, OCCUPIED, values[grey]))
