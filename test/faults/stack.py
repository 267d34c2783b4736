"""The processes under test, each of which can be signalled and started again."""

import contextlib
import os
import signal
import time
from importlib.util import find_spec

import yaml
from support.processes import ROOT, start_module
from support.simulators import start_bridge, start_floor, start_navigator, start_server

from dg_nav.sim.world import load_world

SAVE_INTERVAL = 5.0  # seconds; short, so that kills and a full disk meet many saves
FLEET = "faults"
# A room of 4 m by 2.5 m with two pillars, and a battery that never calls the robot from its goals.
_WORLD = {
    "floor": "........\n......#.\n........\n.#......\n........",
    "dock": [0.25, 1.25, 0.0],
    "battery_run_time": 10**6,
}
_PLACES = {
    "places": {"near": [0.75, 1.25], "far": [3.25, 1.25]},
    "rounds": {"patrol": {"stops": ["near", "far"], "repeat": True, "resume": True}},
}


class Stack:
    """A process that ends is started again, as under launch. One that nobody killed has crashed.

    With the built-in simulator the navigator keeps the steady clock, as on a robot. With Gazebo
    it follows `/clock`.
    """

    def __init__(self, sim, scratch, disk, log):
        world, places = scratch / "world.yaml", scratch / "places.yaml"
        world.write_text(yaml.safe_dump(_WORLD))
        places.write_text(yaml.safe_dump(_PLACES))
        self.world, self.memory_file = load_world(world), disk / "data" / "floor.dgnav"
        self.crashes = []
        self._log, self._running, self._due = log, {}, {}
        if sim == "gazebo":
            self._starters = {
                "server": lambda: start_server(self.world, scratch, speed=1.0),
                "bridge": start_bridge,
                "floor": lambda: start_floor(world),
                "witness": lambda: start_bridge(_bridge_to_truth(scratch)),
            }
        else:
            self._starters = {
                "simulator": lambda: start_module("faults.witnessed", parameters={"world": world})
            }
        clock, has_create3 = (
            {"use_sim_time": sim == "gazebo"},
            bool(find_spec("irobot_create_msgs")),
        )
        logs = {"ROS_LOG_DIR": str(disk / "log")}
        self._starters["watchdog"] = lambda: start_module(
            "dg_nav.ros.watchdog", parameters=clock, env=logs
        )
        self._starters["navigator"] = lambda: start_navigator(
            world,
            logs,
            **clock,
            memory_file=self.memory_file,
            save_interval=SAVE_INTERVAL,
            places_file=places,
            fleet=FLEET,
            needs_watchdog=True,
            use_hazards=has_create3,
            dock_actions=has_create3,
        )
        self.names = [name for name in self._starters if name != "witness"]

    def __enter__(self):
        self._due = dict.fromkeys(self._starters, 0.0)
        return self

    def __exit__(self, *_):
        for name in list(self._running):
            self.kill(name)

    def send(self, name, number):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._running[name].pid, number)

    def kill(self, *names, back_in=0.0):
        """All at once. The navigator comes back after launch's 3 s."""
        for name in names:
            self.send(name, signal.SIGKILL)
        for name in names:
            with contextlib.redirect_stdout(self._log), self._running.pop(name):
                print(f"--- {name}, until {time.strftime('%X')}")
            self._log.flush()
            self._due[name] = time.monotonic() + (3.0 if name == "navigator" else back_in)

    def tend(self):
        for name, process in list(self._running.items()):
            if not process.running:
                self.crashes.append(f"{name} crashed: {process.output.strip()[-200:]!r}")
                self.kill(name)
        for name, due in list(self._due.items()):
            if time.monotonic() >= due:
                del self._due[name]
                self._running[name] = self._starters[name]()


def _bridge_to_truth(scratch):
    """A second bridge, which is never harmed, carries the true pose."""
    entries = yaml.safe_load((ROOT / "config" / "bridge.yaml").read_text())
    [odometry] = (entry for entry in entries if entry["ros_topic_name"] == "odom")
    config = scratch / "truth.yaml"
    config.write_text(yaml.safe_dump([{**odometry, "ros_topic_name": "truth"}]))
    return config
