"""`/diagnostics`, as REP 107 and diagnostic_updater lay it out."""

from __future__ import annotations

import socket
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from dg_nav.navigation.navigator import Navigator

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_EVERY = 1.0  # seconds


class Part(Protocol):
    """Something that the robot can drive without."""

    @property
    def problem(self) -> str: ...

    @property
    def summary(self) -> str: ...


class Health(NamedTuple):
    level: bytes
    message: str
    values: dict[str, str] | None = None


def key_values(values: dict[str, str]) -> list[KeyValue]:
    return [KeyValue(key=key, value=value) for key, value in values.items()]


class Diagnostics:
    """The topic is absolute, and aggregators go by name alone. So names carry the namespace."""

    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._navigator = navigator
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._name = node.get_fully_qualified_name().lstrip("/")
        host = socket.gethostname() + node.get_namespace().rstrip("/")
        self._hardware_id = f"{navigator.settings.robot}@{host}"
        self._parts: dict[str, Part] = {}
        self._due = _EVERY  # the sensors get a moment to be heard

    def watch(self, name: str, part: Part) -> None:
        self._parts[name] = part

    def is_due(self) -> bool:
        """True once a second, while something subscribes."""
        if (now := self._navigator.now) < self._due:
            return False
        self._due = max(self._due + _EVERY, now + _EVERY / 2)
        return self._publisher.get_subscription_count() > 0

    def publish(self, task: Health, header: Header) -> None:
        statuses = [
            DiagnosticStatus(
                level=health.level,
                name=f"{self._name}: {component}",
                message=health.message,
                hardware_id=self._hardware_id,
                values=key_values(health.values or {}),
            )
            for component, health in (("task", task), *self._components(self._navigator.now))
        ]
        self._publisher.publish(DiagnosticArray(header=Header(stamp=header.stamp), status=statuses))

    def _components(self, now: float) -> Iterator[tuple[str, Health]]:
        perception = self._navigator.perception
        yield "odometry", _unless(perception.pose_tracker.get_odometry_fault(now), "arriving")
        yield "scan", self._scan(now)
        yield "localization", self._localization(now)
        yield "battery", self._battery(now)
        for name, part in self._parts.items():
            yield name, _unless(part.problem, part.summary, WARN)

    def _scan(self, now: float) -> Health:
        navigator = self._navigator
        if not navigator.settings.use_scan:
            return Health(OK, "not in use")
        fault = navigator.perception.scan_monitor.get_fault(now)
        if fault and navigator.docking.docked:  # a TurtleBot 4 stops its lidar there
            return Health(OK, "off while docked")
        return _unless(fault, "arriving")

    def _localization(self, now: float) -> Health:
        perception = self._navigator.perception
        pose_tracker, pose = perception.pose_tracker, perception.pose_tracker.pose
        health = _unless(
            pose_tracker.get_localization_fault(now) or perception.get_mismatch_fault(),
            "on the map" if pose_tracker.in_map_frame else "by odometry alone",
        )
        if pose is None:
            return health
        return health._replace(values={key: f"{at:.3f}" for key, at in pose._asdict().items()})

    def _battery(self, now: float) -> Health:
        energy = self._navigator.energy
        gauge, charge = energy.gauge, energy.gauge.charge
        if gauge.fault or gauge.is_silent(now):
            return Health(ERROR, gauge.fault or "battery_state has fallen silent")
        if charge is None:
            return Health(WARN, "no battery_state yet")
        is_low = charge <= self._navigator.settings.battery_low
        seconds = energy.range
        values = {"charge": f"{charge:.3f}", "range": "" if seconds is None else f"{seconds:.0f}"}
        return Health(WARN if is_low else OK, f"{'low: ' if is_low else ''}{charge:.0%}", values)


def _unless(fault: str | None, well: str, level: bytes = ERROR) -> Health:
    return Health(level, fault) if fault else Health(OK, well)
