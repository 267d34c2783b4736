"""A simulated robot that learns its floor: simulator, navigator, watchdog and RViz."""

import math
import os
import shlex
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from dg_nav.navigation.settings import PARAMETERS
from dg_nav.ros.isolation import isolate
from dg_nav.ros.launching import (
    CONFIG,
    NAVIGATOR_ARGUMENTS,
    NAVIGATOR_NAMES,
    Nodes,
    describe,
    limit_respawns,
    scratch_file,
)
from dg_nav.ros.parameter_files import checked_settings, read_parameters
from dg_nav.sim.sdf import FIXED_FRAME, world_to_sdf
from dg_nav.sim.world import load_world, shipped_worlds

LARGEST_CELL = PARAMETERS["cell_size"].between[1]
ARGUMENTS = [
    ("world", "default", f"A world file, or one of {', '.join(shipped_worlds())}."),
    ("sim", "gazebo", "gazebo, or builtin, which needs no Gazebo."),
    ("learner", "", "The navigator's parameter of this name."),
    ("motion", "", "The navigator's parameter of this name: smooth or step."),
    ("seed", "", "Seed of the world's noise, the learner and the random goals."),
    *NAVIGATOR_ARGUMENTS,
    ("headless", "false", "Run Gazebo without its window."),
    ("rviz", "true", "Start RViz."),
    ("speed", "1.0", "Simulated seconds a second, at most."),
    ("auto_goals", "false", "Send a random goal whenever the robot has none."),
    ("params_file", "", "A ROS parameter file for the navigator."),
    ("namespace", "", "Namespace of every node and topic, TF and the clock included."),
    ("local_only", "true", "Discover only this machine, so that no real robot can be driven."),
]


def generate_launch_description():
    return describe(ARGUMENTS, start)


def start(given):
    if given.flag("local_only"):
        isolate(os.environ)
    world, speed = load_world(given["world"]), given.number("speed")
    navigator = {
        "cell_size": world.tile_size / math.ceil(world.tile_size / LARGEST_CELL),
        "dock": list(world.dock),
        "memory_file": "",
        **read_parameters([given["params_file"]], ["dg_nav"], given["namespace"])["dg_nav"],
        **given.chosen("learner", "motion", *NAVIGATOR_NAMES),
    }
    if given["seed"]:
        navigator["seed"] = given.number("seed")
    settings = checked_settings(navigator)
    simulator = {
        "world": given["world"],
        "seed": settings.seed,
        "speed": speed,
        "cmd_vel_type": "twist" if settings.cmd_vel_type == "twist" else "stamped",
        "use_sim_time": False,  # it makes the clock
    }

    nodes = Nodes(given["namespace"], use_sim_time=True, own_clock=True)
    if given["sim"] == "builtin":
        actions = [nodes.ours("sim.builtin", simulator)]
    elif given["sim"] == "gazebo":
        bridge = {"config_file": str(CONFIG / "bridge.yaml"), "use_sim_time": False}
        actions = [
            gazebo(world_to_sdf(world, speed), given.flag("headless")),
            # Without it, Gazebo's wheels would keep their last command for ever.
            nodes.other("ros_gz_bridge", "parameter_bridge", bridge, **limit_respawns()),
            nodes.ours("sim.gazebo", simulator, is_vital=True),  # it alone can stop the wheels
        ]
    else:
        raise ValueError(f"sim must be gazebo or builtin, not {given['sim']!r}")
    actions += nodes.navigator_and_watchdog(navigator)
    if given.flag("auto_goals"):
        actions.append(nodes.ours("sim.goals", {"seed": settings.seed}))
    if given.flag("rviz"):
        actions.append(nodes.rviz(FIXED_FRAME, world.occupancy()))
    return actions


def gazebo(sdf, headless):
    file = scratch_file("world.sdf")
    file.write_text(sdf)
    words = ["-r", *(["-s", "--headless-rendering"] if headless else []), str(file)]
    source = Path(get_package_share_directory("ros_gz_sim"), "launch", "gz_sim.launch.py")
    include = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(source)),
        launch_arguments={"gz_args": shlex.join(words), "on_exit_shutdown": "true"}.items(),
    )
    # That file starts Gazebo under a shell, which would take launch's signals and leave it running.
    return GroupAction([include], launch_configurations={"launch-prefix": "exec"})
