"""The shipped robot profiles, for use without robot.launch.py."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from dg_nav.navigation.settings import Settings
from dg_nav.yaml_file import read_yaml

ROBOTS = ("burger", "waffle", "turtlebot4")
_CONFIG = Path(__file__).parents[1] / "config"


def profile_settings(robot: str, **overrides: Any) -> Settings:
    """The settings that robot.launch.py gives this robot. An override of None changes nothing."""
    if robot not in ROBOTS:
        raise ValueError(f"robot must be one of {', '.join(ROBOTS)}, not {robot!r}")
    profile = read_yaml(_CONFIG / f"{robot}.yaml")["/**/dg_nav"]["ros__parameters"]
    given = {name: value for name, value in overrides.items() if value is not None}
    return Settings.from_mapping({**profile, **given})


def with_size_of_robot(values: dict[str, Any]) -> dict[str, Any]:
    """A robot that is given by name alone has its own dimensions and lidar, and not a Burger's."""
    if values.get("robot") not in ROBOTS:
        return values
    profile = profile_settings(values["robot"])
    names = ("robot_radius", "wheel_separation", "lidar_pose")
    return {**{name: getattr(profile, name) for name in names}, **values}
