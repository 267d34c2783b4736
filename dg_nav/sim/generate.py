"""Random worlds from a seed, so that learners are measured on floors nobody tuned them for."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from dg_nav.sim.world import DOOR, FLOOR, SLIPPERY, SLOW, WALL, World

MAX_CELLS = 500
MIN_ROOM_SIDE = 3


def generate_world(seed: int) -> World:
    """A connected floor with any mix of rooms, clutter, slow and slippery patches, and drift."""
    rng = np.random.default_rng(seed)
    tiles = _empty_floor(rng, min_side=7)
    if rng.random() < 0.65:
        _divide_into_rooms(tiles, rng, depth=int(rng.integers(1, 4)))
    if rng.random() < 0.55:
        _add_clutter(tiles, rng, share=rng.uniform(0.03, 0.22))
    if rng.random() < 0.55:
        _add_patches(tiles, rng, SLOW, count=int(rng.integers(1, 5)))
    if rng.random() < 0.4:
        _add_patches(tiles, rng, SLIPPERY, count=int(rng.integers(1, 4)))

    drift = [0.0, 0.0]
    if rng.random() < 0.4:
        drift[rng.integers(2)] = round(float(rng.choice([-1, 1]) * rng.uniform(0.05, 0.2)), 2)
    return World(
        name=f"generated-{seed}",
        rows=_rows(tiles),
        slip=float(rng.choice([0.0, 0.05, 0.1, 0.2, 0.2, 0.3, 0.4, 0.6, 0.8])),
        drift=(drift[0], drift[1]),
        slow_cost=float(rng.choice([2, 3, 4, 6, 6, 8])),
    )


def generate_door_world(seed: int) -> World:
    """Two halves joined by a door that opens and shuts, and by a longer way that never does."""
    rng = np.random.default_rng(seed)
    tiles = _empty_floor(rng, min_side=12)
    height, width = tiles.shape
    middle = int(rng.integers(width // 3, width - width // 3))
    tiles[1:, middle] = WALL
    if rng.random() < 0.5:  # The way round is a corridor along three sides of a solid block.
        tiles[1 : rng.integers(height // 3, 2 * height // 3), 1:-1] = WALL
    door = rng.integers(2 * height // 3, height)
    if rng.random() < 0.5:
        _add_clutter(tiles, rng, share=rng.uniform(0.02, 0.1))
    if rng.random() < 0.3:
        _add_patches(tiles, rng, SLOW, count=1)
    _clear_doorway(tiles[door], middle)
    return World(
        name=f"door-{seed}",
        rows=_rows(np.rot90(tiles, int(rng.integers(4)))),
        slip=float(rng.choice([0.0, 0.1, 0.2, 0.2, 0.3])),
        door_period=int(rng.integers(5, 13)) * 500,
    )


def _empty_floor(rng: np.random.Generator, min_side: int) -> np.ndarray:
    height = int(rng.integers(min_side, 23))
    width = rng.integers(min_side, min(30, MAX_CELLS // height) + 1)
    return np.full((height, width), FLOOR)


def _divide_into_rooms(tiles: np.ndarray, rng: np.random.Generator, depth: int) -> None:
    """Split the longer side by a wall with doorways, then each half again."""
    if tiles.shape[0] > tiles.shape[1]:
        tiles = tiles.T
    width = tiles.shape[1]
    if depth == 0 or width <= 2 * MIN_ROOM_SIDE:
        return
    x = rng.integers(MIN_ROOM_SIDE, width - MIN_ROOM_SIDE)
    for half in (tiles[:, :x], tiles[:, x + 1 :]):
        _divide_into_rooms(half, rng, depth - 1)
    tiles[:, x] = WALL
    facing_floor = np.flatnonzero((tiles[:, x - 1] != WALL) & (tiles[:, x + 1] != WALL))
    for y in rng.choice(facing_floor, rng.integers(1, 3)):
        tiles[y : y + rng.integers(1, 3), x] = FLOOR


def _add_clutter(tiles: np.ndarray, rng: np.random.Generator, share: float) -> None:
    """Drop small boxes on about that share of the floor, but none that cuts it in two."""
    longest = int(rng.integers(1, 4))
    for _ in range(round(share * tiles.size / ((1 + longest) / 2) ** 2)):
        box = _random_box(tiles, rng, 1, longest)
        before = box.copy()
        box[:] = WALL
        if ndimage.label(tiles != WALL)[1] != 1:
            box[:] = before


def _add_patches(tiles: np.ndarray, rng: np.random.Generator, tile: str, count: int) -> None:
    for _ in range(count):
        box = _random_box(tiles, rng, 2, 7)
        box[box != WALL] = tile


def _random_box(
    tiles: np.ndarray, rng: np.random.Generator, shortest: int, longest: int
) -> np.ndarray:
    """A view of a rectangle of tiles."""
    sides = np.minimum(rng.integers(shortest, longest + 1, size=2), tiles.shape)
    y, x = rng.integers(tiles.shape - sides + 1)
    return tiles[y : y + sides[0], x : x + sides[1]]


def _clear_doorway(row: np.ndarray, x: int) -> None:
    """Put a door in the row, and remove whatever stands between it and the floor on each side."""
    row[x] = DOOR
    for side in (row[x + 1 :], row[:x][::-1]):
        side[: np.argmax(side != WALL)] = FLOOR


def _rows(tiles: np.ndarray) -> tuple[str, ...]:
    return tuple("".join(row) for row in tiles[::-1])
