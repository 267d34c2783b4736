"""A floor drawn as text, from which the grid world and both robot simulators are built."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from dg_nav.checks import check_keys, number, numbers
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED, OccupancyMap
from dg_nav.user_file import expanded, naming
from dg_nav.yaml_file import read_yaml

FLOOR, WALL, SLOW, SLIPPERY, DOOR = TILES = (".", "#", "~", "*", "D")
PUSHES = ((1, 0), (0, 1), (-1, 0), (0, -1))
PIXEL_SIZE = 0.05
OUTER_WALL_PIXELS = 2
MAX_SIDE = 256.0  # metres
SHIPPED = Path(__file__).parents[1] / "worlds"

_UNSET = Pose(math.nan, math.nan, math.nan)
_RANGES = {
    "tile_size": (0.25, 10.0),
    "slip": (0.0, 1.0),
    "slippery_slip": (0.0, 1.0),
    "slow_cost": (1.0, 100.0),
    "door_period": (1, 1e12),
    "battery_run_time": (1.0, 1e9),
    "battery_charge_time": (1.0, 1e9),
}


@dataclass(frozen=True)
class World:
    """A rectangle of tiles. Arrays are indexed [y, x], from the lower left corner at the origin."""

    name: str
    rows: tuple[str, ...]  # the top row first, as drawn
    tile_size: float = 0.5
    slip: float = 0.0  # chance per move of a push, equally likely along each direction
    drift: tuple[float, float] = (0.0, 0.0)  # extra chance of a push along +x, +y (or -x, -y)
    slow_cost: float = 6.0
    slippery_slip: float = 0.8
    door_period: int = 4000  # moves between the doors' changes
    dock: Pose = _UNSET  # default: the first floor tile from the lower left
    start: Pose = _UNSET  # default: the dock
    battery_run_time: float = 1800.0  # seconds from full to flat
    battery_charge_time: float = 120.0  # seconds from flat to full

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            number(getattr(self, name), name, low, high)
        if self.door_period % 1:
            raise ValueError(f"door_period must be a whole number, not {self.door_period}")
        object.__setattr__(self, "door_period", int(self.door_period))
        object.__setattr__(self, "drift", numbers(self.drift, "drift", 2))
        self._check_floor()
        if self.push_probabilities.sum(axis=-1).max() > 1 + 1e-9:
            raise ValueError("slip and drift add up to a chance of more than 1")
        y, x = np.argwhere(~self.walls & ~self.doors)[0].tolist()
        self._place("dock", default=Pose(*self.centre(x, y)))
        self._place("start", default=self.dock)

    def _check_floor(self) -> None:
        for line, row in enumerate(self.rows, start=1):
            if unknown := set(row) - set(TILES):
                raise ValueError(
                    f"floor row {line} has the unknown tile {min(unknown)!r}; "
                    f"the tiles are {' '.join(TILES)}"
                )
            if len(row) != self.width:
                raise ValueError(f"floor row {line} has {len(row)} tiles, row 1 has {self.width}")
        if not set("".join(self.rows)) - {WALL, DOOR}:
            raise ValueError("the floor has no tile to stand on")

    def _place(self, name: str, default: Pose) -> None:
        given = getattr(self, name)
        pose = default if given is _UNSET else Pose(*numbers(given, f"{name} [x, y, yaw]", 3))
        if not (0 <= pose.x < self.bounds[2] and 0 <= pose.y < self.bounds[3]):
            raise ValueError(f"{name} ({pose.x:g}, {pose.y:g}) is outside the floor")
        x, y = self.tile_at(pose.x, pose.y)
        if self.tiles[y, x] in (WALL, DOOR):
            raise ValueError(f"{name} ({pose.x:g}, {pose.y:g}) is in a wall or door")
        object.__setattr__(self, name, pose)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """xmin, ymin, xmax, ymax of the floor, in metres."""
        return 0.0, 0.0, self.width * self.tile_size, self.height * self.tile_size

    def tile_at(self, x: float, y: float) -> tuple[int, int]:
        return math.floor(x / self.tile_size), math.floor(y / self.tile_size)

    def centre(self, x: int, y: int) -> tuple[float, float]:
        return (x + 0.5) * self.tile_size, (y + 0.5) * self.tile_size

    @cached_property
    def tiles(self) -> np.ndarray:
        return np.array([list(row) for row in reversed(self.rows)])

    @cached_property
    def walls(self) -> np.ndarray:
        return self.tiles == WALL

    @cached_property
    def doors(self) -> np.ndarray:
        return self.tiles == DOOR

    @cached_property
    def slip_at(self) -> np.ndarray:
        return np.where(self.tiles == SLIPPERY, float(self.slippery_slip), self.slip)

    @cached_property
    def cost_at(self) -> np.ndarray:
        return np.where(self.tiles == SLOW, self.slow_cost, 1.0)

    @cached_property
    def push_probabilities(self) -> np.ndarray:
        """[y, x, 4]: the chance of each of PUSHES after a move that starts on that tile."""
        return self.slip_at[..., None] / 4 + np.maximum(np.array(PUSHES) @ self.drift, 0.0)

    def occupancy(self) -> OccupancyMap:
        """The floor plan, with the doors open and a wall round the outside."""
        scale = round(self.tile_size / PIXEL_SIZE)
        resolution = self.tile_size / scale
        tiles = np.where(self.walls, OCCUPIED, FREE).astype(np.int8)
        pixels = tiles.repeat(scale, axis=0).repeat(scale, axis=1)
        pixels = np.pad(pixels, OUTER_WALL_PIXELS, constant_values=OCCUPIED)
        corner = -OUTER_WALL_PIXELS * resolution
        return OccupancyMap(pixels, resolution, Pose(corner, corner))


def shipped_worlds() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_world(name_or_path: str | os.PathLike[str]) -> World:
    """A shipped world by its name, or a world file by its path."""
    path = expanded(name_or_path)
    if name_or_path in shipped_worlds():
        path = SHIPPED / f"{name_or_path}.yaml"
    elif not os.path.isfile(path):
        raise ValueError(
            f"'{name_or_path}' is neither a file nor a shipped world "
            f"({', '.join(shipped_worlds())})"
        )
    optional = [field.name for field in fields(World) if field.name not in ("name", "rows")]
    content = check_keys(read_yaml(path), str(path), required=["floor"], optional=optional)
    floor = content.pop("floor")
    with naming(path):
        if not isinstance(floor, str) or " " in floor.strip().partition("\n")[0].strip():
            raise ValueError("write 'floor: |', and under it the rows, indented, with no spaces")
        rows = tuple(row.strip() for row in floor.splitlines() if row.strip())
        world = World(name=path.stem, rows=rows, **content)
        if max(world.bounds) > MAX_SIDE:
            raise ValueError(f"the floor is longer than the limit of {MAX_SIDE:g} m")
    return world
