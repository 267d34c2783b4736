"""Runs the navigator on each map, and reads its time and memory from outside."""

from __future__ import annotations

import math
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rich.console import Console
from rich.progress import track

from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.mapping.occupancy import FREE
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.experience import CAPACITY
from dg_nav.navigation.storage.memory import save_memory
from dg_nav.ros.isolation import isolate
from dg_nav.ros.processes import node_process
from dg_nav.ros.speed.rig import FRAME, Rig
from dg_nav.ros.speed.timed import ticks_file

GOAL_EVERY = 2.0  # seconds
SAVE_EVERY = 2.0  # seconds
SHORT_DRIVE = 6.0  # seconds, on all but the largest map
_LEAST_AREA = 2.0  # square metres
_PATIENCE = 120.0  # seconds

Row = dict[str, Any]
Process = subprocess.Popen[bytes]


def run_node_speed(*, maps: list[Path], seconds: float, seed: int) -> dict[str, list[Row]]:
    """`maps` are map_server files, or folders with such files in or below them."""
    files = [file for path in maps for file in (_maps_in(path) if path.is_dir() else [path])]
    if not files:
        raise ValueError(f"there is no map_server YAML file in {', '.join(map(str, maps))}")
    *others, largest = sorted(files, key=_free_area)
    runs = [(largest, False), (largest, True), *((file, True) for file in reversed(others))]
    isolate(os.environ, private=True)
    tables: dict[str, list[Row]] = {"node_tick": [], "node_cpu": [], "node_size": []}
    for file, is_full in track(runs, "the node", console=Console(stderr=True)):
        rows = measure(file, is_full, seconds if file is largest else 0, seed)
        for table, row in rows.items():
            memory = "full" if is_full else "empty"
            tables[table].append({"map": _name(file), "memory": memory, **row})
    return tables


def measure(file: Path, is_full: bool, seconds: float, seed: int) -> dict[str, Row]:
    """With no `seconds` to drive for, only memory and the time to get ready."""
    with ExitStack() as stack:
        run = _Run(stack, file, is_full, seed)
        return run.in_depth(seconds) if seconds else run.in_brief()


