"""What the launch files share."""

from __future__ import annotations

import atexit
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch.action import Action
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.settings import PARAMETERS
from dg_nav.ros.dock_note import NOTE_VARIABLE
from dg_nav.ros.parameter_files import Parameters
from dg_nav.ros.running import REFUSED
from dg_nav.ros.rviz_layout import render_layout

CONFIG = Path(get_package_share_directory("dg_nav"), "config")
_WATCHDOG_NEEDS = 3.0  # seconds to stop the base
_RESPAWN_DELAY = 0.5  # seconds
_MAX_EXIT_COUNT, _EXIT_WINDOW = 5, 60.0  # this many exits within these seconds are a crash loop
NAVIGATOR_NAMES = ("mode", "places_file", "fleet")
NAVIGATOR_ARGUMENTS = [(name, "", PARAMETERS[name].description) for name in NAVIGATOR_NAMES]


class Arguments(dict[str, str]):
    """The launch arguments, as typed."""

    def chosen(self, *names: str) -> Parameters:
        """Those of these arguments that were given."""
        return {name: self[name] for name in names if self[name]}

    def flag(self, name: str) -> bool:
        if self[name].lower() not in ("true", "false", "1", "0"):
            raise ValueError(f"{name} must be true or false, not {self[name]!r}")
        return self[name].lower() in ("true", "1")

    def number(self, name: str) -> float:
        try:
            return float(self[name])
        except ValueError:
            raise ValueError(f"{name} must be a number, not {self[name]!r}") from None


def describe(
    arguments: list[tuple[str, str | None, str]], start: Callable[[Arguments], list]
) -> LaunchDescription:
    """Declare each (name, default, description), then launch the actions that `start` returns."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in arguments
    ]
    run = OpaqueFunction(function=lambda context: start(Arguments(context.launch_configurations)))
    return LaunchDescription([*declared, run])


def require(package: str) -> None:
    """Launch would find out only after starting other nodes, and leave those running."""
    if package not in get_packages_with_prefixes():
        hint = ", or pass rviz:=false" if package == "rviz2" else ""
        raise ValueError(f"the package {package} is not installed: install it{hint}")


def scratch_file(name: str) -> Path:
    """A path that lasts as long as the launch."""
    folder = tempfile.mkdtemp(prefix="dg_nav_")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder, name)


def limit_respawns() -> dict[str, Any]:
    """Return Node options that respawn the process, and end the launch if it is in a crash loop."""
    exit_times: deque[float] = deque(maxlen=_MAX_EXIT_COUNT)

    def on_exit(event: Any, _context: Any) -> list[Action]:
        exit_times.append(time.monotonic())
        if len(exit_times) < _MAX_EXIT_COUNT or exit_times[-1] - exit_times[0] > _EXIT_WINDOW:
            return []
        reason = f"{event.process_name} exited {_MAX_EXIT_COUNT} times within {_EXIT_WINDOW:.0f} s"
        return [LogInfo(msg=f"{reason}: ending the launch"), Shutdown(reason=reason)]

    return {"respawn": True, "respawn_delay": _RESPAWN_DELAY, "on_exit": on_exit}


class Nodes:
    """Makes the nodes of one robot.

    Its TF stays in its namespace, unless it is `shared_tf`. So does `/clock`, if `own_clock`.
    """

    def __init__(
        self, namespace: str, use_sim_time: bool, shared_tf: bool = False, own_clock: bool = False
    ) -> None:
        self._use_sim_time = use_sim_time
        remappings = [] if shared_tf else [("/tf", "tf"), ("/tf_static", "tf_static")]
        remappings += [("/clock", "clock")] if own_clock else []
        self._common = {"namespace": namespace or None, "remappings": remappings}

    def other(self, package: str | None, executable: str, values: Parameters, **more: Any) -> Node:
        if package is not None:
            require(package)
        return Node(
            package=package,
            executable=executable,
            parameters=[{"use_sim_time": self._use_sim_time, **values}],
            output="screen",
            **self._common,
            **more,
        )

    def ours(self, module: str, values: Parameters, is_vital: bool = False, **more: Any) -> Node:
        """A module of `dg_nav.ros`. The launch ends if it will not start, or is vital and dies."""

        def on_exit(event: Any, _context: Any) -> Action | None:
            return Shutdown() if event.returncode == REFUSED or is_vital else None

        return self.other(
            None,
            sys.executable,
            values,
            arguments=["-m", f"dg_nav.ros.{module}"],
            exec_name=module.replace(".", "_"),
            **{"on_exit": on_exit, **more},
        )

    def navigator_and_watchdog(
        self, values: Parameters, respawn: bool = False, own_watchdog: bool = True
    ) -> list[Node]:
        navigator = self.ours(
            "navigator",
            {"needs_watchdog": True, **values},
            respawn=respawn,
            respawn_delay=_WATCHDOG_NEEDS,
            additional_env={NOTE_VARIABLE: str(scratch_file("dock.json"))},
        )
        # An observer never drives, so nothing may send zeros for it.
        if values.get("mode") == "observe" or not own_watchdog:
            return [navigator]
        command_type = {"cmd_vel_type": values.get("cmd_vel_type", "auto")}
        return [navigator, self.ours("watchdog", command_type, respawn=True)]

    def rviz(self, fixed_frame: str, occupancy: OccupancyMap | None) -> Node:
        layout = scratch_file("dg_nav.rviz")
        layout.write_text(render_layout(CONFIG / "dg_nav.rviz", fixed_frame, occupancy))
        return self.other("rviz2", "rviz2", {}, arguments=["-d", str(layout)])
