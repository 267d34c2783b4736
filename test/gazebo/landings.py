"""Measures where the navigator's `step` moves land on the `paper` world.

PYTHONPATH=.:test python test/gazebo/landings.py --sim gazebo
"""

import math
import os
import random
from collections import Counter

import click
from rich.progress import track
from scipy import stats
from support.ros_peer import Peer
from support.simulators import (
    Observer,
    start_builtin,
    start_gazebo,
    start_navigator,
    values,
    why_no_gazebo,
)

from dg_nav.navigation.geometry import Pose
from dg_nav.ros.isolation import isolate
from dg_nav.sim.world import load_world

PAPER = load_world("paper")
PLACES = {(0, 0): "nominal", (1, 0): "+x", (0, 1): "+y", (-1, 0): "-x", (0, -1): "-y"}


def landings(robot, seed):
    """Yields where each move ended, from its target, if all the target's neighbours are floor.

    Only the move's direction is the navigator's word. Tiles come from the true pose. A move
    that does not follow on from the last, as when low charge cut one short, has no known start.
    """
    choose = random.Random(seed)

    def status():
        return values(robot["dg_nav/status"])

    def free():
        return robot.state in ("idle", "arrived", "failed")

    robot.wait_until(lambda: robot["scan"] and free(), within=600)
    count, (x, y) = status()["moves"], PAPER.tile_at(*robot.pose[:2])
    ended = None
    while True:
        robot.wait_until(lambda seen=count: status()["moves"] != seen or free(), within=600)
        if status()["moves"] == count:
            robot.send_goal(Pose(*PAPER.centre(choose.randint(2, 7), choose.randint(2, 7))))
            robot.wait(0.3)
            continue
        count = status()["moves"]
        x0, y0, dx, dy, x1, y1 = map(int, status()["last_move"].split())
        follows_on, ended = (x0, y0) == ended, (x1, y1)
        target_x, target_y = x + dx, y + dy
        x, y = PAPER.tile_at(*robot.pose[:2])
        if follows_on and 0 < target_x < PAPER.width - 1 and 0 < target_y < PAPER.height - 1:
            yield PLACES.get((x - target_x, y - target_y), "elsewhere")


@click.command(help=__doc__)
@click.option("--sim", type=click.Choice(["gazebo", "builtin"]), default="gazebo")
@click.option("--moves", type=click.IntRange(min=1), default=500)
@click.option("--speed", type=click.FloatRange(min=0.1), default=3.0)
@click.option("--seed", type=click.IntRange(min=0), default=0)
def main(sim, moves, speed, seed):
    if sim == "gazebo" and (reason := why_no_gazebo()):
        raise click.ClickException(reason)
    isolate(os.environ, private=True)
    start = start_gazebo if sim == "gazebo" else start_builtin
    with (
        Peer() as peer,
        start("paper", speed, seed=seed),
        start_navigator("paper", motion="step", cell_size=PAPER.tile_size),
    ):
        robot = Observer(peer)
        places = landings(robot, seed)
        counts = Counter(next(places) for _ in track(range(moves), "Moves"))
        contacts = robot.figure("contacts")

    for place in [*PLACES.values(), "elsewhere"]:
        print(f"{place:10} {counts[place]:5} {counts[place] / moves:6.3f}")
    fit = stats.chisquare([counts[place] for place in PLACES.values()])
    print(f"standard error {math.sqrt(0.2 * 0.8 / moves):.3f}, chi-squared p {fit.pvalue:.2f}")
    print(f"contacts {contacts}")


if __name__ == "__main__":
    main()
