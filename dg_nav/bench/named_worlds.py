"""Worlds as the command line names them."""

from __future__ import annotations

from dg_nav.sim.generate import generate_door_world, generate_world
from dg_nav.sim.world import World, load_world

GENERATORS = {"generated": generate_world, "generated-door": generate_door_world}
MAX_TILES = 2_500  # scoring needs the exact cost between every two


def build_world(name: str, seed: int) -> World:
    """A shipped world, a world file, or the seed's member of a generated family."""
    world = GENERATORS[name](seed) if name in GENERATORS else load_world(name)
    if world.width * world.height > MAX_TILES:
        raise ValueError(f"{name} is past the limit of {MAX_TILES:,} tiles for exact scoring")
    return world
