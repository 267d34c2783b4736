"""The `dg-nav` command. Each command imports its own work, so that starting stays quick."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from dg_nav.cli import bench
from dg_nav.cli.options import (
    WORLD_HELP,
    cell_size_option,
    experiment,
    out_option,
    reports,
    robot_option,
    seed_option,
    seeds_option,
    worlds_option,
)


@click.group(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
def main() -> None:
    """A navigator that learns the cost from every cell to every other."""


main.add_command(bench.bench)


@main.command()
@click.option("--world", default="default", help=WORLD_HELP)
@seed_option
@out_option
@reports
def demo(world: str, seed: int, out: Path) -> dict[str, Any]:
    """Watch the node learn a simulated floor, take goals and dock."""
    if find_spec("rclpy") is None:
        raise ValueError("the demo needs rclpy: source ROS 2, or pip install '.[rclpy]'")
    from dg_nav.ros.demo import run_demo

    return run_demo(world, seed, out)


@main.command("map")
@click.argument("file", type=click.Path(path_type=Path))
@robot_option
@cell_size_option
@out_option
@reports
def map_command(file: Path, robot: str, cell_size: float | None, out: Path) -> dict[str, Any]:
    """Show a map_server map as the robot would use it."""
    from dg_nav.report.map_view import show_map

    return show_map(file, robot, cell_size, out)


@main.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--map", "map_file", type=click.Path(path_type=Path), help="The map it was made on.")
@click.option("--places", "places_file", type=click.Path(path_type=Path), help="Named places.")
@out_option
@reports
def report(**options: Any) -> dict[str, Any]:
    """Turn a memory file into an HTML page, Nav2 masks and a table of travel times."""
    from dg_nav.report.command import write_report

    return write_report(**options)


@main.command()
@click.argument("learners", nargs=-1, required=True)
@worlds_option
@click.option("--cost", type=click.IntRange(100, 10**7), default=20_000, help="Length of a run.")
@seeds_option(5)
@experiment
def compare(**options: Any) -> dict[str, Any]:
    """Race learners on grid worlds (paper, unless told), and write CSV files and curves.

    Each of LEARNERS is a name, file.py:Class or module:Class, with any settings after commas:

    dg-nav compare default dyna-q dg-all-goals,alpha=0.3 --world office
    """
    from dg_nav.bench.races.command import run_compare

    return run_compare(**options)
