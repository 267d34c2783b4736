"""What goes into one control cycle, and what comes out."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from dg_nav.navigation.geometry import Pose, Velocity
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.types import Hazard, Odometry, Scan


class Goal(NamedTuple):
    """A pose to drive to. If it could not be put in the navigator's frame, `fault` says why."""

    pose: Pose
    fault: str = ""
    ticket: Hashable = None  # if given, `Outputs.endings` will say once how this goal ended


class Withdrawal(NamedTuple):
    """Drop the goal with this ticket, if it is still the goal."""

    ticket: Hashable


class Click(NamedTuple):
    """A point to visit after whatever is under way. Its heading is ignored."""

    pose: Pose
    fault: str = ""


class Errand(NamedTuple):
    """Go to the place, or start the round, that has this name in the places file."""

    name: str


class Command(Enum):
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"
    DOCK = "dock"
    EXPLORE = "explore"
    FORGET = "forget"


Order = Goal | Withdrawal | Click | Errand | Command


class DockAction(Enum):
    DOCK = "dock"
    UNDOCK = "undock"


class State(str, Enum):
    IDLE = "idle"
    DRIVING = "driving"
    ARRIVED = "arrived"
    DOCKING = "docking"
    CHARGING = "charging"
    PAUSED = "paused"
    FAILED = "failed"
    HALTED = "halted"


@dataclass
class Inputs:
    """Whatever has arrived since the last cycle."""

    odometry: list[Odometry] = field(default_factory=list)
    localization: Pose | None = None  # the odometry frame, as the map frame sees it
    scan: Scan | None = None
    battery: float | None = None  # BatteryState's percentage, in the robot's own scale
    orders: list[Order] = field(default_factory=list)
    other_driver: str | None = None  # names whoever else is commanding the base
    overheard: Velocity | None = None  # another driver's latest command, when only observing
    local_time: datetime | None = None  # for rounds' working hours
    base_fault: str = ""  # why commands would not reach the base
    hazards: list[Hazard] = field(default_factory=list)
    docked: bool | None = None
    dock_action_ended: bool = False
    map: OccupancyMap | None = None
    rebuilt: Knowledge | ValueError | None = None  # what `Outputs.rebuild` returned


class Status(NamedTuple):
    state: State
    reason: str = ""
    goal: Pose | None = None
    time_left: float | None = None  # seconds
    charge: float | None = None  # share of the span from empty to full
    distance_left: float | None = None  # metres
    stop: str = ""  # the name of the stop that the robot is heading for, or waiting at


class Ending(NamedTuple):
    ticket: Hashable
    failure: str | None  # None if the robot arrived


@dataclass
class Outputs:
    status: Status
    velocity: Velocity | None = None  # None leaves the base to others
    dock_action: DockAction | None = None  # the action that should be running; cancel any other
    move: Move | None = None  # the last move just learned from
    rebuild: Callable[[], Knowledge | ValueError] | None = None  # slow work, to be run off the tick
    endings: list[Ending] = field(default_factory=list)
    news: list[str] = field(default_factory=list)  # to be reported once, such as a missed stop
