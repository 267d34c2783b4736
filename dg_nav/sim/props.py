"""A world as coloured blocks, so that Gazebo and RViz show the same thing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dg_nav.sim.outline import runs
from dg_nav.sim.robot import DOCK_RADIUS
from dg_nav.sim.world import OUTER_WALL_PIXELS, PIXEL_SIZE, SLIPPERY, SLOW, World

WALL_HEIGHT = 0.3
BODY_HEIGHT = 0.14
LIDAR_HEIGHT = 0.18
COLOURS = {
    "wall": (0.35, 0.37, 0.42),
    "door": (0.55, 0.35, 0.2),
    "floor": (0.9, 0.9, 0.88),
    "slow": (0.42, 0.42, 0.3),
    "slippery": (0.45, 0.75, 0.95),
    "dock": (0.15, 0.7, 0.3),
    "robot": (0.12, 0.12, 0.15),
    "nose": (1.0, 1.0, 1.0),
}


class Block(NamedTuple):
    """A box along the axes, centred on (x, y), that stands on the floor."""

    kind: str  # a key of COLOURS
    x: float
    y: float
    length: float
    width: float
    height: float


NOSE = Block("nose", 0.06, 0.0, 0.08, 0.02, 0.004)  # on top of the robot, to show its heading


def walls(world: World) -> list[Block]:
    """The drawn walls, and the four round the outside."""
    length, width = world.bounds[2:]
    thick = OUTER_WALL_PIXELS * PIXEL_SIZE
    outer = [(length / 2, y, length + 2 * thick, thick) for y in (-thick / 2, width + thick / 2)]
    outer += [(x, width / 2, thick, width) for x in (-thick / 2, length + thick / 2)]
    drawn = _blocks("wall", world.walls, world.tile_size, WALL_HEIGHT)
    return drawn + [Block("wall", *side, WALL_HEIGHT) for side in outer]


def doors(world: World) -> list[Block]:
    return _blocks("door", world.doors, world.tile_size, WALL_HEIGHT)


def paint(world: World) -> list[Block]:
    """Marks on the floor: slow tiles, slippery tiles and the dock."""
    return [
        *_blocks("slow", world.tiles == SLOW, world.tile_size, 0.002),
        *_blocks("slippery", world.tiles == SLIPPERY, world.tile_size, 0.002),
        Block("dock", world.dock.x, world.dock.y, 2 * DOCK_RADIUS, 2 * DOCK_RADIUS, 0.004),
    ]


def _blocks(kind: str, tiles: np.ndarray, size: float, height: float) -> list[Block]:
    """One block for each unbroken run of tiles in a row."""
    starts, ends = runs(tiles) * size
    return [
        Block(kind, middle.real, middle.imag + size / 2, length, size, height)
        for middle, length in zip((starts + ends) / 2, (ends - starts).real, strict=True)
    ]
