"""Kills, freezes and floods real processes, and fills their disk, while the robot drives to goals.

PYTHONPATH=.:test python -m faults --sim builtin --minutes 30
"""

import os
import re
import signal
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import click
from faults.catalog import UNGUARDED, catalog, full_at_first_start
from faults.disk import Disk, enter_namespaces
from faults.judges import TOUCH
from faults.operator import Operator
from faults.stack import Stack
from rich.console import Console
from rich.table import Table
from support.ros_peer import Peer
from support.simulators import why_no_gazebo

from dg_nav.ros.isolation import isolate

STANDS_WITHIN = 1.5  # seconds: half of one to be told, and 0.8 to brake from the fastest turn


class Trial(NamedTuple):
    name: str
    run_on: list  # seconds and metres, if the robot had to stop
    gap: float
    problems: list
    load: float


def attempt(name, fault, operator):
    """Do one fault, and wait until the robot drives again, as the next fault needs it to."""
    truth, since = operator.truth, len(operator.truth.poses)
    run_on = fault(operator)
    operator.gives_goals, ended = True, truth.time
    operator.expect(
        "the robot drives on",
        lambda: truth.time > ended + 2 and operator.state == "driving" and truth.is_driving,
    )
    gap, problems = truth.least_gap(since), []
    if name not in UNGUARDED:
        if gap < TOUCH:
            problems.append("the robot touched a wall")
        if run_on and run_on[0] > STANDS_WITHIN:
            problems.append("the robot stopped late")
    for found in (operator.problems, operator.stack.crashes, operator.saves.problems):
        problems += dict.fromkeys(found)
        found.clear()
    ran = " ran on {:.2f} s, {:.3f} m;".format(*run_on) if run_on else ""
    so_far = f"{operator.goals} goals, {operator.saves.moves} moves saved"
    click.echo(f"{time.strftime('%X')} {name}:{ran} gap {gap:.3f} m; {so_far}")
    for problem in problems:
        click.echo(f"  PROBLEM: {problem}")
    return Trial(name, run_on, gap, problems, os.getloadavg()[0])


def run(operator, only, is_enough):
    """Every fault once, and then more in shuffled rounds."""
    yield attempt("full disk at first start", full_at_first_start, operator)
    faults = {name: each for name, each in catalog(operator).items() if re.search(only, name)}
    for name, fault in faults.items():
        yield attempt(name, fault, operator)
    while faults:
        for name in operator.random.permutation(list(faults)):
            if is_enough():
                return
            yield attempt(str(name), faults[name], operator)


def report(trials, operator, minutes):
    table = Table("Fault", "Times", "Ran on, s", "m", "Least gap, m", "Touches", "Problems")
    by_name = defaultdict(list)
    for trial in trials:
        by_name[trial.name].append(trial)
    for name, group in by_name.items():
        runs = [trial.run_on for trial in group if trial.run_on]
        table.add_row(
            name,
            str(len(group)),
            *(f"{max(run[at] for run in runs):.2f}" if runs else "" for at in (0, 1)),
            f"{min(trial.gap for trial in group):.3f}",
            str(sum(trial.gap < TOUCH for trial in group)),
            str(sum(len(trial.problems) for trial in group)),
        )
    Console(width=120).print(table)
    loads, saves = [trial.load for trial in trials], operator.saves
    click.echo(
        f"{minutes:.1f} minutes, {operator.truth.time / 60:.1f} simulated; {len(trials)} faults; "
        f"{operator.goals} goals; {saves.count} saves of {saves.moves} moves; "
        f"{operator.flooded} messages in floods; "
        f"load {min(loads):.1f} to {max(loads):.1f} on {os.cpu_count()} cores"
    )


@click.command(help=__doc__)
@click.option("--sim", type=click.Choice(["builtin", "gazebo"]), default="builtin")
@click.option("--minutes", type=click.FloatRange(min=0), default=0, help="Go on for this long.")
@click.option("--goals", type=click.IntRange(min=0), default=0, help="Go on until so many.")
@click.option("--only", default="", help="A regular expression for the names of the faults.")
@click.option("--log", type=click.File("w"), default=os.devnull, help="For the processes' output.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
def main(sim, minutes, goals, only, log, seed):
    if sim == "gazebo" and (reason := why_no_gazebo()):
        raise click.ClickException(reason)
    enter_namespaces()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its processes end too
    isolate(os.environ, private=True)
    # A robot's range, which here is loopback too. LOCALHOST would force shared memory on the nodes.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    began = time.monotonic()

    def elapsed():
        return (time.monotonic() - began) / 60

    with tempfile.TemporaryDirectory() as scratch, Disk(Path(scratch, "disk")) as disk:
        os.environ["ROS_LOG_DIR"] = scratch
        with Peer() as peer, Stack(sim, Path(scratch), disk.folder, log) as stack:
            operator = Operator(peer, stack, disk, seed)
            trials = list(
                run(operator, only, lambda: elapsed() >= minutes and operator.goals >= goals)
            )
    report(trials, operator, elapsed())
    raise SystemExit(any(trial.problems for trial in trials))


if __name__ == "__main__":
    main()
