"""On a real robot whose base and lidar are up: navigator, watchdog and, with a map, AMCL."""

from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.ros.launching import (
    CONFIG,
    NAVIGATOR_ARGUMENTS,
    NAVIGATOR_NAMES,
    Nodes,
    describe,
    limit_respawns,
)
from dg_nav.ros.parameter_files import checked_settings, read_parameters
from dg_nav.ros.topics import RELIABLE_SCAN
from dg_nav.user_file import expanded

# Whether the robot, in a namespace, keeps the global /tf and prefixes its frames instead.
SHARES_TF = {"burger": True, "waffle": True, "turtlebot4": False}
ARGUMENTS = [
    ("robot", None, f"One of {', '.join(SHARES_TF)}."),
    ("map", "", "A map_server YAML file."),
    ("keepout", "", "A Nav2 keep-out mask's YAML file."),
    ("localization", "", "With a map, start AMCL. Unset: true, unless the mode is observe."),
    ("watchdog", "true", "False across Wi-Fi, so that only one on the robot lets it drive."),
    *NAVIGATOR_ARGUMENTS,
    ("params_file", "", "A ROS parameter file for dg_nav and amcl, applied over the profile."),
    ("namespace", "", "The robot's namespace."),
    ("use_sim_time", "false", "Follow /clock, for the makers' own simulations of these robots."),
]


def generate_launch_description():
    return describe(ARGUMENTS, start)


def start(given):
    robot, namespace = given["robot"], given["namespace"].strip("/")
    if robot not in SHARES_TF:
        raise ValueError(f"robot must be one of {', '.join(SHARES_TF)}, not {robot!r}")
    files = [CONFIG / "amcl.yaml", CONFIG / f"{robot}.yaml", given["params_file"]]
    parameters = read_parameters(files, ["dg_nav", "amcl"], namespace)
    navigator = parameters["dg_nav"] | given.chosen("map", "keepout", *NAVIGATOR_NAMES)
    for name in ("map", "keepout"):
        if path := navigator.get(name):
            navigator[name] = str(expanded(path).absolute())
    settings = checked_settings(navigator)

    nodes = Nodes(namespace, given.flag("use_sim_time"), SHARES_TF[robot])
    # Only the navigator starts again, so AMCL keeps its pose. An explorer would set off unasked.
    respawn = settings.mode != "explore"
    actions = nodes.navigator_and_watchdog(navigator, respawn, given.flag("watchdog"))
    # What an observer watches, be it Nav2 or a bag, usually brings its own localizer.
    localizes = given.flag("localization") if given["localization"] else settings.mode != "observe"
    if settings.map and localizes:
        prefix = f"{namespace}/" if namespace and SHARES_TF[robot] else ""
        frames = {"odom_frame_id": f"{prefix}odom", "base_frame_id": f"{prefix}base_link"}
        actions += localization(nodes, settings, frames | with_real_pose(parameters["amcl"]))
    return actions


def with_real_pose(values, is_pose=False):
    """AMCL dies of a whole number in `initial_pose`."""
    if isinstance(values, dict):
        return {
            name: with_real_pose(value, is_pose or name.partition(".")[0] == "initial_pose")
            for name, value in values.items()
        }
    return float(values) if is_pose and type(values) is int else values


def localization(nodes, settings, amcl):
    if abs(load_map(settings.map).origin.yaw) > 1e-3:
        raise ValueError(
            f"{settings.map}: AMCL ignores the origin's yaw, so it would misplace the robot. "
            "Set the yaw to 0, or localize with something else and pass localization:=false"
        )
    server = {"yaml_filename": settings.map, "frame_id": settings.map_frame}
    manager = {"autostart": True, "node_names": ["map_server", "amcl"]}
    relay = {"scan_topic": amcl.get("scan_topic", "scan"), "use_sim_time": False}
    amcl = {"global_frame_id": settings.map_frame, **amcl, "scan_topic": RELIABLE_SCAN}
    return [
        nodes.ours("scan_relay", relay, **limit_respawns()),
        nodes.other("nav2_map_server", "map_server", server),
        nodes.other("nav2_amcl", "amcl", amcl),
        nodes.other(
            "nav2_lifecycle_manager", "lifecycle_manager", manager, name="dg_nav_localizer"
        ),
    ]
