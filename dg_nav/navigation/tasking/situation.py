"""What a task of many goals goes by."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from dg_nav.navigation.charging.energy import Energy
from dg_nav.navigation.charging.home import Home
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.routing.knowledge import Knowledge


class Situation(NamedTuple):
    now: float
    local_time: datetime | None
    knowledge: Knowledge
    energy: Energy
    pose: Pose | None  # None while it is not to be trusted
    home: Home
