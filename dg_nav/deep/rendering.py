"""What the environments share in drawing themselves."""

from __future__ import annotations

from typing import Any

import numpy as np

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 8}
PIXELS_A_CELL = 24


def checked_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, *METADATA["render_modes"]):
        raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
    return render_mode


def frame(colours: np.ndarray) -> np.ndarray:
    """An image with north at the top, from `[y, x, RGB]` between 0 and 1."""
    image = (255 * colours[::-1]).astype(np.uint8)
    return image.repeat(PIXELS_A_CELL, axis=0).repeat(PIXELS_A_CELL, axis=1)
