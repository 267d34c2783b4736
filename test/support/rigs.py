"""The navigator on the kinematic robot, in floors drawn by the test."""

from dataclasses import replace

import numpy as np

from dg_nav.bench.drive import trips
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import OCCUPIED, OccupancyMap
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.profiles import profile_settings
from dg_nav.navigation.settings import Settings
from dg_nav.sim.hardware import get_hardware_model
from dg_nav.sim.localizer import SimulatedLocalizer
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import World

ROOM = "........ ........ ........ ........"


def make_rig(floor=ROOM, *, mapped=True, keepout=None, places=None, world=None, seed=0, **settings):
    """A robot with noisy, late sensors, on its dock at the lower left. Rows are split by spaces."""
    world = World("test", tuple(floor.split()), **{"battery_run_time": 1e6, **(world or {})})
    settings = Settings(**{"bounds": world.bounds, **settings})
    robot = KinematicRobot(
        world, settings.body, seed, range_noise=0.01, pose_noise=0.002, latency=0.1
    )
    rig = Rig(Navigator(settings, world.occupancy() if mapped else None, keepout, places), robot)
    rig.run(0.3)
    return rig


def room_with(width, height, *walls, origin=Pose()):  # noqa: B008
    """A walled map in 1 cm pixels. Each wall is (xmin, ymin, xmax, ymax), in metres."""
    pixels = np.pad(
        np.zeros((round(height * 100) - 2, round(width * 100) - 2), np.int8),
        1,
        constant_values=OCCUPIED,
    )
    for wall in walls:
        left, bottom, right, top = (round(edge * 100) for edge in wall)
        pixels[bottom:top, left:right] = OCCUPIED
    return OccupancyMap(pixels, 0.01, origin)


def record(rig, what):
    """A list that grows by `what()` every tick."""
    values = []
    rig.hooks.append(lambda _inputs: values.append(what()))
    return values


def make_realistic_rig(
    occupancy, start, robot="burger", *, actual=None, seed=0, localized=True, mapped=True, **models
):
    """Return a rig with the profile's hardware and a simulated AMCL.

    `actual` is the building, if it differs from the map. `models` are `lidar`, `base` and
    `battery`, each a dict of changes to that model, and `settings`.
    """
    overrides = {"map": "given.yaml" if localized else "", **models.pop("settings", {})}
    settings = profile_settings(robot, dock_actions=False, **overrides)
    hardware = get_hardware_model(robot)
    changes = {name: replace(getattr(hardware, name), **each) for name, each in models.items()}
    base = KinematicRobot(
        None,
        settings.body,
        seed,
        walls=actual or occupancy,
        start=start,
        hardware=replace(hardware, **changes),
    )
    base.run_time = 1e6
    navigator = Navigator(settings, occupancy if mapped else None)
    return Rig(navigator, base, 1, SimulatedLocalizer(seed) if localized else None)


def edit_scans(rig, edit):
    rig.hooks.append(lambda inputs: setattr(inputs, "scan", inputs.scan and edit(inputs.scan)))


def carry_robot(rig, pose):
    """Put a robot with ideal odometry down at `pose`, unnoticed by that odometry."""
    offset, rig.robot.pose = rig.robot.pose.compose(pose.inverse()), pose

    def hook(inputs):
        inputs.odometry = [replace(o, pose=offset.compose(o.pose)) for o in inputs.odometry]

    rig.hooks.append(hook)


def count_episodes(flags):
    """Return the number of runs of true values."""
    return int((np.diff(np.r_[0, flags].astype(int)) > 0).sum())


def is_at(rig, goal):
    return trips.is_at(rig.robot.pose, goal)