class _Run:
    """One navigator process, from its start to its map and its first goals."""

    def __init__(self, stack: ExitStack, file: Path, is_full: bool, seed: int) -> None:
        self._stack = stack
        os.environ["ROS_LOG_DIR"] = scratch = stack.enter_context(tempfile.TemporaryDirectory())
        occupancy, memory_file = load_map(file), f"{scratch}/memory.dgnav"
        navigator = Navigator(Settings(), occupancy)
        self._floor = navigator.knowledge.floor
        if is_full:
            _save_full_memory(navigator, memory_file, seed)
        self._memory_file = Path(memory_file)
        rclpy.init(args=[])
        stack.callback(rclpy.try_shutdown)
        self._rig = rig = Rig(occupancy, self._floor, seed)
        stack.callback(rig.destroy_node)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(rig)
        self._node = stack.enter_context(
            node_process("speed.timed", memory_file=memory_file, save_interval=SAVE_EVERY)
        )

    def in_brief(self) -> dict[str, Row]:
        ready = self._set_off()
        self._drive(SHORT_DRIVE)
        return {"node_size": self._size(ready)}

    def in_depth(self, seconds: float) -> dict[str, Row]:
        ready = self._set_off()
        empty = self._stack.enter_context(node_process("speed.empty"))
        self._drive(SHORT_DRIVE)
        self._spin_until(self._rig.has_yardstick)
        began = time.monotonic()
        driving = self._cpu_beside(empty, "driving", lambda: self._drive(seconds))
        ended = time.monotonic()
        self._rig.stand_down()
        self._spin_until(lambda: self._rig.state == "idle")
        self._spin(GOAL_EVERY)
        idle = self._cpu_beside(empty, "idle", lambda: self._spin(seconds / 2))
        size = self._size(ready)
        self._node.terminate()
        self._node.wait()
        when, wall, cpu = np.load(ticks_file()).T
        wall, cpu = (1000 * each[(began <= when) & (when < ended)] for each in (wall, cpu))
        tick = {
            "ticks": len(wall),
            "median_ms": np.median(wall),
            "p99_ms": np.percentile(wall, 99),
            "longest_ms": wall.max(),
            "p99_cpu_ms": np.percentile(cpu, 99),
        }
        return {"node_tick": tick, "node_cpu": driving | idle, "node_size": size}

    def _set_off(self) -> Row:
        """Send the map and a goal. Returns the seconds until the robot set off for good."""
        rig = self._rig
        self._spin_until(lambda: rig.lacks_only_the_map)
        sent, cpu, written = time.monotonic(), _cpu(self._node), self._written()
        rig.send_map()
        self._spin_until(lambda: rig.is_preparing)
        rig.send_goal()
        # The first save comes only once what the file held is in use.
        while True:
            self._spin_until(lambda: rig.moving_since < math.inf and not rig.is_preparing)
            ready = {"ready_s": rig.moving_since - sent, "ready_cpu_s": _cpu(self._node) - cpu}
            self._spin_until(lambda: rig.is_preparing or self._written() != written)
            if not rig.is_preparing:
                return ready

    def _written(self) -> int | None:
        return self._memory_file.stat().st_mtime_ns if self._memory_file.exists() else None

    def _drive(self, seconds: float) -> None:
        for _ in range(math.ceil(seconds / GOAL_EVERY)):
            self._spin(GOAL_EVERY)
            self._rig.send_goal()

    def _size(self, ready: Row) -> Row:
        status = Path(f"/proc/{self._node.pid}/status").read_text()
        [peak] = re.findall(r"VmHWM:\s*(\d+) kB", status)
        cells = len(self._floor.grid.cells)
        return {"cells": cells, "peak_MB": round(int(peak) * 1024e-6), **ready}

    def _cpu_beside(self, empty: Process, name: str, work: Callable[[], None]) -> Row:
        """Both processes' shares of a core, over the same seconds and the same messages."""
        before, began = np.array([_cpu(self._node), _cpu(empty)]), time.monotonic()
        work()
        ours, theirs = 100 * ([_cpu(self._node), _cpu(empty)] - before) / (time.monotonic() - began)
        return {f"{name}_%": ours, f"{name}_empty_%": theirs, f"{name}_ratio": ours / theirs}

    def _spin(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self._spin_until(lambda: time.monotonic() > end, seconds + _PATIENCE)

    def _spin_until(self, condition: Callable[[], bool], within: float = _PATIENCE) -> None:
        end = time.monotonic() + within
        while not condition():
            if self._node.poll() is not None or time.monotonic() > end:
                raise OSError(f"the navigator got no further than: {self._rig.reason}")
            self._executor.spin_once()


def _save_full_memory(navigator: Navigator, path: str, seed: int) -> None:
    """As many moves as are ever kept, from all over the floor."""
    floor, random = navigator.knowledge.floor, np.random.default_rng(seed)
    grid = floor.grid
    for cell, action in random.choice(np.argwhere(grid.passable), CAPACITY).tolist():
        move, cost = grid.offsets[action], grid.lengths[action] * (1 + 0.1 * random.random())
        navigator.atlas.experience.add(floor.raster.place(cell), move, move, cost)
    memory = navigator.memory(FRAME)
    assert memory is not None
    save_memory(path, memory)


def _cpu(process: Process) -> float:
    """Seconds, of all its threads."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return 1e-9 * sum(int(each.read_text().split()[0]) for each in threads)


def _maps_in(folder: Path) -> list[Path]:
    """Masks, and maps too small to drive in, are left out."""
    files = (file for file in sorted(folder.rglob("*.yaml")) if b"free_thresh" in file.read_bytes())
    return [file for file in files if _free_area(file) >= _LEAST_AREA]


def _free_area(file: Path) -> float:
    occupancy = load_map(file)
    return np.count_nonzero(occupancy.pixels == FREE) * occupancy.resolution**2


def _name(file: Path) -> str:
    return file.absolute().parent.name if file.stem == "map" else file.stem
