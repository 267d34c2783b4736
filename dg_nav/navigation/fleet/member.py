"""A navigator's part in a fleet: when it shares, as whom, and what becomes of what it hears."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from dg_nav.navigation.fleet.gossip import Gossip
from dg_nav.navigation.fleet.wire import Badge, topic_of
from dg_nav.navigation.mapping.occupancy import OCCUPIED, OccupancyMap
from dg_nav.navigation.routing.atlas import Atlas
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.experience import origin_named
from dg_nav.navigation.storage.outcome import hash_of


def map_id(occupancy: OccupancyMap) -> str:
    """The same for a map's file and for the message that a map server makes of it."""
    walls = np.packbits(occupancy.pixels > OCCUPIED // 2)
    origin = [round(each, 3) + 0.0 for each in map(float, occupancy.origin[:2])]
    turn = np.round(np.exp(1j * occupancy.origin.yaw), 3) + 0j
    layout = f"{occupancy.pixels.shape} {occupancy.resolution:.5g} {origin} {turn:.3f}"
    return f"{hash_of(layout.encode() + walls.tobytes()):016x}"


class Fleet:
    """`name` tells this robot from the others, and must outlast a restart."""

    def __init__(
        self, settings: Settings, atlas: Atlas, name: str, log: Callable[[str], object]
    ) -> None:
        self.topic = topic_of(settings.fleet)
        self._settings, self._atlas, self._name = settings, atlas, name
        self._gossip = Gossip(log)
        self._badge: Badge | None = None
        self._badged: tuple[OccupancyMap | None, str] | None = None  # its map and frame
        atlas.join(origin_named(name))

    @property
    def problem(self) -> str:
        if self._atlas.built_on is None:
            return "experience is not being shared: there is no map"
        return self._gossip.roster.problem

    @property
    def summary(self) -> str:
        count = self._gossip.roster.count
        return f"sharing with {count} robot{'s' * (count != 1)} in fleet {self._settings.fleet!r}"

    def hear(self, data: bytes) -> None:
        self._gossip.hear(data)

    def step(self, wall: float, frame: str) -> bytes | None:
        """Call before each control cycle, with the seconds since 1970. Send what it returns."""
        atlas = self._atlas
        badge = None if atlas.fault else self._badge_for(atlas.built_on, frame)
        merged, message = self._gossip.step(wall, atlas.experience, badge)
        if merged:
            atlas.offer(merged)
        return message

    def _badge_for(self, occupancy: OccupancyMap | None, frame: str) -> Badge | None:
        if self._badged != (occupancy, frame):
            self._badged, settings = (occupancy, frame), self._settings
            kind = self._name, settings.robot, frame, settings.cell_size
            self._badge = None if occupancy is None else Badge.of(*kind, map_id(occupancy))
        return self._badge
