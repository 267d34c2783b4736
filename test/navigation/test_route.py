import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rigs import is_at, make_rig, record

from dg_nav.learning import Learner
from dg_nav.learning.learner import step_costs
from dg_nav.learning.planning import outlook
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Goal
from dg_nav.navigation.mapping.obstacle_layer import Mark
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.routing import route as routes
from dg_nav.navigation.routing.knowledge import Knowledge
from dg_nav.navigation.routing.router import Router
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.experience import Experience


def open_floor(width, height, **others):
    chosen = Settings(bounds=(0, 0, width, height), **others)
    return Knowledge(chosen, None, None, Experience(chosen.cell_size).snapshot())


def wall(x, bottom, top):
    heights = np.arange(bottom, top, 0.04)
    return np.c_[np.full(len(heights), x), heights]


def length_of(floor, cells):
    """The length of a chain of cells, each of whose moves must be open."""
    moves = (floor.grid.targets[cells[:-1]] == np.c_[cells[1:]]).argmax(axis=1)
    assert floor.grid.targets[cells[:-1], moves].tolist() == cells[1:]
    assert floor.passable[cells[:-1], moves].all()
    return floor.grid.lengths[moves].sum()


@pytest.fixture
def searched(monkeypatch):
    """The size of each graph that a route has searched."""
    sizes, dijkstra = [], routes.dijkstra

    def counted(graph, **options):
        sizes.append(graph.shape[0])
        return dijkstra(graph, **options)

    monkeypatch.setattr(routes, "dijkstra", counted)
    return sizes


def test_a_step_costs_what_it_adds_to_the_trip():
    dg = np.array([[3.0, 7.5], [2.0, 5.0], [0.0, 0.0]])
    targets = np.array([[1, 2], [2, 0], [2, 2]])
    assert step_costs(dg, targets)[:2].tolist() == [[1.0, 7.5], [2.0, 2.0]]


def test_the_default_learners_step_costs_are_those_of_its_table():
    learner, rng = open_floor(3, 3).learner, np.random.default_rng(0)
    grid, goal = learner.grid, learner.grid.cells[20]
    for cell in rng.choice(grid.cells, 600).tolist():
        move, pushed = rng.choice(np.flatnonzero(grid.passable[cell]), 2)
        end = grid.targets[cell, pushed if rng.random() < 0.2 else move]
        learner.observe(cell, move, end, 1.5 + cell % 3)
    general, own = (kind.step_costs(learner, goal, grid.cells) for kind in (Learner, type(learner)))
    np.testing.assert_allclose(
        *(each[grid.passable[grid.cells]] for each in (own, general)), atol=0.01
    )


@pytest.mark.parametrize("learner", ["default", "dg-all-goals"])
def test_a_route_goes_round_what_blocks_it(learner):
    knowledge = open_floor(3, 3, cell_size=0.5, learner=learner)
    floor = knowledge.floor
    start, goal = floor.cell_at(0.25, 1.25), floor.cell_at(2.75, 1.25)
    floor.place_obstacles(wall(1.5, 0, 2.2), wall(1.5, 0, 2.2))
    assert floor.anchors[knowledge.route(start, goal).cells_from(start), 1].max() > 2.2


def test_on_open_floor_the_route_is_the_tables():
    knowledge = open_floor(3, 3, cell_size=0.5)
    start, goal = knowledge.floor.cell_at(0.25, 1.25), knowledge.floor.cell_at(2.75, 1.25)
    route = knowledge.route(start, goal)
    assert route.cells_from(start) == list(range(start, goal + 1))
    assert route.costs[start] == pytest.approx(knowledge.learner.expected_cost(start, goal))


@pytest.fixture(scope="module")
def hall():
    return open_floor(30, 12)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_a_mended_route_is_as_short_as_a_new_one_while_walls_appear(hall, seed):
    floor, rng, points = hall.floor, np.random.default_rng(seed), np.empty((0, 2))
    floor.place_obstacles(points, np.array([[0, 0], [30, 12]]))
    cell, goal = floor.cell_at(2, 6), floor.cell_at(28, rng.uniform(1, 11))
    route = hall.route(cell, goal)
    for _ in range(4):
        x, y = floor.anchors[cell]
        new = wall(x + rng.uniform(0.6, 2.5), y - rng.uniform(0, 9), y + rng.uniform(0, 9))
        points = np.r_[points, new]
        floor.place_obstacles(points, np.r_[new, [[x, y]]])
        route.mend(cell)
        cells, best = route.cells_from(cell), hall.route(cell, goal).costs[cell]
        if not cells:
            assert best == np.inf
            break
        assert length_of(floor, cells) == pytest.approx(best, abs=0.1)
        assert route.costs[cell] == pytest.approx(best, abs=0.1)
        cell = cells[8]


