"""Every parameter, defined once: its default, its range and what it means."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from dg_nav.checks import FARTHEST, nearest
from dg_nav.learning import LEARNERS
from dg_nav.navigation.body import BURGER, Body
from dg_nav.navigation.geometry import Pose

PERIOD = 0.05  # seconds between control cycles
AUTOMATIC = "auto"  # as `memory_file`


@dataclass(frozen=True)
class Parameter:
    """What one setting means, and the values that it may take."""

    default: Any
    description: str
    between: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    length: int = 0
    is_live: bool = False  # whether it may change while the robot runs

    @property
    def allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.length:
            return f"a list of {self.length} numbers"
        if self.between:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            return f"{kind} from {self.between[0]:.10g} to {self.between[1]:.10g}"
        return "true or false" if isinstance(self.default, bool) else "text"

    def read(self, name: str, value: Any) -> Any:
        """The value in this parameter's own type, so that 1 serves for 1.0."""
        if self.length:
            if value is None and self.default is None:
                return None
            listed = isinstance(value, (list, tuple)) and len(value) == self.length
            if listed and all(_is_number(each, -FARTHEST, FARTHEST) for each in value):
                return tuple(map(float, value))
        elif self.between:
            if _is_number(value, *self.between):
                converted = type(self.default)(value)
                if converted == value:
                    return converted
        elif isinstance(value, type(self.default)) and (not self.choices or value in self.choices):
            return value
        hint = "; put it in quotes" if self.allowed == "text" else ""
        raise ValueError(
            f"parameter {name} must be {self.allowed}, not {reprlib.repr(value)}{hint}"
        )


def _is_number(value: Any, low: float, high: float) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and low <= value <= high


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return field(default=default, metadata={"parameter": Parameter(default, description, **limits)})


