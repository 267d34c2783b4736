"""Answers "which way would you go?" between any two points, without driving."""

from __future__ import annotations

import math

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.routing.knowledge import Knowledge

_WIDEST = 3.0  # metres of tolerance that are searched


def way_between(
    knowledge: Knowledge, start: Pose, goal: Pose, tolerance: float, min_tolerance: float
) -> np.ndarray:
    """The start, a point in each cell on the way, and the end: the goal, or within `tolerance`."""
    floor = knowledge.floor
    if not 0 <= tolerance < math.inf:
        raise ValueError(f"the tolerance must be 0 or more, not {tolerance}")
    _, first = _spot(floor, "start", start, floor.roomy)
    reach = min(max(tolerance, min_tolerance), _WIDEST)
    end, last = _spot(floor, "goal", goal, reach, may_leave_wall=reach > min_tolerance)
    if not (cells := knowledge.route(first, last).cells_from(first)):
        raise ValueError("the goal is unreachable: no way to it is wide enough and open")
    return np.r_[start.position[None], floor.anchors[cells[1:-1]], end[None]]


def _spot(
    floor: Floor, name: str, pose: Pose, reach: float, may_leave_wall: bool = False
) -> tuple[np.ndarray, int]:
    """The nearest point where the robot fits, and its cell."""
    if not all(map(math.isfinite, pose)):
        raise ValueError(f"the {name} is not finite")
    fault = floor.fault_of(pose.x, pose.y, reach)
    may_move = fault is None or may_leave_wall
    spot = floor.nearest_spot(pose.x, pose.y, reach) if may_move else None
    cell = None if spot is None or math.dist(spot, pose[:2]) > reach else floor.cell_at(*spot)
    if spot is None or cell is None:
        raise ValueError(f"the {name} {fault or 'is blocked by an obstacle'}")
    return spot, cell
