import numpy as np

from dg_nav.bench.drive.course import Course
from dg_nav.bench.soak import command, faults
from dg_nav.bench.soak.doors import Doors
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.settings import Settings
from dg_nav.sim.world import World

TWO_ROOMS = World("two rooms", ("....#....", ".........", "....#....", "....#...."))
COURSE = Course(TWO_ROOMS.name, Settings(), TWO_ROOMS.occupancy(), TWO_ROOMS)


def test_a_shut_door_excuses_only_the_goals_behind_it():
    rng, here = np.random.default_rng(0), Pose(0.4, 0.4)
    doors = Doors(COURSE, COURSE.robot(here, 0), rng)
    doors.shut_one(rng)
    doors.open()
    assert doors.have_parted(here, Pose(4, 1))
    assert not doors.have_parted(here, Pose(0.5, 1))
    doors.mark()
    assert not doors.have_parted(here, Pose(4, 1))


def test_minutes_of_constant_faults_lose_no_goal_and_cause_no_collision(monkeypatch, tmp_path):
    monkeypatch.setattr(faults, "EVERY", dict.fromkeys(faults.EVERY, 30))
    monkeypatch.setattr(command, "RESTART_EVERY", 100)
    run = command.Soak(COURSE, 0, tmp_path / "soak.dgnav")
    run.run(400)
    assert (run.failures, run.robot.collisions) == ([], 0)
    assert min(run.arrivals, run.restarts, *map(run.faults.counts.get, faults.EVERY)) >= 1
