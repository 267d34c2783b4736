"""The floor that a memory file is about: as its map shows it, or as far as the file alone does."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.insight.footing import Footing
from dg_nav.navigation.mapping import fingerprint
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.occupancy import OCCUPIED, OccupancyMap
from dg_nav.navigation.mapping.raster import PIXEL_SIZE, Raster
from dg_nav.navigation.profiles import ROBOTS, profile_settings
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.memory import Memory
from dg_nav.navigation.tasking.places import Place

MAX_AREA = 160_000.0  # square metres
_WALLS_SHOWN = 20.0  # metres round the floor that has been driven
REACH = 0.5  # metres from a named place to where the robot fits


class Site:
    """A memory, and the floor under it.

    Attributes:
        occupancy: the map, or without one the walls that the file holds.
        raster: covers all that there is to show.
        floor: the map as the robot would use it; None without one.
        keepout: the cliffs, if there are any.
        places: the named ones, and the dock.
    """

    def __init__(
        self, memory: Memory, occupancy: OccupancyMap | None, places: dict[str, Place]
    ) -> None:
        self.memory = memory
        self.outcomes = memory.experience.outcomes()
        self.footing = Footing(self.outcomes)
        self.settings = _settings(memory)
        self.places = {name: place.pose for name, place in places.items()}
        if memory.dock is not None:
            self.places.setdefault("dock", memory.dock)

        size = self.settings.cell_size
        self.centres = (self.footing.places + 0.5) * size
        self.keepout = _marks(memory.forbidden, PIXEL_SIZE) if len(memory.forbidden) else None
        self.floor = None
        if occupancy is None:
            walls = self._walls_nearby()
            self.raster = _covering(np.r_[self.centres, walls, memory.forbidden], size)
            self.occupancy = _marks(walls, fingerprint.SQUARE)
        else:
            self.occupancy, self.floor = occupancy, Floor(self.settings, occupancy, self.keepout)
            grid = self.floor.raster
            inside = grid.corner + np.array([[1, 1], [grid.width - 2, grid.height - 2]]) * size
            self.raster = _covering(np.r_[self.centres, inside + size / 2], size)

    def paint(self, values: np.ndarray) -> np.ndarray:
        """A value for each of the footing's places, as `[y, x]` of the raster; 0 elsewhere."""
        canvas = np.zeros((self.raster.height, self.raster.width, *values.shape[1:]), values.dtype)
        x, y = (self.footing.places - self.raster.first_place).T
        canvas[y, x] = values
        return canvas

    def mask(self, pixels: np.ndarray) -> OccupancyMap:
        return OccupancyMap(
            pixels.astype(np.int8), self.raster.cell_size, Pose(*self.raster.corner)
        )

    @property
    def cliffs(self) -> np.ndarray:
        """`[y, x]` of the raster: the cells that hold a spot where the robot must never go."""
        return _cells_under(self.memory.forbidden, self.raster)

    def _walls_nearby(self) -> np.ndarray:
        walls = (self.memory.walls + 0.5) * fingerprint.SQUARE
        if not len(self.centres):
            return walls
        lower, upper = self.centres.min(axis=0), self.centres.max(axis=0)
        return walls[((walls > lower - _WALLS_SHOWN) & (walls < upper + _WALLS_SHOWN)).all(axis=1)]


def cell_for(floor: Floor, pose: Pose) -> int | None:
    """Where the robot would stand for this pose, if anywhere."""
    if floor.fault_of(pose.x, pose.y, REACH):
        return None
    spot = floor.nearest_spot(pose.x, pose.y, REACH)
    return None if spot is None else floor.cell_at(*spot)


def _marks(points: np.ndarray, resolution: float) -> OccupancyMap:
    raster = _covering(points, resolution)
    return OccupancyMap(
        np.int8(OCCUPIED) * _cells_under(points, raster), resolution, Pose(*raster.corner)
    )


def _settings(memory: Memory) -> Settings:
    """The robot as the file describes it. An early file gives only its kind."""
    usual = profile_settings(memory.robot) if memory.robot in ROBOTS else Settings()
    return replace(
        usual,
        cell_size=memory.experience.cell_size,
        max_speed=memory.max_speed or usual.max_speed,
        robot_radius=memory.robot_radius or usual.robot_radius,
    )


def _covering(points: np.ndarray, cell_size: float) -> Raster:
    """The cells under these points, and two more all round."""
    places = np.floor((points if len(points) else np.zeros((1, 2))) / cell_size)
    first, (width, height) = places.min(axis=0) - 2, np.ptp(places, axis=0) + 5
    if width * height * cell_size**2 > MAX_AREA:
        span = f"{width * cell_size:.6g} x {height * cell_size:.6g} m"
        raise ValueError(f"its experience spans {span}; the limit is {MAX_AREA:.0f} m2")
    return Raster(cell_size, (int(first[0]), int(first[1])), int(width), int(height))


def _cells_under(points: np.ndarray, raster: Raster) -> np.ndarray:
    places = np.floor(points / raster.cell_size) - raster.first_place
    x, y = places[((places >= 0) & (places < (raster.width, raster.height))).all(axis=1)].T
    cells = np.zeros((raster.height, raster.width), bool)
    cells[y.astype(int), x.astype(int)] = True
    return cells
