"""Everything that a simulated robot can touch or see: walls, doors and obstacles."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from scipy import ndimage

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import UNKNOWN, OccupancyMap
from dg_nav.sim import outline
from dg_nav.sim.obstacles import Box, Obstacle
from dg_nav.sim.world import World

SOLID_FROM = 50  # occupancy
FAR = 1.0  # metres; distances are exact up to this


class Scene:
    """Answers distance and ray queries at a cost that does not grow with the map."""

    def __init__(self, walls: OccupancyMap, doors: list[Box] | None = None) -> None:
        self.walls = walls
        self.doors = doors or []
        self.doors_open = True
        self.obstacles: list[Obstacle] = []
        self._solid = (walls.pixels >= SOLID_FROM) | (walls.pixels == UNKNOWN)
        self._outline = outline.trace(self._solid, walls.resolution, walls.origin)
        self._edges_round = lru_cache(maxsize=64)(self._find_edges_round)
        self._measured_at, self._measured = 0j, -math.inf

    @classmethod
    def of(cls, world: World) -> Scene:
        size = world.tile_size
        tiles = np.argwhere(world.doors).tolist()
        return cls(world.occupancy(), [Box(*world.centre(x, y), size, size) for y, x in tiles])

    def distance(self, point: complex, up_to: float = FAR) -> float:
        """The distance to the nearest solid thing, or `up_to` if that is less."""
        nearest = up_to
        # The walls are no nearer than when last measured, less the way travelled since.
        if self._measured - abs(point - self._measured_at) < up_to:
            edges = self._edges_round(round(point.real), round(point.imag), max(up_to, FAR))
            self._measured = float(outline.distances(edges, point).min(initial=max(up_to, FAR)))
            self._measured_at = point
            nearest = min(nearest, self._measured)
        for thing in self._things():
            nearest = min(nearest, thing.distance(point))
        return nearest

    def ranges(self, lidar: Pose, beams: int, reach: float) -> np.ndarray:
        """The range of each beam, anticlockwise from straight ahead; inf beyond `reach`."""
        bearings = lidar.yaw + math.tau / beams * np.arange(beams)
        return self.cast_rays(complex(lidar.x, lidar.y), bearings, reach)

    def cast_rays(
        self, origin: complex, bearings: np.ndarray, max_range: float, age: float = 0.0
    ) -> np.ndarray:
        """Return the range along each bearing as it was `age` seconds ago; inf past `max_range`."""
        edges = [self._edges_round(round(origin.real), round(origin.imag), max_range)]
        for thing in self._things():
            displacement = age * complex(thing.vx, thing.vy)
            distance = thing.distance(origin + displacement)
            if distance <= 0:
                return np.zeros(len(bearings))
            if distance <= max_range:
                edges.append(thing.outline() - displacement)
        ranges = outline.cast_rays(np.concatenate(edges, axis=1), origin, bearings)
        ranges[ranges > max_range] = np.inf
        return ranges

    def fits(self, pose: Pose, radius: float) -> bool:
        """Whether a round robot can stand here."""
        local = self.walls.origin.inverse().transform(pose.position)
        column, row = local / self.walls.resolution
        rows, columns = self._solid.shape
        if not (0 <= row < rows and 0 <= column < columns) or self._solid[int(row), int(column)]:
            return False
        return self.distance(complex(pose.x, pose.y), radius) >= radius

    def check_fit(self, radius: float, **places: Pose) -> None:
        for name, pose in places.items():
            if not self.fits(pose, radius):
                raise ValueError(f"the robot does not fit at its {name} ({pose.x:g}, {pose.y:g})")

    def roomiest_place(self) -> Pose:
        """The free pixel that is farthest from any wall."""
        room = ndimage.distance_transform_cdt(np.pad(~self._solid, 1))[1:-1, 1:-1]
        row, column = divmod(int(room.argmax()), room.shape[1])
        size = self.walls.resolution
        return self.walls.origin.compose(Pose((column + 0.5) * size, (row + 0.5) * size))

    def _things(self) -> list[Obstacle]:
        return self.obstacles if self.doors_open else [*self.obstacles, *self.doors]

    def _find_edges_round(self, x: int, y: int, reach: float) -> np.ndarray:
        """The wall edges within `reach` of any point in the square metre centred on (x, y)."""
        near = outline.distances(self._outline, complex(x, y)) <= reach + math.sqrt(0.5)
        return self._outline[:, near]
