"""The options that commands share, and how a command's figures and errors are printed."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="Seed of the (first) run."
)
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    help="Folder for pictures and tables.",
)
robot_option = click.option("--robot", default="burger", help="Robot profile.")
cell_size_option = click.option("--cell-size", type=float, help="Side of a cell, in metres.")
map_option = click.option(
    "--map", "map_file", type=click.Path(path_type=Path), help="A map_server YAML file."
)
WORLD_HELP = "A shipped world's name, or a world file."
worlds_option = click.option(
    "--world",
    "worlds",
    multiple=True,
    help=f"{WORLD_HELP} Also generated or generated-door: a new world for each seed. Repeatable.",
)


def seeds_option(default: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--seeds", type=click.IntRange(1, 10_000), default=default, help="Runs of each learner."
    )


def reports(command: Callable[..., dict[str, Any]]) -> Callable[..., None]:
    """Print the figures that a command returns, and its bad input as one line."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
    @functools.wraps(command)
    def run(as_json: bool, **options: Any) -> None:
        from dg_nav.bench.summary import print_summary, to_json

        try:
            with contextlib.redirect_stdout(sys.stderr):
                figures = command(**options)
        except (ValueError, OSError) as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        if as_json:
            click.echo(to_json(figures))
        else:
            print_summary(figures)

    return run


def runs_jobs(command: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    """Let one option send a command's jobs to a cluster."""

    @click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers, not here."
    )
    @functools.wraps(command)
    def run(scheduler: str | None, **options: Any) -> dict[str, Any]:
        from dg_nav.bench.jobs import on_scheduler

        with on_scheduler(scheduler):
            return command(**options)

    return run


def experiment(command: Callable[..., dict[str, Any]]) -> Callable[..., None]:
    """A command with `--seed`, `--out`, `--json` and `--scheduler`."""
    return seed_option(out_option(reports(runs_jobs(command))))
