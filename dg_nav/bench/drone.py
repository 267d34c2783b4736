"""`dg-nav bench drone`: the default learner and the robot's battery rule fly a delivery drone."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dg_nav.bench.jobs import run_jobs
from dg_nav.bench.plots import Panel, save_panels
from dg_nav.bench.summary import mean_and_sd
from dg_nav.learning import make_learner
from dg_nav.navigation.charging.battery import BatteryRule, Drain, TripCosts, Verdict
from dg_nav.sim.drone import CHARGER, DroneWorld

TRAINING_EPISODES = 100
SWITCHES = {"battery_low 0": 0.0, "battery_low 0.3": 0.3}
EXACT_LIMIT = 28.76  # deliveries an episode, of the best pilot that never runs flat
ASSUMED_RANGE = 30  # moves; the pilot is not told the true range
PLOT_POINTS = 20


class Episode(NamedTuple):
    deliveries: int
    flat: bool
    lowest_charge: float


class Pilot:
    """Joins a learner to the battery rule, as the navigator does on a robot."""

    def __init__(self, world: DroneWorld, battery_low: float, seed: int) -> None:
        self._world = world
        self._learner = make_learner("default", world.grid, seed)
        self._drain = Drain(ASSUMED_RANGE)
        self._battery_low = battery_low

    def fly_episode(self) -> Episode:
        world, learner = self._world, self._learner
        world.reset()
        self._drain.interrupt()
        # Costs and readings are free of noise here, so no charge is held in reserve.
        rule = BatteryRule(self._drain, low=self._battery_low, full=1.0, reserve=0.0)
        lowest = world.charge
        while not world.over:
            cell = world.cell
            go_on = rule.decide(world.charge, self._trip_costs()) is Verdict.GO_ON
            action = learner.act(cell, world.goal if go_on else CHARGER)
            flight = world.step(action)
            learner.observe(cell, action, world.cell)
            learner.relax()
            if flight.charged:
                rule.charged()
            if flight.delivered:
                rule.new_task()
            self._drain.observe(world.charge, cost=1)
            lowest = min(lowest, world.charge)
        return Episode(world.deliveries, world.flat, lowest)

    def _trip_costs(self) -> TripCosts:
        cost, cell, goal = self._learner.cautious_cost, self._world.cell, self._world.goal
        return TripCosts(
            cost(cell, goal), cost(goal, CHARGER), cost(cell, CHARGER), cost(CHARGER, goal)
        )


def fly(battery_low: float, episodes: int, seed: int) -> list[Episode]:
    """Episodes in a row, from no experience."""
    pilot = Pilot(DroneWorld(seed), battery_low, seed)
    return [pilot.fly_episode() for _ in range(episodes)]


def run_drone(*, episodes: int, seed: int, out: Path) -> dict[str, Any]:
    """The top-level figures are those of `battery_low` 0, after training."""
    out.mkdir(parents=True, exist_ok=True)
    jobs = [(low, TRAINING_EPISODES + episodes, seed) for low in SWITCHES.values()]
    flown = dict(zip(SWITCHES, run_jobs(fly, jobs, "Flying"), strict=True))
    figures = {name: _figures(flights) for name, flights in flown.items()}
    curves = {name: _in_stretches(flights) for name, flights in flown.items()}
    panel = Panel(
        title="Drone, from no experience",
        x_label="episode",
        y_label="deliveries in 100 moves",
        x_end=TRAINING_EPISODES + episodes,
        curves=curves,
        limit=EXACT_LIMIT,
        floor=20,
    )
    return {
        "settings": [{"setting": name, **row} for name, row in figures.items()],
        **figures["battery_low 0"],
        "episodes": episodes,
        "plot": save_panels([panel], out / "drone.png"),
    }


def _figures(flights: list[Episode]) -> dict[str, Any]:
    training, trained = flights[:TRAINING_EPISODES], flights[TRAINING_EPISODES:]
    return {
        **mean_and_sd("deliveries", [episode.deliveries for episode in trained]),
        "ran_flat": sum(episode.flat for episode in trained),
        "ran_flat_in_training": sum(episode.flat for episode in training),
        "lowest_charge": min(episode.lowest_charge for episode in trained),
    }


def _in_stretches(flights: list[Episode]) -> np.ndarray:
    points = min(PLOT_POINTS, len(flights))
    stretches = np.array_split([episode.deliveries for episode in flights], points)
    return np.array([[stretch.mean() for stretch in stretches]])
