"""Square floors of any size, for timing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse

from dg_nav.sim.grid_world import Model, true_model
from dg_nav.sim.world import FLOOR, PUSHES, SLOW, WALL, World, load_world

ROOM = 10  # cells from wall to wall
CLUTTER = 0.15  # share of the floor
PATCH, CELLS_PER_PATCH = 5, 150  # slow floor: the side of a patch, and how rare they are
MAX_SLIP = 0.8


def paper(side: int, rng: np.random.Generator) -> Model:
    """Kaelbling's open grid."""
    return true_model(replace(load_world("paper"), rows=(FLOOR * side,) * side))


def rooms(side: int, rng: np.random.Generator) -> Model:
    """Square rooms, with a doorway two cells wide in every wall."""
    walls = np.zeros((side, side), bool)
    room = min(ROOM, side // 2)
    for view in (walls, walls.T):
        for line in range(room, side - 2, room):
            view[line] = True
            for corner in range(0, side, room):
                door = corner + rng.integers(1, room - 1)
                view[line, door : door + 2] = False
    return _uneven(walls, rng)


def clutter(side: int, rng: np.random.Generator) -> Model:
    """Single blocked cells, strewn at random."""
    return _uneven(rng.random((side, side)) < CLUTTER, rng)


FLOORS: dict[str, Callable[[int, np.random.Generator], Model]] = {
    floor.__name__: floor for floor in (paper, rooms, clutter)
}


def _uneven(walls: np.ndarray, rng: np.random.Generator) -> Model:
    """Add slow patches, and give every cell its own chance of a push in each direction."""
    tiles = np.full(walls.shape, FLOOR)
    for y, x in rng.integers(len(walls), size=(1 + walls.size // CELLS_PER_PATCH, 2)):
        tiles[y : y + PATCH, x : x + PATCH] = SLOW
    parts = ndimage.label(~walls)[0]
    tiles[parts != np.bincount(parts[~walls]).argmax()] = WALL
    world = World("uneven", tuple("".join(row) for row in tiles))

    slips = rng.uniform(0, MAX_SLIP, (walls.size, 1))
    shares = np.hstack([slips * rng.dirichlet(np.ones(len(PUSHES)), walls.size), 1 - slips])
    models = [true_model(replace(world, drift=push)) for push in (*PUSHES, (0, 0))]
    grid, _, costs = models[0]
    transitions = sum(
        sparse.diags(np.repeat(share, grid.moves)) @ model.transitions
        for share, model in zip(shares.T, models, strict=True)
    )
    return Model(grid, transitions, costs)
