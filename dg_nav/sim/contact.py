"""Keeps count of what a simulated robot touches."""

from __future__ import annotations

from dg_nav.sim.scene import Scene

RELEASE = 0.01  # metres of gap that end a contact


class Bumper:
    """`contacts` counts episodes of touching; `collisions`, those in which the robot pressed on."""

    def __init__(self, scene: Scene, radius: float, skin: float = 0.0) -> None:
        """A gap of less than `skin` is a touch."""
        self.contacts = 0
        self.collisions = 0
        self._scene, self._radius = scene, radius + skin
        self._touching = self._collided = False

    def blocks(self, position: complex, way: complex) -> bool:
        """Note any touch at the end of this short way, and say whether it presses into it."""
        clear = self._radius + RELEASE
        distance = self._scene.distance(position + way, clear)
        if distance >= self._radius:
            if distance >= clear:
                self._touching = self._collided = False
            return False
        pressing = distance < self._scene.distance(position, clear) - 1e-9
        self.contacts += not self._touching
        self.collisions += pressing and not self._collided
        self._touching, self._collided = True, self._collided or pressing
        return pressing
