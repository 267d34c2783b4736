"""How quickly and how reliably the robot drives: `dg-nav bench drive`."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from dg_nav.bench.drive.course import Course, without_slip
from dg_nav.bench.drive.trips import TripResult, drive_trips
from dg_nav.bench.jobs import run_jobs
from dg_nav.bench.summary import write_csv
from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.profiles import profile_settings
from dg_nav.navigation.settings import Settings
from dg_nav.sim.world import load_world

WORLDS = ("paper", "rooms", "office", "shortcut", "door")
MAPS = (  # under DG_NAV_TEST_DATA/maps
    "nav2_testmap/testmap.yaml",
    "turtlebot3_world/map.yaml",
    "aws_small_house/map.yaml",
    "nav2_depot/depot.yaml",
    "nav2_warehouse/warehouse.yaml",
    "willow_garage/willow-2010-02-18-0.10.yaml",
    "mit_stata_basement/stata_basement.yaml",
)
BUSY_TRIPS, TRAINING_TRIPS, MEASURED_TRIPS = 1000, 30, 30
LARGE_FLOOR, MEASURED_LONG_TRIPS = 250.0, 10  # past so many square metres, so few will do
RACES_ON_SLOW_FLOOR = 5
BUSY_BATCH = 50  # trips in one job, at most
LONG_TRIP = 3.0  # metres
ON_TIME = 0.1  # share of the time taken by which a promise may be out


class Series(NamedTuple):
    """One robot's trips on one course.

    `plain` trips have no slow floor and are timed against the shortest path. A `race` has it, and
    is run with and without learning. `busy` trips have boxes and people.
    """

    kind: Literal["plain", "race", "busy"]
    course: Course
    trips: int
    seed: int
    learns: bool = True
    is_map_outdated: bool = False

    @property
    def first(self) -> int:
        """A robot that learns nothing can skip the training trips."""
        return 0 if self.learns else TRAINING_TRIPS


Driven = list[tuple[Series, list[TripResult]]]


def run_drive(
    *,
    seed: int,
    world: str | None,
    map_file: Path | None,
    robot: str,
    cell_size: float | None,
    trips: int | None,
    ideal: bool,
    out: Path,
) -> dict[str, Any]:
    # The built-in robot has no docking actions, and its battery is not what is measured here.
    settings = replace(profile_settings(robot, cell_size=cell_size), dock_actions=False)
    courses = [replace(each, is_ideal=ideal) for each in _courses(settings, world, map_file)]
    share, extra = divmod(trips or BUSY_TRIPS, len(courses))
    plan = [
        series
        for index, course in enumerate(courses)
        for series in _series(course, share + (index < extra), seed, index)
    ]
    out.mkdir(parents=True, exist_ok=True)
    done = list(zip(plan, run_jobs(_drive, [(each,) for each in plan], "Driving"), strict=True))
    return {
        "courses": [
            {
                "course": course.name,
                **_figures(settings, [d for d in done if d[0].course.name == course.name]),
            }
            for course in courses
        ],
        **_figures(settings, done),
        "trips_file": write_csv(out / "drive.csv", _trip_rows(done)),
    }


def _courses(settings: Settings, world: str | None, map_file: Path | None) -> list[Course]:
    names, files = [world] if world else [], [map_file] if map_file else []
    if not (names or files):
        data = os.environ.get("DG_NAV_TEST_DATA")
        names, files = list(WORLDS), [Path(data, "maps", name) for name in MAPS] if data else []
        if not data:
            print("DG_NAV_TEST_DATA is not set, so no real map is driven on. --map names one.")
    worlds = [without_slip(load_world(name)) for name in names]
    return [Course(each.name, settings, each.occupancy(), each) for each in worlds] + [
        Course(f"{file.resolve().parent.name}/{file.stem}", settings, load_map(file))
        for file in files
    ]


def _series(course: Course, busy_trips: int, seed: int, course_index: int) -> list[Series]:
    plain = replace(course, world=course.world and without_slip(course.world, plain=True))
    has_slow_floor = plain.world != course.world
    length = TRAINING_TRIPS + (MEASURED_LONG_TRIPS if _is_large(course) else MEASURED_TRIPS)
    batches = np.array_split(range(busy_trips), max(math.ceil(busy_trips / BUSY_BATCH), 1))
    return [
        Series("plain", plain, length, seed),
        *([] if has_slow_floor else [Series("plain", plain, length, seed, learns=False)]),
        *(
            Series("race", course, length, seed + race, learns)
            for race in range(RACES_ON_SLOW_FLOOR if has_slow_floor else 0)
            for learns in (True, False)
        ),
        *(
            Series(
                "busy", course, len(batch), seed + n, is_map_outdated=(course_index + n) % 2 == 1
            )
            for n, batch in enumerate(batches)
        ),
    ]


def _is_large(course: Course) -> bool:
    """Asked of a copy, since what a course has worked out would be sent along with each job."""
    return replace(course).area > LARGE_FLOOR


def _drive(series: Series) -> list[TripResult]:
    kind, course, trips, seed, learns, is_map_outdated = series
    if is_map_outdated:
        course = course.with_outdated_map(seed)
    return drive_trips(course, trips, seed, learns=learns, busy=kind == "busy", first=series.first)


def _figures(settings: Settings, done: Driven) -> dict[str, Any]:
    def trips(kind: str) -> list[TripResult]:
        return [
            t for series, results in done if series.kind == kind and series.learns for t in results
        ]

    def measured(learns: bool) -> list[TripResult]:
        """The trips after training: the races where a course has them."""
        raced = {series.course.name for series, _ in done if series.kind == "race"}
        return [
            trip
            for series, results in done
            if series.learns == learns
            and series.kind == ("race" if series.course.name in raced else "plain")
            for trip in results[TRAINING_TRIPS - series.first :]
        ]

    def goals_an_hour(learns: bool) -> float:
        chosen = measured(learns)
        return 3600 * sum(not t.failure for t in chosen) / sum(t.seconds for t in chosen)

    busy = trips("busy")
    ratios = [
        trip.seconds * settings.max_speed / trip.shortest
        for trip in trips("plain")
        if trip.shortest >= LONG_TRIP and not trip.failure
    ]
    figures: dict[str, Any] = {"time_ratio": np.mean(ratios) if ratios else math.nan}
    if len({series.course.name for series, _ in done}) == 1:
        figures["goals_an_hour"] = ours = goals_an_hour(learns=True)
        figures["speedup"] = ours / (goals_an_hour(learns=False) or math.nan)
    return {
        **figures,
        "on_time": np.mean([abs(t.promised / t.seconds - 1) <= ON_TIME for t in measured(True)]),
        "trips": len(busy),
        "success_rate": np.mean([not trip.failure for trip in busy]) if busy else math.nan,
        "failures": sum(bool(t.failure) for _, results in done for t in results),
        "collisions": sum(t.collisions for _, results in done for t in results),
        "contacts": sum(t.contacts for _, results in done for t in results),
        "false_stops": sum(t.false_stops for _, results in done for t in results),
        "false_halts": sum(t.false_halts for _, results in done for t in results),
        "total_trips": sum(len(results) for _, results in done),
        "boxes": sum(trip.boxes for trip in busy),
        "people": sum(trip.people for trip in busy),
    }


def _trip_rows(done: Driven) -> list[dict[str, Any]]:
    return [
        {
            "course": series.course.name,
            "series": series.kind,
            "seed": series.seed,
            "learns": series.learns,
            "trip": number,
            **trip._asdict(),
        }
        for series, results in done
        for number, trip in enumerate(results, series.first)
    ]
