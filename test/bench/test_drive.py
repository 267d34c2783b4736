import math

import numpy as np
import pytest
from joblib import parallel_backend
from support.commands import figures_of
from support.rigs import room_with

from dg_nav.bench.drive import command
from dg_nav.bench.drive.course import Course, length_of
from dg_nav.bench.drive.trips import drive_trips
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.settings import Settings


def test_the_shortest_path_is_within_a_percent_or_two_of_geometry():
    course = Course("wall", Settings(), room_with(6, 4, (2.95, 0, 3.05, 3)))
    open_floor = course.shortest_path(Pose(0.525, 0.525), Pose(2.425, 3.525))
    assert length_of(open_floor) == pytest.approx(math.hypot(1.9, 3), rel=0.015)
    # Two tangents to circles of the robot's radius on the wall's corners, two arcs, and its top.
    reach, radius = math.hypot(2.425, 2.475), 0.105
    arc = radius * (math.atan2(2.475, 2.425) + math.asin(radius / reach))
    round_the_wall = course.shortest_path(Pose(0.525, 0.525), Pose(5.475, 0.525))
    exact = 2 * (math.sqrt(reach**2 - radius**2) + arc) + 0.1
    assert length_of(round_the_wall) == pytest.approx(exact, rel=0.015)


@pytest.mark.parametrize("name", ["turtlebot3_world", "aws_small_house"])
def test_drives_on_a_real_map_past_boxes_and_people(test_data, name):
    course = Course(name, Settings(), load_map(test_data / "maps" / name / "map.yaml"))
    trips = drive_trips(course, 3, seed=0, busy=True)
    assert [(trip.failure, trip.collisions) for trip in trips] == [("", 0)] * 3
    assert np.sum([(trip.boxes, trip.people) for trip in trips], axis=0).all()


def test_the_command_reports_its_figures(monkeypatch, tmp_path):
    monkeypatch.setattr(command, "TRAINING_TRIPS", 8)
    monkeypatch.setattr(command, "MEASURED_TRIPS", 8)
    world = tmp_path / "hall.yaml"
    world.write_text("floor: |\n  ..............\n")
    with parallel_backend("sequential"):
        figures = figures_of("bench drive --trips 3 --world", world, "--out", tmp_path)
    assert (figures["trips"], figures["success_rate"], figures["collisions"]) == (3, 1, 0)
    assert 1 < figures["time_ratio"] < 1.3
    assert figures["on_time"] > 0.5
    assert figures["speedup"] == pytest.approx(1, abs=0.02)
    header, *rows = (tmp_path / "drive.csv").read_text().splitlines()
    assert header.startswith("course,series,seed,learns,trip,seconds,")
    assert len(rows) == 16 + 8 + 3
