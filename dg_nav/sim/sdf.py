"""A world as one Gazebo SDF file, robot included, that needs no download."""

from __future__ import annotations

from pathlib import Path

from dg_nav.checks import number
from dg_nav.navigation.body import BURGER
from dg_nav.sim import floor, props, robot
from dg_nav.sim.scene import Scene
from dg_nav.sim.world import World
from dg_nav.templates import template

FIXED_FRAME, BASE_FRAME, LIDAR_FRAME = "odom", "base_footprint", "base_scan"
FULL_BATTERY = 0.9  # Gazebo stops charging at this share of the capacity
DOOR_TRAVEL = props.WALL_HEIGHT + 0.05  # an open door hangs this high


def world_to_sdf(world: World, speed: float = 1.0, charge: float = 1.0) -> str:
    """`speed` is the real-time factor to aim for, and `charge` the battery's at the start."""
    Scene.of(world).check_fit(BURGER.radius, start=world.start, dock=world.dock)
    length, width = world.bounds[2:]
    ground = props.Block("floor", length / 2, width / 2, length, width, 0.001)
    return template(Path(__file__).with_name("world.sdf.jinja")).render(
        speed=number(speed, "speed", 0.01),
        walls=props.walls(world),
        paint=[ground, *props.paint(world)],
        doors=props.doors(world),
        door_travel=DOOR_TRAVEL,
        push_speed=floor.PUSH_SPEED,
        start=world.start,
        body=BURGER,
        props=props,
        robot=robot,
        fixed_frame=FIXED_FRAME,
        base_frame=BASE_FRAME,
        # The battery holds one ampere-hour, and keeps draining while it charges.
        ampere_hours=FULL_BATTERY * number(charge, "charge", 0, 1),
        drain_amperes=FULL_BATTERY * 3600 / world.battery_run_time,
        gain_amperes=FULL_BATTERY * 3600 / world.battery_charge_time,
    )
