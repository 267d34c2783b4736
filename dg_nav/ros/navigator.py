"""The navigator node. Its timer converts, calls `Navigator.step` once, and publishes."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rclpy.node import Node
from rclpy.timer import Timer

from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.mapping.map_file import load_keepout, load_map
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.settings import PERIOD, Settings
from dg_nav.navigation.tasking.places import load_places
from dg_nav.ros.bookmarks import Bookmarks
from dg_nav.ros.clocks import is_simulated, ros_seconds, steady_timer
from dg_nav.ros.displays import Displays
from dg_nav.ros.dock_note import DockNote
from dg_nav.ros.fleet import FleetLink
from dg_nav.ros.frames import Frames
from dg_nav.ros.helm import Helm
from dg_nav.ros.inbox import Inbox
from dg_nav.ros.observer import Observer
from dg_nav.ros.orders import Orders
from dg_nav.ros.parameters import declare_settings, follow_changes
from dg_nav.ros.planning import serve_plans
from dg_nav.ros.qos_monitor import QosMonitor
from dg_nav.ros.running import run_node
from dg_nav.ros.saver import Saver
from dg_nav.user_file import naming

if TYPE_CHECKING:
    from dg_nav.ros.create3 import Create3
    from dg_nav.ros.nav2 import Nav2Server

_CLOCK_COMES_WITHIN = 5.0  # seconds


class NavigatorNode(Node):
    """`run_node` calls `beat` every period. Under simulated time, a timer ticks instead."""

    def __init__(self) -> None:
        try:
            super().__init__("dg_nav", automatically_declare_parameters_from_overrides=True)
        except ValueError as error:  # rclpy's words for this name neither the cause nor the fix
            raise ValueError(f"remove or fill in the parameter set to [] ({error})") from error
        settings = declare_settings(self)
        occupancy = load_map(settings.map) if settings.map else None
        keepout = load_keepout(settings.keepout) if settings.keepout else None
        places = load_places(settings.places_file) if settings.places_file else None
        observes = settings.mode == "observe"
        with naming(" with ".join(filter(None, [settings.map, settings.keepout])) or "bounds"):
            self.navigator = Navigator(settings, occupancy, keepout, places)
        follow_changes(self, settings, self.navigator.retune)
        self._frames = Frames(self, settings)
        self._inbox = Inbox(self, settings, self._frames)
        self._orders = Orders(self, self._frames, observes=observes)
        serve_plans(self, self.navigator, self._frames)
        self._create3 = self._connect_create3(settings)
        self._displays = Displays(self, self.navigator)
        self._builder = ThreadPoolExecutor(max_workers=1)
        self._rebuild: Future[Knowledge | ValueError] | None = None
        self._fleet = FleetLink(self, self.navigator, self._frames)
        self._saver = Saver(self, self.navigator, self._frames)
        self._displays.diagnostics.watch("memory file", self._saver)
        self._displays.diagnostics.watch("fleet", self._fleet)
        self._qos_monitor = QosMonitor(self)
        self._bookmarks = Bookmarks(self, self.navigator)
        self._dock_note = DockNote(self.navigator, self._frames)
        self._helm: Helm | None = None
        self._nav2: Nav2Server | None = None
        self.beat: tuple[float, Callable[[], None]] | None = None
        self._timer: Timer | None = None
        if observes:
            self._observer = Observer(self, self._inbox)
            self.beat = PERIOD, self._observe
            return
        self._helm = Helm(self, settings)
        self._nav2 = self._serve_nav2()
        if is_simulated(self):
            self._timer = self.create_timer(PERIOD, lambda: self._tick(ros_seconds(self)))
            self._clock_check = steady_timer(self, _CLOCK_COMES_WITHIN, self._check_clock)
        else:  # not the wall clock, which a robot's computer sets on finding a network
            self.beat = PERIOD, lambda: self._tick(time.monotonic())

    def _tick(self, now: float) -> None:
        assert self._helm is not None
        self._inbox.read()
        inputs = self._inbox.take()
        self._helm.report(inputs)
        self._cycle(now, inputs)

    def _observe(self) -> None:
        cycles = self._observer.cycles()
        while not self._is_preparing() and (cycle := next(cycles, None)):
            self._cycle(*cycle)

    def _is_preparing(self) -> bool:
        """An observer's messages wait for the map and the memory, or a fast bag would be lost."""
        return self._saver.is_busy or not (self._rebuild is None or self._rebuild.done())

    def _cycle(self, now: float, inputs: Inputs) -> None:
        inputs.orders, inputs.local_time = self._orders.take(), datetime.now()
        if self._create3 is not None:
            self._create3.report(inputs)
        if self._rebuild is not None and self._rebuild.done():
            inputs.rebuilt, self._rebuild = self._rebuild.result(), None
        self._fleet.tick()

        outputs = self.navigator.step(now, inputs)

        if self._helm is not None:
            self._helm.command(outputs)
        if outputs.rebuild is not None:
            self._rebuild = self._builder.submit(outputs.rebuild)
        if self._nav2 is not None:
            self._nav2.report(outputs)
        self._saver.tick()
        self._bookmarks.tick()
        self._dock_note.tick()
        remarks = [self._frames.remark, *self._inbox.remarks]
        remarks += [self._saver.problem, self._bookmarks.problem, self._fleet.problem]
        remarks += self._qos_monitor.poll_mismatches()
        if self._create3 is not None:
            self._create3.run(outputs.dock_action)
            if self._helm is not None and self.navigator.docking.needs_scan(
                self.navigator.perception
            ):
                self._create3.wake_lidar()
            remarks.append(self._create3.remark)
        self._displays.publish(outputs, remarks, self._frames.header(), self._frames.base)

    def _check_clock(self) -> None:
        self.destroy_timer(self._clock_check)
        if not ros_seconds(self):
            self.get_logger().warning("waiting for /clock: on a real robot, unset use_sim_time")

    def _connect_create3(self, settings: Settings) -> Create3 | None:
        if not (settings.use_hazards or settings.dock_actions):
            return None
        try:
            from dg_nav.ros.create3 import Create3
        except ImportError as error:
            raise ValueError(f"use_hazards and dock_actions need {error.name}") from error
        return Create3(self, settings)

    def _serve_nav2(self) -> Nav2Server | None:
        if find_spec("nav2_msgs") is None:
            return None
        from dg_nav.ros.nav2 import Nav2Server

        return Nav2Server(self, self.navigator, self._frames, self._orders)

    def on_exit(self) -> None:
        if self._helm is not None:
            self._helm.let_go()
        if self._timer is not None:
            self._timer.cancel()
        with ExitStack() as endings:  # last in, first out; one that fails stops no other
            for part in (self._saver, self._bookmarks, self._nav2, self._create3):
                if part is not None:
                    endings.callback(part.finish)


def main() -> None:
    run_node(NavigatorNode)


if __name__ == "__main__":
    main()
