"""Whole fleets, from one robot's move to another's table."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.fleets import HALL, Network, Robot, Tally

from dg_nav.navigation.fleet.gossip import BEAT, BYTES_A_SECOND
from dg_nav.navigation.fleet.member import map_id
from dg_nav.navigation.fleet.wire import MAX_BYTES
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import OccupancyMap
from dg_nav.navigation.routing import knowledge
from dg_nav.navigation.storage.experience import Experience
from dg_nav.sim.world import World

NAMES = ("/a", "/b", "/c")
EAST = (1, 0)


@pytest.fixture(autouse=True, scope="module")
def _tallies():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(knowledge, "make_learner", lambda _name, grid, seed: Tally(grid))
        yield


def fleet_of(*robots, **options):
    network = Network(*robots, **options)
    network.run(1.5)
    return network


def learned_alone(moves):
    experience = Experience(0.25)
    for move in range(moves):
        experience.add((1 + move % 200, 0), EAST, EAST, 1 + move)
    return experience.snapshot()


DEEDS = ["drive"] * 6 + ["save", "forget", "roam", "crash", "lose the file", "copy a file"]
stories = st.lists(
    st.tuples(st.sampled_from(DEEDS), st.integers(0, 2), st.sampled_from([0.25, 0.5, 6])),
    min_size=8,
    max_size=30,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(stories, st.sampled_from([0, 0.3]))
def test_whatever_happens_all_agree_and_nothing_counts_twice_or_comes_back(story, trouble):
    network = fleet_of(*map(Robot, NAMES), trouble=trouble)
    robots, files = network.robots, [None] * 3
    driven, forgotten, for_good = [set(), set(), set()], set(), set()
    for deed, who, pause in story:
        robot = robots[who]
        if deed == "drive" and not robot.atlas.fault:
            robot.drive(cost := next(network.costs), x=0.4 + cost % 8 / 4)
            driven[who].add(cost)
        elif deed == "save":
            files[who] = robot.save()
        elif deed == "forget":
            robot.atlas.forget()
            forgotten |= driven[who]
            for_good |= driven[who]
            network.run(0.25)
            files[who] = robot.save()
        elif deed == "roam":
            robot.is_in_range ^= True
        elif deed != "drive":
            file = {"crash": files[who], "copy a file": files[who - 1]}.get(deed)
            robots[who] = Robot(NAMES[who], file)
            if deed != "crash":  # forgetting that no peer has heard of is lost with the file
                for_good -= driven[who]
        network.run(pause)
        assert all(len(set(each.told)) == len(each.told) for each in robots)

    surviving = {cost for robot in robots for cost in robot.costs}
    for robot in robots:
        robot.is_in_range = True
    network.trouble = min(trouble, 0.1)
    network.run(120)
    for robot in robots:
        assert robot.costs == robots[0].costs
        assert sorted(robot.told) == sorted(robot.costs)
    assert surviving - forgotten <= set(robots[0].costs)
    assert not for_good & set(robots[0].costs)


def test_a_move_reaches_the_other_table_at_once_and_with_no_rebuild():
    a, b = Robot("/a"), Robot("/b")
    network = fleet_of(a, b)
    a.drive(6)
    network.run(0.5)
    assert b.told == [6]
    network.run(70)
    assert (a.told, b.told, a.rebuilds, b.rebuilds) == ([6], [6], 0, 0)
    assert (b.fleet.summary, b.fleet.problem) == ("sharing with 1 robot in fleet 'test'", "")


def test_a_late_joiner_learns_from_a_robot_that_has_gone():
    a, b = Robot("/a"), Robot("/b")
    network = fleet_of(a, b)
    a.drive(6)
    network.run(1)
    network.robots.remove(a)
    network.run(30)
    network.robots.append(late := Robot("/late"))
    network.run(7)
    assert (late.told, late.fleet.summary) == ([6], "sharing with 1 robot in fleet 'test'")


@pytest.mark.parametrize("seconds_before", [0.25, 30])
def test_an_old_move_never_comes_after_what_the_robot_has_just_seen(seconds_before):
    a, b = Robot("/a"), Robot("/b")
    network = fleet_of(a, b)
    b.is_in_range = False
    a.drive(1)
    network.run(seconds_before)
    b.drive(9)
    b.is_in_range = True
    b.fleet.hear(a.sent[-1])
    network.run(1)
    assert b.told == [9]
    network.run(15)
    assert a.told == b.told == [1, 9]


@pytest.mark.parametrize("skew", [-1.7e9, 3600])
def test_a_robot_whose_clock_is_wrong_still_shares_live_and_in_order(skew):
    a, b = Robot("/a"), Robot("/b", skew=skew)
    network = fleet_of(a, b)
    for cost, robot in enumerate([a, b, a, b], start=1):
        network.run(4.5)
        robot.drive(cost)
    network.run(0.5)
    assert a.told == b.told == a.costs == [1, 2, 3, 4]
    assert a.rebuilds == b.rebuilds == 0


def test_moves_made_and_heard_during_a_rebuild_reach_the_new_table_once():
    a, b = Robot("/a"), Robot("/b")
    network = fleet_of(a, b)
    a.drive(1)
    a.atlas.forget()
    a.drive(2)
    network.run(0.25)
    a.drive(3)
    b.drive(4, x=2.4)
    network.run(1.5)
    assert (a.rebuilds, a.told) == (1, [2, 3, 4])


def test_forgetting_reaches_late_peers_through_others_and_spares_their_moves():
    a, b, away = Robot("/a"), Robot("/b"), Robot("/away")
    network = fleet_of(a, b, away)
    a.drive(1)
    b.drive(2)
    network.run(1)
    away.is_in_range, echoes = False, list(a.sent)
    a.atlas.forget()
    network.run(0.5)
    a.drive(3)
    network.run(2)
    network.robots.remove(a)
    away.is_in_range = True
    network.run(15)
    for echo in echoes:
        away.fleet.hear(echo)
    network.run(5)
    assert a.told == b.told == away.told == away.costs == [2, 3]


def test_a_robot_that_lost_its_file_gets_its_moves_back_and_can_forget_them():
    a, b = Robot("/a"), Robot("/b")
    network = fleet_of(a, b)
    a.drive(1)
    network.run(5)
    network.robots[0] = a = Robot("/a")
    network.run(7)
    assert a.told == [1]
    network.robots[0] = a = Robot("/a")
    a.is_in_range = False
    network.run(1)
    a.atlas.forget()
    a.is_in_range = True
    network.run(15)
    assert a.told == b.told == []


def test_a_copy_of_a_file_gives_no_right_to_forget_its_moves():
    a = Robot("/a", learned_alone(1))
    network = fleet_of(a)
    a.drive(5)
    network.robots.append(copy := Robot("/copy", a.save()))
    network.run(2)
    copy.drive(6)
    copy.atlas.forget()
    network.run(10)
    assert a.told == copy.told == [1, 5]
    a.atlas.forget()
    network.run(3)
    assert a.told == copy.told == []


def test_copies_of_a_lone_robots_file_count_once():
    file = learned_alone(3)
    network = fleet_of(*(Robot(name, file) for name in NAMES))
    network.run(15)
    assert [robot.told for robot in network.robots] == [[1, 2, 3]] * 3


@pytest.mark.parametrize(
    ("difference", "reason"),
    [
        ({"robot": "waffle"}, "another kind of robot ('waffle', not 'burger')"),
        ({"frame": "floor2"}, "another frame ('floor2', not 'map')"),
        ({"cell_size": 0.2}, "another cell_size ('0.2', not '0.25')"),
        ({"world": World("hall", ("....#.",))}, "another map ('"),
    ],
)
def test_experience_from_elsewhere_is_refused_by_name(difference, reason):
    a, other = Robot("/a"), Robot("/other", **difference)
    network = fleet_of(a, other)
    other.drive(5)
    other.atlas.forget()
    other.drive(6)
    network.run(12)
    assert (a.costs, a.atlas.experience.horizons, a.log) == ([], {}, [a.fleet.problem])
    assert a.fleet.problem.startswith(f"refused the experience of '/other': it is from {reason}")
    network.robots.remove(other)
    network.run(21)
    assert a.fleet.problem == ""


def test_rubbish_is_reported_once_and_stops_nothing():
    a, b = Robot("/a"), Robot("/b")
    network = fleet_of(a, b)
    for _ in range(3):
        a.fleet.hear(b"hello")
    b.drive(2)
    network.run(1)
    assert a.log == [a.fleet.problem] == ["refused a message: it is not from dg_nav"]
    assert a.told == [2]


def test_a_robot_with_no_map_shares_nothing_until_it_has_one():
    a, lost = Robot("/a"), Robot("/lost", world=None)
    network = fleet_of(a, lost)
    a.drive(1)
    lost.drive(2)
    network.run(12)
    assert (lost.sent, lost.costs, a.costs) == ([], [2], [1])
    assert lost.fleet.problem == "experience is not being shared: there is no map"
    lost.atlas.use_map(HALL.occupancy())
    network.run(15)
    assert (lost.fleet.problem, lost.costs[0]) == ("", 1)


def test_catching_up_keeps_to_the_bound_and_ends_in_near_silence():
    a, b = Robot("/a", learned_alone(5000)), Robot("/b")
    network = fleet_of(a, b)
    for _ in range(12):
        a.sent.clear()
        network.run(10)
        assert sum(map(len, a.sent)) <= 10 * BYTES_A_SECOND + MAX_BYTES
    assert b.costs == a.costs
    assert len(a.sent) == 10 / BEAT
    assert max(map(len, a.sent)) < 150


def test_a_map_is_known_by_its_walls_and_where_they_stand():
    pixels = np.array([[0, 100, -1]], np.int8)
    same = OccupancyMap(pixels.clip(0), float(np.float32(0.05)), Pose(-1e-12, 2, 2 * np.pi))
    assert map_id(OccupancyMap(pixels, 0.05, Pose(0, 2))) == map_id(same)
    assert map_id(OccupancyMap(pixels, 0.05, Pose(0.05, 2))) != map_id(same)
    assert map_id(OccupancyMap(pixels.T, 0.05, Pose(0, 2))) != map_id(same)
