"""`dg-nav demo`: the real node, over real DDS, against the built-in simulator."""

from __future__ import annotations

import math
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry
from rich.console import Console
from rich.progress import Progress

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.memory import load_memory
from dg_nav.ros.conversions import pose_from_ros, time_from_ros
from dg_nav.ros.isolation import isolate
from dg_nav.ros.processes import node_process
from dg_nav.ros.sim.goals import RandomGoals
from dg_nav.ros.topics import LATCHED
from dg_nav.sim.picture import draw_run
from dg_nav.sim.world import load_world

GOALS = 25
SPEED = 30  # times real time, at most
CROSSINGS = 14  # of the floor that a charge lasts at most, so that it runs low in the demo
TICKS_ALLOWED = 54_000  # the navigator's: 45 simulated minutes, however slow the computer
PATIENCE = 90.0  # seconds of wall time for which it may be silent, its start included


class Operator(RandomGoals):
    """Sends goals as a person at RViz would, and keeps the score."""

    def __init__(self) -> None:
        super().__init__()
        self.trips: list[list[Pose]] = [[]]
        self.states = ["starting"]
        self.figures: dict[str, str] = {}
        self.time = 0.0
        self.ticks, self.heard_at = 0, time.monotonic()
        self.create_subscription(Odometry, "odom", self._follow, 10)
        self.create_subscription(DiagnosticStatus, "sim/status", self._note_figures, LATCHED)

    def _follow(self, message: Odometry) -> None:
        self.time = time_from_ros(message.header.stamp)
        self.trips[-1].append(pose_from_ros(message.pose.pose))

    def _note_figures(self, status: DiagnosticStatus) -> None:
        self.figures.update((pair.key, pair.value) for pair in status.values)

    def _watch(self, status: DiagnosticStatus) -> None:
        super()._watch(status)
        self._note_figures(status)
        self.ticks, self.heard_at = self.ticks + 1, time.monotonic()
        if status.message != self.states[-1]:
            self.states.append(status.message)
            if status.message in ("arrived", "charging"):
                self.trips.append([])

    @property
    def is_done(self) -> bool:
        states = self.states
        return states.count("arrived") >= GOALS and "charging" in states and states[-1] == "arrived"


def run_demo(world_name: str, seed: int, out: Path) -> dict[str, Any]:
    world = load_world(world_name)
    out.mkdir(parents=True, exist_ok=True)
    settings = Settings(cell_size=min(world.tile_size, 2.0))
    crossing = max(math.hypot(*world.bounds[2:]), 3.0) / settings.max_speed
    run_time = min(CROSSINGS * crossing, world.battery_run_time)
    isolate(os.environ, private=True)
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ROS_LOG_DIR"] = scratch
        memory_file = f"{scratch}/memory.dgnav"
        with (
            node_process(
                "sim.builtin", world=world_name, seed=seed, speed=SPEED, battery_run_time=run_time
            ) as sim,
            node_process(
                "navigator",
                use_sim_time=True,
                cell_size=settings.cell_size,
                dock=list(world.dock),
                seed=seed,
                memory_file=memory_file,
            ) as navigator,
        ):
            operator = _operate(seed, [sim, navigator])
        experience = load_memory(memory_file).experience
    picture = out / "demo.png"
    draw_run(
        world, operator.trips, Knowledge(settings, world.occupancy(), None, experience), picture
    )
    return {
        "goals_reached": operator.states.count("arrived"),
        "goals_failed": operator.states.count("failed"),
        "dock_visits": operator.states.count("charging"),
        "collisions": int(operator.figures["collisions"]),
        "ran_flat": int(operator.figures["ran_flat"]),
        "moves_learned": int(operator.figures["moves"]),
        "simulated_seconds": round(operator.time),
        "wall_seconds": round(time.monotonic() - began),
        "picture": picture,
    }


def _operate(seed: int, nodes: list[subprocess.Popen[bytes]]) -> Operator:
    rclpy.init(args=["--ros-args", "-p", f"seed:={seed}"])
    try:
        operator = Operator()
        executor = rclpy.get_global_executor()
        executor.add_node(operator)
        with Progress(console=Console(stderr=True)) as progress:
            bar = progress.add_task("starting", total=GOALS)
            while not operator.is_done and operator.ticks < TICKS_ALLOWED:
                executor.spin_once(timeout_sec=0.1)
                if any(node.poll() is not None for node in nodes):
                    raise OSError("a node of the demo ended early")
                if time.monotonic() > operator.heard_at + PATIENCE:
                    raise OSError("the navigator is not heard: does a firewall block loopback?")
                charge = float(operator.figures.get("charge") or 0)
                doing = f"{operator.states[-1]:<9} charge {charge:4.0%}"
                progress.update(bar, completed=operator.states.count("arrived"), description=doing)
        return operator
    finally:
        rclpy.try_shutdown()