@dataclass(frozen=True)
class Settings:
    """The navigator's parameters. The defaults suit a TurtleBot 3 Burger."""

    # The floor
    cell_size: float = _setting(0.25, "Side of a cell, in metres.", between=(0.1, 2.0))
    bounds: tuple[float, ...] = _setting(
        (-5.0, -5.0, 5.0, 5.0), "[xmin, ymin, xmax, ymax] to drive in without a map.", length=4
    )
    map: str = _setting("", "A map_server YAML file. The robot then moves only while localized.")
    keepout: str = _setting("", "A Nav2 keep-out mask's YAML file. It needs localization too.")
    map_frame: str = _setting("map", "The frame to work in when something localizes the robot.")
    map_free_threshold: int = _setting(
        49,
        "Highest occupancy on the `map` topic that is free space. A map file has `free_thresh`.",
        between=(0, 99),
    )

    # Tasks
    mode: str = _setting(
        "navigate",
        "`observe` sends no velocity, and learns while another drives; `explore` starts by "
        "driving to where it is least sure.",
        choices=("navigate", "observe", "explore"),
    )
    places_file: str = _setting("", "A YAML file of named places and rounds.")
    xy_goal_tolerance: float = _setting(
        0.1, "Distance from the goal within which a trip ends, in metres.", between=(0.05, 2)
    )
    yaw_goal_tolerance: float = _setting(
        0.15, "Heading error within which a trip ends, in radians.", between=(0.03, 3.15)
    )

    # Learning
    learner: str = _setting("default", "How costs are learned.", choices=tuple(LEARNERS))
    seed: int = _setting(0, "Seed of the learner's random choices.", between=(0, 2**31 - 1))
    backups_per_tick: int = _setting(20, "Background relaxation a tick.", between=(0, 10_000))
    memory_file: str = _setting(
        AUTOMATIC,
        "Where experience is kept; empty for nowhere. `auto` is one file for each map, robot and "
        "learner, and none under simulated time or without a map.",
    )
    save_interval: float = _setting(30.0, "Seconds between saves.", between=(1, 3600), is_live=True)
    fleet: str = _setting("", "The fleet to share experience with; empty for none.")

    # The robot
    robot: str = _setting("burger", "The kind of robot. Experience is not shared between kinds.")
    motion: str = _setting(
        "smooth",
        "`smooth` drives at any angle; `step` makes the paper's four moves, centre to centre.",
        choices=("smooth", "step"),
    )
    robot_radius: float = _setting(
        BURGER.radius, "Radius that the body sweeps when it turns, in metres.", between=(0.03, 1)
    )
    wheel_separation: float = _setting(
        BURGER.wheel_separation, "Distance between the drive wheels, in metres.", between=(0.03, 2)
    )
    max_speed: float = _setting(
        BURGER.max_speed, "Top speed of the base and of each wheel, in m/s.", between=(0.05, 2)
    )
    speed_share: float = _setting(
        1.0, "The share of `max_speed` to drive at.", between=(0.2, 1), is_live=True
    )
    max_turn_rate: float = _setting(BURGER.max_turn_rate, "Radians a second.", between=(0.2, 6))
    max_acceleration: float = _setting(
        BURGER.max_acceleration, "Metres a second squared, braking too.", between=(0.1, 10)
    )
    max_turn_acceleration: float = _setting(
        BURGER.max_turn_acceleration, "Radians a second squared.", between=(0.2, 30)
    )
    lidar_pose: tuple[float, ...] = _setting(
        tuple(BURGER.lidar), "[x, y, yaw] of the lidar on the base, where TF has none.", length=3
    )
    cmd_vel_type: str = _setting(
        "auto",
        "Twist or TwistStamped; `auto` follows what the base subscribes with.",
        choices=("auto", "twist", "stamped"),
    )
    use_scan: bool = _setting(True, "Move only with a fresh scan.")
    scan_timeout: float = _setting(
        0.4,
        "Seconds without a scan after which the robot halts. For a lidar that has recently shown "
        "longer gaps, up to 2.5 times this is accepted, at a lower speed.",
        between=(0.1, 5),
    )
    odom_timeout: float = _setting(
        0.4, "Seconds without odometry after which the robot halts.", between=(0.1, 5)
    )
    localization_timeout: float = _setting(
        1.0,
        "Seconds without a new transform from map to odom after which the robot halts.",
        between=(0.1, 3600),
    )
    use_hazards: bool = _setting(False, "Listen to a Create 3's bump, cliff and wheel sensors.")
    needs_watchdog: bool = _setting(
        False, "Move only while a watchdog answers the heartbeat. The launch files set it."
    )

    # Battery and dock
    dock: tuple[float, ...] | None = _setting(
        None,
        "[x, y, yaw] of the robot on its dock. Unset: the one saved with the experience, else "
        "where the robot first started.",
        length=3,
    )
    dock_actions: bool = _setting(False, "Dock and undock through a Create 3's own actions.")
    battery_empty: float = _setting(
        0.0, "The `percentage` at which the robot stops working.", between=(0, 200)
    )
    battery_full: float = _setting(1.0, "The `percentage` of a full battery.", between=(0, 200))
    battery_low: float = _setting(
        0.3,
        "Share of the span from empty to full at which the goal becomes the dock. At 0, the "
        "learned cost of the way home decides.",
        between=(0, 1),
        is_live=True,
    )
    battery_resume: float = _setting(
        0.85, "Share at which charging ends.", between=(0, 1), is_live=True
    )
    auto_resume: bool = _setting(True, "Leave the dock unasked once charged.", is_live=True)

    def __post_init__(self) -> None:
        for name, parameter in PARAMETERS.items():
            object.__setattr__(self, name, parameter.read(name, getattr(self, name)))
        for lower, upper in (("battery_empty", "battery_full"), ("battery_low", "battery_resume")):
            if getattr(self, lower) >= getattr(self, upper):
                raise ValueError(f"parameter {lower} must be less than {upper}")
        xmin, ymin, xmax, ymax = self.bounds
        if xmin >= xmax or ymin >= ymax:
            raise ValueError(f"parameter bounds is [xmin, ymin, xmax, ymax], not {self.bounds}")

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Settings:
        for name in values:
            parameter_named(name)
        return cls(**values)

    def retuned(self, changes: Mapping[str, Any]) -> Settings:
        """These settings, changed while the robot runs."""
        changed = self.from_mapping({**asdict(self), **changes})
        for name in changes:
            if not PARAMETERS[name].is_live:
                raise ValueError(f"parameter {name} can only be set at the start")
        return changed

    def keeps_memory(self, simulated: bool) -> bool:
        """A simulation starts afresh each time, unless it is given a file."""
        return bool(self.memory_file) and not (simulated and self.memory_file == AUTOMATIC)

    @property
    def body(self) -> Body:
        return Body(
            self.robot_radius,
            self.max_speed,
            self.max_turn_rate,
            self.max_acceleration,
            self.max_turn_acceleration,
            Pose(*self.lidar_pose),
            self.wheel_separation,
        )

    @property
    def allowed_speed(self) -> float:
        return self.speed_share * self.max_speed

    @property
    def max_goal_shift(self) -> float:
        """Metres by which a goal may be moved to where the robot fits."""
        return 0.6 * self.xy_goal_tolerance

    @property
    def dock_pose(self) -> Pose | None:
        return None if self.dock is None else Pose(*self.dock)

    @property
    def needs_localization(self) -> bool:
        return bool(self.map or self.keepout)

    @property
    def seconds_per_cost(self) -> float:
        """A cost of 1 is one straight cell at top speed."""
        return self.cell_size / self.max_speed


PARAMETERS: dict[str, Parameter] = {
    each.name: each.metadata["parameter"] for each in fields(Settings)
}


def parameter_named(name: str) -> Parameter:
    if name not in PARAMETERS:
        near = nearest(name, PARAMETERS)
        raise ValueError(
            f"there is no parameter {name}" + (f"; did you mean {near}?" if near else "")
        )
    return PARAMETERS[name]
