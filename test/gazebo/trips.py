"""Drives a sample of the driving benchmark's trips in Gazebo and in the built-in simulator.

PYTHONPATH=.:test python test/gazebo/trips.py --boxes 4
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import yaml
from nav_msgs.msg import Odometry
from rich.progress import track
from support.ros_peer import Peer
from support.simulators import Observer, start_gazebo, start_navigator, why_no_gazebo

from dg_nav.bench.drive.command import LONG_TRIP
from dg_nav.bench.drive.course import Course, length_of, without_slip
from dg_nav.bench.drive.trips import is_at
from dg_nav.navigation.interface import State
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import Settings
from dg_nav.ros.isolation import isolate
from dg_nav.sim.rig import Rig
from dg_nav.sim.scene import Scene
from dg_nav.sim.world import FLOOR, WALL, load_world


def with_boxes(world, count, rng):
    """The world with tile-sized boxes, each with open floor all round it."""
    tiles = np.array([list(row) for row in world.rows])
    for y, x in rng.permutation(np.argwhere(tiles[1:-1, 1:-1] == FLOOR) + 1):
        if count and (tiles[y - 1 : y + 2, x - 1 : x + 2] == FLOOR).all():
            tiles[y, x], count = WALL, count - 1
    return replace(world, rows=tuple(map("".join, tiles)))


def in_gazebo(mapped, built, goals, speed):
    """Seconds for each trip, or NaN if it failed, and the least gap between body and anything."""
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "mapped.yaml")
        file.write_text(
            yaml.safe_dump({"floor": "\n".join(mapped.rows), "battery_run_time": 10**6})
        )
        with Peer() as peer, start_gazebo(file, speed, built=built), start_navigator(file):
            robot, poses = Observer(peer), peer.record(Odometry, "odom")
            robot.wait_until(lambda: robot["scan"] and robot.state == "idle", within=600)
            robot.wait(3)
            for goal in track(goals, "Gazebo"):
                robot.send_goal(goal)
                robot.wait_until(lambda: robot.state == "driving", within=10)
                began = robot.time
                robot.wait_until(lambda: robot.state in ("arrived", "failed"), within=600)
                arrived = robot.state == "arrived" and is_at(robot.pose, goal)
                seconds.append(robot.time - began if arrived else np.nan)
    scene = Scene.of(built)
    points = (complex(each.pose.pose.position.x, each.pose.pose.position.y) for each in poses)
    return np.array(seconds), min(map(scene.distance, points)) - Settings().robot_radius


def in_process(mapped, course, goals):
    rig = Rig(Navigator(course.settings, mapped.occupancy()), course.robot(mapped.start, seed=0))
    seconds = []
    for goal in goals:
        began = rig.robot.time
        arrived = rig.drive_to(goal).state is State.ARRIVED
        seconds.append(rig.robot.time - began if arrived else np.nan)
    return np.array(seconds)


@click.command(help=__doc__)
@click.option("--world", default="office")
@click.option("--trips", type=click.IntRange(min=1), default=20)
@click.option("--boxes", type=click.IntRange(min=0), default=0, help="Boxes not on the map.")
@click.option("--speed", type=click.FloatRange(min=0.1), default=3.0)
@click.option("--seed", type=click.IntRange(min=0), default=0)
def main(world, trips, boxes, speed, seed):
    if reason := why_no_gazebo():
        raise click.ClickException(reason)
    isolate(os.environ, private=True)
    rng = np.random.default_rng(seed)
    mapped = without_slip(load_world(world), plain=True)
    built = with_boxes(mapped, boxes, rng)
    course = Course(world, Settings(), built.occupancy(), built, is_ideal=True)
    goals = [course.random_pose(rng) for _ in range(trips)]
    paths = map(course.shortest_path, [mapped.start, *goals], goals)
    shortest = np.array([length_of(path) for path in paths])

    gazebo, gap = in_gazebo(mapped, built, goals, speed)
    for name, seconds in {"Gazebo": gazebo, "built-in": in_process(mapped, course, goals)}.items():
        ratio = np.nanmean((seconds * course.settings.max_speed / shortest)[shortest >= LONG_TRIP])
        print(f"{name}: {np.isfinite(seconds).sum()} of {trips} arrived, time ratio {ratio:.3f}")
    print(f"least gap in Gazebo: {gap:.3f} m")


if __name__ == "__main__":
    main()