def test_a_box_that_comes_and_goes_is_mended_without_searching_the_floor(searched):
    knowledge = open_floor(30, 12)
    floor, box = knowledge.floor, wall(3.5, 5.5, 6.5)
    cell, goal = floor.cell_at(2, 6), floor.cell_at(28, 6)
    route = knowledge.route(cell, goal)
    straight = route.cells_from(cell)
    searched.clear()
    floor.place_obstacles(box, box)
    route.mend(cell)
    assert length_of(floor, route.cells_from(cell)) > len(straight) - 1
    floor.place_obstacles(box[:0], box)
    route.mend(cell)
    assert route.cells_from(cell) == straight
    assert max(searched) < len(floor.grid.cells) / 4


def test_a_way_that_opens_far_off_is_found_at_once_if_there_was_none():
    knowledge = open_floor(30, 4)
    floor, across = knowledge.floor, wall(20, 0, 4)
    cell, goal = floor.cell_at(2, 2), floor.cell_at(28, 2)
    floor.place_obstacles(across, across)
    assert knowledge.route_to_follow(0.0, cell, goal).cells_from(cell) == []
    floor.place_obstacles(across[:0], across)
    assert knowledge.route_to_follow(0.1, cell, goal).cells_from(cell)[-1] == goal


def test_slow_floor_learned_far_off_bends_the_route_in_time():
    knowledge = open_floor(30, 12)
    floor, learner = knowledge.floor, knowledge.learner
    cell, goal, slow = (floor.cell_at(x, 6) for x in (2, 28, 20))
    router = Router(floor, learner)
    while (route := router.route(0.0, cell, goal)) is None:
        pass
    assert slow in route.cells_from(cell)
    for _ in range(5):
        learner.observe(slow, 0, slow + 1, 8.0)
    later = [router.route(now, cell, goal) for now in np.arange(0, 14, 0.25)]
    assert None not in later
    assert slow not in later[-1].cells_from(cell)


def test_no_tick_searches_a_large_floor_twice(searched, monkeypatch):
    rig = make_rig(" ".join(["." * 64] * 64))
    cells, sketch = len(rig.navigator.knowledge.floor.grid.cells), outlook.Outlook.sketch
    assert cells > 15_000
    rig.drive_to(Pose(1.0, 0.5, 0.0))  # by now the dock has its column

    def counted(self, goal):
        searched.append(cells)
        return sketch(self, goal)

    monkeypatch.setattr(outlook.Outlook, "sketch", counted)
    so_far = record(rig, lambda: searched.count(cells))
    remarks = record(rig, lambda: rig.outputs.status.reason)
    rig.drive_to(goal := Pose(3.0, 2.0, 0.0))
    assert is_at(rig, goal)
    assert np.diff(so_far).max() == 1
    assert not any(remarks)


def test_a_goal_that_keeps_shifting_does_not_stop_a_robot_on_a_large_floor():
    rig = make_rig(" ".join(["." * 60] * 60))
    for shift in range(30):
        rig.inputs.orders.append(Goal(Pose(20 + 0.3 * (shift % 2), 1)))
        rig.run(0.2)
    assert rig.robot.pose.x > 1.2


def test_a_way_that_opens_far_ahead_is_soon_taken():
    knowledge = Navigator(Settings(bounds=(0, 0, 30, 30))).knowledge
    floor = knowledge.floor
    cell, goal = floor.cell_at(2, 2), floor.cell_at(14, 2)

    def length_after(start):
        for tick in range(60):
            route = knowledge.route_to_follow(start + tick / 20, cell, goal)
        return len(route.cells_from(cell))

    knowledge.obstacles.add_marks(0, np.linspace((12, 0), (12, 12), 300), Mark.BUMP)
    assert length_after(0) > 80
    knowledge.obstacles.expire_points(before=1)
    assert length_after(3) == 49


def test_a_plan_leaves_a_single_goal_learner_on_its_trips_goal():
    rig = make_rig(learner="q")
    rig.inputs.orders.append(Goal(Pose(3.5, 1.5)))
    rig.run(1)
    before = rig.navigator.knowledge.learner._goal
    rig.navigator.plan(None, Pose(0.4, 1.5))
    assert rig.navigator.knowledge.learner._goal == before
