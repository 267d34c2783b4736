"""The `dg-nav bench` commands."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from dg_nav.cli.options import (
    WORLD_HELP,
    cell_size_option,
    experiment,
    map_option,
    reports,
    robot_option,
    runs_jobs,
    seed_option,
    seeds_option,
    worlds_option,
)

ideal_option = click.option(
    "--ideal", is_flag=True, help="Use nearly perfect sensors, base, localization and maps."
)


@click.group()
def bench() -> None:
    """Run a seeded benchmark."""


@bench.command()
@seeds_option(20)
@experiment
def paper(**options: Any) -> dict[str, Any]:
    """Repeat Kaelbling's experiments, beside the published figures."""
    from dg_nav.bench.paper import run_paper

    return run_paper(**options)


@bench.command()
@worlds_option
@click.option("--rivals/--no-rivals", default=True, help="Whether the rivals run too.")
@seeds_option(20)
@experiment
def worlds(**options: Any) -> dict[str, Any]:
    """Score the default learner and its rivals on fixed and generated worlds."""
    from dg_nav.bench.races.command import run_worlds

    return run_worlds(**options)


@bench.command()
@worlds_option
@seeds_option(6)
@experiment
def ablation(**options: Any) -> dict[str, Any]:
    """Show what each part of the default learner is worth."""
    from dg_nav.bench.races.command import run_ablation

    return run_ablation(**options)


@bench.command()
@click.option(
    "--map",
    "maps",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    envvar="DG_NAV_TEST_DATA",
    show_envvar=True,
    help="A map_server YAML file, or a folder of them, to run the real node on. Repeatable.",
)
@click.option(
    "--seconds", type=click.FloatRange(1, 3600), default=60, help="Driven on the largest map."
)
@click.option("--solver/--no-solver", default=True, help="Whether solver and table are timed too.")
@experiment
def speed(maps: tuple[Path, ...], seconds: float, solver: bool, **options: Any) -> dict[str, Any]:
    """Time the solver and the table's updates against their rivals, and the node on real maps."""
    from dg_nav.bench.speed.command import run_speed

    figures = run_speed(**options) if solver else {}
    if not (maps and find_spec("rclpy")):
        return figures | {"node": "not measured: it needs rclpy, and --map"}
    from dg_nav.ros.speed.bench import run_node_speed

    return figures | run_node_speed(maps=list(maps), seconds=seconds, seed=options["seed"])


@bench.command()
@click.option("--episodes", type=click.IntRange(1, 10**6), default=1000, help="After training.")
@experiment
def drone(**options: Any) -> dict[str, Any]:
    """Fly the article's delivery drone with the robot's battery rule."""
    from dg_nav.bench.drone import run_drone

    return run_drone(**options)


@bench.command()
@click.option("--world", help=WORLD_HELP)
@map_option
@robot_option
@cell_size_option
@click.option("--trips", type=click.IntRange(min=1), help="How many trips to drive.")
@ideal_option
@experiment
def drive(**options: Any) -> dict[str, Any]:
    """Drive the node's control cycle on the built-in simulator."""
    from dg_nav.bench.drive.command import run_drive

    return run_drive(**options)


@bench.command()
@click.option(
    "--grids",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="DG_NAV_TEST_DATA",
    show_envvar=True,
    help="A folder with MovingAI .scen and .map files in it or below it.",
)
@click.option("--trips", type=click.IntRange(1, 10**4), default=100, help="Driven on each grid.")
@click.option(
    "--cells", type=click.IntRange(min=100), default=200_000, help="Of the largest floor."
)
@experiment
def scale(**options: Any) -> dict[str, Any]:
    """Measure the default learner's routes, estimates, time and memory on large floors."""
    from dg_nav.bench.scale.command import run_scale

    return run_scale(**options)


@bench.command()
@seeds_option(1)
@experiment
def deep(**options: Any) -> dict[str, Any]:
    """Race the default learner against neural networks. Needs the extra `deep`."""
    from dg_nav.bench.deep.command import run_deep

    return run_deep(**options)


@bench.command()
@click.option("--world", default="office", help=WORLD_HELP)
@click.option("--robots", type=click.IntRange(2, 16), default=4, help="Size of the fleet.")
@seeds_option(20)
@experiment
def fleet(**options: Any) -> dict[str, Any]:
    """Time a fleet that shares experience, and one robot, to 0.95 of the optimum."""
    from dg_nav.bench.fleet.command import run_fleet

    return run_fleet(**options)


@bench.command()
@worlds_option
@seeds_option(3)
@experiment
def explore(**options: Any) -> dict[str, Any]:
    """Time exploring against random goals, to the same accuracy of the estimates."""
    from dg_nav.bench.explore import run_explore

    return run_explore(**options)


@bench.command()
@click.option("--hours", type=click.FloatRange(0.01, 10_000), default=1.0, help="Simulated.")
@click.option("--world", help=WORLD_HELP)
@map_option
@robot_option
@cell_size_option
@ideal_option
@seed_option
@reports
@runs_jobs
def soak(**options: Any) -> dict[str, Any]:
    """Drive for days in simulation, past doors and people, through faults and restarts."""
    from dg_nav.bench.soak.command import run_soak

    return run_soak(**options)
