import numpy as np
import pytest
from support.rigs import room_with

from dg_nav.navigation.insight import scenery
from dg_nav.navigation.insight.scenery import Scenery, Viewpoint, ripple
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.experience import Experience


def scene_of(floor, experience=None, robot=None, dock=None, reach=None):
    view = Viewpoint(experience or Experience(0.25), None, robot, dock, reach)
    looking = Scenery(floor)
    looking.survey(view)
    return looking.scene(view)


def test_a_ripple_finds_the_shortest_ways():
    floor = Floor(Settings(), room_with(5, 4, (2, 0, 2.1, 3)))
    grid, source = floor.grid, floor.cell_at(1, 1)
    costs, ahead = ripple(floor, floor.passable, np.ones(grid.size), source)
    assert costs == pytest.approx(grid.distances_to(source, grid.passable))
    assert (costs[ahead[ahead >= 0]] < costs[ahead >= 0]).all()


def test_the_range_is_where_the_robot_can_go_and_still_get_home():
    floor = Floor(Settings(bounds=(0, 0, 10, 0.25)))
    robot, dock = floor.cell_at(2.1, 0.1), floor.cell_at(0.1, 0.1)
    # 6 cells on and 14 back.
    assert scene_of(floor, None, robot, dock, 20.5).range_edge.tolist() == [[3.625, 0.125]]
    assert not len(scene_of(floor, None, robot, dock, 7).in_range)

    experience = Experience(0.25)
    for _ in range(3):
        experience.add((4, 0), (1, 0), (1, 0), 5)
    scene = scene_of(floor, experience, robot, dock, 20.5)
    assert scene.slow.tolist() == [[1.125, 0.125]]
    assert scene.range_edge.tolist() == [[3.125, 0.125]]
    assert scene.in_range[:, 0].max() == pytest.approx(3.125)


def test_a_large_floor_is_thinned_out_evenly_and_its_arrows_lead_home(monkeypatch):
    monkeypatch.setattr(scenery, "MOST_CELLS", 10)
    floor, experience = Floor(Settings(bounds=(-15, -15, 15, 15))), Experience(0.25)
    for x in range(50):
        experience.add((x, 20), (1, 0), (1, 0), 2)
    scene = scene_of(floor, experience, floor.cell_at(0, 5), floor.cell_at(0, 0))
    assert scenery.SAMPLES / 2 < len(scene.arrows) <= scenery.SAMPLES
    tails, tips = np.hypot(*scene.arrows.T)
    assert (tips < tails).mean() > 0.99
    assert sorted(scene.slow[:, 0] // 0.25) == list(range(10))
