"""The navigator's hold on the base: its commands, and whatever forbids them."""

from __future__ import annotations

from rclpy.node import Node

from dg_nav.navigation.geometry import STOP
from dg_nav.navigation.interface import Inputs, Outputs, State
from dg_nav.navigation.settings import Settings
from dg_nav.ros.other_drivers import OtherDrivers
from dg_nav.ros.pulse import Pulse
from dg_nav.ros.velocity_output import VelocityOutput

_ON_A_TRIP = (State.DRIVING, State.DOCKING, State.HALTED)


class Helm:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._others, self._pulse = OtherDrivers(), Pulse(node, settings.needs_watchdog)
        self._base = VelocityOutput(node, settings.cmd_vel_type, self._others.hear, is_read=True)
        self._is_commanding = False

    def report(self, inputs: Inputs) -> None:
        """Call this once a tick."""
        self._base.read()
        self._pulse.tick()
        inputs.other_driver = self._others.take()
        inputs.base_fault = self._base.problem or self._others.problem or self._pulse.problem

    def command(self, outputs: Outputs) -> None:
        """With no velocity, the base is left to others."""
        self._others.is_on_a_trip = outputs.status.state in _ON_A_TRIP
        self._is_commanding = outputs.velocity is not None
        if outputs.velocity is not None:
            self._base.publish(outputs.velocity)

    def let_go(self) -> None:
        if self._is_commanding:
            self._base.publish(STOP)
