"""The imperfections of each robot's lidar, base and battery.

The Burger's values are calibrated on a recording of a real one. The others follow the drivers'
source and the data sheets. docs/benchmarks/driving.md lists them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class LidarModel:
    """A rotating 2D lidar together with its ROS driver."""

    beam_count: int
    period: float  # seconds per revolution
    range_min: float  # metres
    range_max: float
    invalid_range: float  # what a beam without a return reads: 0, NaN or +inf
    reported_limits: tuple[float, float] | None = None  # if the driver misreports the two above
    period_jitter: float = 0.005  # relative standard deviation; the beam count varies with it
    dropout_rate: float = 0.075  # probability per beam
    spurious_rate: float = 1.5e-4  # probability per beam of a return at a random range
    noise: tuple[float, float] = (0.005, 0.004)  # standard deviation: metres, plus metres per metre
    is_clockwise: bool = True  # the last range of a message is then the oldest
    is_stamped_at_end: bool = True  # LaserScan specifies the time of the first beam


@dataclass(frozen=True)
class BaseModel:
    """A differential drive with wheel odometry. Each wheel is limited to the body's `max_speed`."""

    latency: float = 0.15  # seconds from a command to its effect
    command_resolution: float = 0.0  # m/s and rad/s to which the driver truncates a command
    distance_error: float = 0.02  # relative error of odometry's distance
    turn_error: float = 0.02  # relative error of odometry's rotation
    heading_drift: float = math.radians(1)  # radians per metre


@dataclass(frozen=True)
class BatteryModel:
    """Errors of the reported charge, as fractions of the usable span."""

    noise: float = 0.01  # standard deviation
    sag: float = 0.02  # at top speed
    resolution: float = 0.0125


@dataclass(frozen=True)
class HardwareModel:
    lidar: LidarModel
    base: BaseModel
    battery: BatteryModel


LDS_01 = LidarModel(360, 0.2, 0.12, 3.5, invalid_range=0.0, noise=(0.01, 0.01))
LDS_02 = LidarModel(239, 0.104, 0.16, 8.0, invalid_range=math.nan, reported_limits=(0.0, 100.0))
RPLIDAR_A1 = LidarModel(1080, 0.135, 0.15, 12.0, invalid_range=math.inf, is_stamped_at_end=False)

_BURGER = HardwareModel(LDS_02, BaseModel(command_resolution=0.01), BatteryModel())
_MODELS = {
    "burger": _BURGER,
    "waffle": replace(_BURGER, lidar=LDS_01),
    "turtlebot4": HardwareModel(RPLIDAR_A1, BaseModel(), BatteryModel(0.002, 0.005, 0.01)),
}


def get_hardware_model(robot: str) -> HardwareModel:
    """Return the model of the robot profile with this name."""
    if robot not in _MODELS:
        raise ValueError(f"robot must be one of {', '.join(_MODELS)}, not {robot!r}")
    return _MODELS[robot]
