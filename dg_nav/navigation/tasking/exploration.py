"""Drives to where the estimates are least sure, until they are good, and then goes home."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.tasking.doubt import Doubt
from dg_nav.navigation.tasking.situation import Situation
from dg_nav.navigation.tasking.tasks import Tasks

_PAGES_A_TICK = 16  # of the experience
_FRINGE = 0.06  # metres less room than a neighbouring cell has
_DOCK_BERTH = 0.6  # metres; a dock may be too low for the lidar
_FAILURES = 5  # goals in a row, after which the fault is taken to be the robot's
_TURN_WEIGHT = 2.0  # a turn costs its time, and spoils the move that it falls in


def cells_in_use(floor: Floor) -> np.ndarray:
    """`[cell]`: all but the fringe along walls, which routes keep off where there is room to."""
    grid, room = floor.grid, floor.fixed_clearance[floor.raster.pixels(floor.anchors)]
    return grid.free & (room >= room[grid.targets].max(axis=1) - _FRINGE)


class Exploration:
    """Hands `tasks` one doubtful cell after another, each before the robot has had to stop."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._knowledge: Knowledge | None = None
        self._doubt: Doubt | None = None
        self._reading: Iterator[bool] = iter(())
        self._target: int | None = None
        self._failures = 0
        self._has_moved = False
        self.remark = "exploring"

    def note(self, move: Move, knowledge: Knowledge) -> None:
        if self._doubt is not None and knowledge is self._knowledge:
            self._doubt.note(*(np.array([each]) for each in move))
            self._has_moved = True

    def advance(self, at: Situation) -> bool:
        """Do what is due. False once there is nothing left."""
        tasks, floor = self._tasks, at.knowledge.floor
        if at.knowledge is not self._knowledge or self._doubt is None:
            self._knowledge, self._target = at.knowledge, None
            self._doubt = Doubt(floor.grid, cells_in_use(floor))
            self._reading = self._read_experience(at.knowledge, self._doubt)
        if next(self._reading, False) or tasks.paused or tasks.homing:
            return True
        if at.pose is None:
            tasks.set_out()
            return True
        if tasks.settings.dock_actions and at.home.pose is not None and self._target is None:
            self._doubt.give_up(np.hypot(*(floor.anchors - at.home.pose.position).T) < _DOCK_BERTH)
        cell = floor.cell_at(at.pose.x, at.pose.y)
        if self._is_under_way(self._doubt, cell):
            return True
        if cell is None or self._failures >= _FAILURES:
            tasks.end_goal(tasks.failure or "the robot's own position is not on the floor")
            return self._finish("exploring was given up")
        settings = tasks.settings
        turn_cost = _TURN_WEIGHT / settings.max_turn_rate / settings.seconds_per_cost
        self._target = self._doubt.best_goal(cell, floor.passable, at.pose.yaw, turn_cost)
        if self._target is None:
            tasks.put_off()
            return self._finish("all the floor that can be reached is explored")
        self.remark = f"exploring: {self._doubt.known // 0.1 * 10:.0f}% known"
        tasks.accept(Pose(*floor.anchors[self._target].tolist()), has_heading=False)
        return True

    def _is_under_way(self, doubt: Doubt, cell: int | None) -> bool:
        """Whether the present goal is still worth driving to. If it has ended, take note."""
        tasks, target = self._tasks, self._target
        has_moved, self._has_moved = self._has_moved, False
        if target is None:
            return False
        if tasks.goal is not None and not (
            has_moved and (cell == target or not doubt.left[target])
        ):
            return True
        self._failures = self._failures + 1 if tasks.failure else 0
        doubt.visit(target)
        if tasks.failure:
            doubt.give_up(target)
        return False

    def _finish(self, why: str) -> bool:
        self.remark = why
        self._tasks.go_home("exploring has ended")
        return False

    @staticmethod
    def _read_experience(knowledge: Knowledge, doubt: Doubt) -> Iterator[bool]:
        snapshot = knowledge.experience.snapshot()
        for first in range(0, len(snapshot.packed), _PAGES_A_TICK):
            part = replace(snapshot, packed=snapshot.packed[first : first + _PAGES_A_TICK])
            doubt.note(*knowledge.moves_in(part.outcomes()))
            yield True
