import math
from datetime import datetime
from itertools import groupby

import numpy as np
import pytest
from support.rigs import ROOM, make_rig, record

from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.interface import Click, Command, Ending, Errand, Goal, State, Withdrawal
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.tasking.bookmark import load_bookmark, save_bookmark
from dg_nav.navigation.tasking.places import load_places
from dg_nav.sim.obstacles import Disc

PLACES = "places: {a: [1.25, 0.5], b: [2.25, 0.5, 1.5], c: [3.25, 0.5], wall: [9, 9]}\n"
NOON, NIGHT = datetime(2027, 1, 4, 12), datetime(2027, 1, 4, 23)


@pytest.fixture
def rig_with(tmp_path):
    """A robot that knows one round, `r`."""

    def make(round_="[a]", floor=ROOM, **options):
        file = tmp_path / "places.yaml"
        file.write_text(f"{PLACES}rounds:\n  r: {round_}")
        return make_rig(floor, places=load_places(file), **options)

    return make


def order(rig, *orders):
    rig.inputs.orders += orders
    return rig.tick()


def watch_stops(rig):
    """A function that lists the stops headed for so far."""
    stops = record(rig, lambda: rig.outputs.status.stop)
    return lambda: [name for name, _ in groupby(stops) if name]


def finish(rig, seconds=200):
    for _ in range(seconds * 20):
        rig.tick()
        if not rig.navigator.tasks.has_more:
            return rig.tick().status
    raise AssertionError(rig.outputs.status)


def is_near(rig, x, y):
    return math.dist(rig.robot.pose[:2], (x, y)) < 0.1


def test_each_ticket_ends_once_and_says_how():
    rig = make_rig()
    endings = record(rig, lambda: rig.outputs.endings)
    there = Pose(1, 0.5)
    order(rig, Goal(there, ticket=1), Goal(Pose(99, 0), ticket=2), Goal(there, ticket=3))
    order(rig, Withdrawal(1))
    assert order(rig, Withdrawal(3)).velocity == STOP
    order(rig, Goal(there, ticket=4), Command.DOCK, Goal(there, ticket=5))
    rig.run(10)
    assert [ending for each in endings for ending in each] == [
        Ending(1, "another task replaced it"),
        Ending(2, "the goal is outside the grid"),
        Ending(3, "cancelled"),
        Ending(4, "sent to the dock"),
        Ending(5, None),
    ]


def test_clicked_points_queue_up_behind_the_goal_and_a_bad_one_is_left_out():
    rig = make_rig()
    poses = record(rig, lambda: rig.robot.pose[:2])
    clicks = [Click(Pose(*at)) for at in [(1.5, 1.5), (50, 0), (0.5, 1.5)]]
    assert order(rig, Goal(Pose(1.5, 0.5)), *clicks).news == [
        "a point was not added: the goal is outside the grid"
    ]
    assert finish(rig).state is State.ARRIVED
    gaps = [np.hypot(*(np.array(poses) - at).T) for at in [(1.5, 0.5), (1.5, 1.5), (0.5, 1.5)]]
    assert max(map(min, gaps)) < 0.1
    assert np.diff(np.argmin(gaps, axis=1)).min() > 0


@pytest.mark.parametrize("replacement", [Goal(Pose(0.5, 1)), Command.CANCEL, Command.DOCK])
def test_another_task_ends_the_round(rig_with, replacement):
    rig = rig_with("{stops: [a, b], repeat: true}")
    order(rig, Errand("r"))
    rig.run(2)
    order(rig, replacement)
    rig.run(15)
    assert rig.navigator.agenda.stops == []
    assert rig.robot.pose.x < 0.9


def test_an_unknown_name_stops_the_robot_and_says_so(rig_with):
    rig = rig_with()
    order(rig, Errand("c"))
    rig.run(2)
    outputs = order(rig, Errand("rr"))
    assert outputs.status[:2] == (
        State.FAILED,
        "there is no place or round named 'rr'; did you mean 'r'?",
    )
    assert outputs.velocity == STOP


def test_a_round_waits_repeats_and_goes_on_past_a_stop_that_fails(rig_with):
    rig = rig_with("{stops: [{place: a, wait: 4}, wall, b], repeat: 2, end_at_dock: true}")
    stops, news = watch_stops(rig), record(rig, lambda: rig.outputs.news)
    reasons = record(rig, lambda: rig.outputs.status.reason)
    order(rig, Errand("r"))
    status = finish(rig)
    assert stops() == ["a", "wall", "b"] * 2
    assert sum(news, []) == ["missed wall: the goal is outside the grid"] * 2  # noqa: RUF017
    assert sum("waiting at a stop" in each for each in reasons) == pytest.approx(160, abs=3)
    assert rig.robot.pose.yaw == pytest.approx(1.5, abs=0.3)
    assert status.state is State.DOCKING
    assert "missed wall" in status.reason


def test_a_round_that_reaches_nothing_rests_between_laps(rig_with):
    rig = rig_with("{stops: [wall], repeat: true}")
    news = record(rig, lambda: rig.outputs.news)
    order(rig, Errand("r"))
    rig.run(100)
    assert sum(map(len, news)) == 2


def test_the_cheapest_order_goes_by_learned_cost(rig_with):
    rig = rig_with("{stops: [c, a, b], order: cheapest}", world={"start": (2.0, 0.5, 0)})
    knowledge = rig.navigator.knowledge
    floor = knowledge.floor

    def planned():
        order(rig, Errand("r"))
        rig.run(1, State.DRIVING)
        return "".join(stop.name for stop in rig.navigator.agenda.stops)

    assert planned() == "abc"
    order(rig, Command.CANCEL)
    for cell in floor.grid.cells[np.abs(floor.anchors[floor.grid.cells, 0] - 1.5) < 0.25].tolist():
        for action in np.flatnonzero(floor.grid.passable[cell]).tolist():
            knowledge.learner.observe(cell, action, floor.grid.targets[cell, action], 8.0)
    rig.run(2)
    assert planned() in ("bca", "cba")  # slow floor is crossed once, last


def test_a_repeating_round_never_visits_one_stop_twice_running(rig_with):
    rig = rig_with("{stops: [c, a, b], order: cheapest, repeat: 3}")
    stops = watch_stops(rig)
    order(rig, Errand("r"))
    finish(rig)
    visits = stops()
    assert [sorted(visits[at : at + 3]) for at in (0, 3, 6)] == [["a", "b", "c"]] * 3


def test_charging_is_planned_for_where_the_round_passes_the_dock(rig_with):
    battery = {"battery_run_time": 150, "battery_charge_time": 10}
    # The dock is as short a detour from b to a as from a to c, and twice as long from c to b.
    rig = rig_with("{stops: [c, b, a], repeat: true}", world=battery)
    seen = record(rig, lambda: (rig.outputs.status, rig.robot.pose.x, rig.robot.charge))
    order(rig, Errand("r"))
    rig.run(290)
    turns = [next(run) for state, run in groupby(seen, lambda each: each[0].state)]
    homeward = [(status.reason, x) for status, x, _ in turns if status.state is State.DOCKING]
    assert len(homeward) >= 3
    assert all("cheapest point" in reason and x < 2.4 for reason, x in homeward[1:])
    assert min(charge for *_, charge in seen) > 0.2


def test_outside_its_hours_a_round_waits_at_the_dock(rig_with):
    rig, clock = rig_with("{stops: [a, c], repeat: true, hours: 08:00-17:00}"), [NOON]
    rig.hooks.append(lambda inputs: setattr(inputs, "local_time", clock[0]))
    order(rig, Errand("r"))
    rig.run(9)
    clock[0] = NIGHT
    status = rig.run(40)
    assert is_near(rig, 0.25, 0.25)
    assert "waits for its working hours" in status.reason
    clock[0] = NOON
    assert rig.run(5, State.DRIVING).stop == "c"


def test_a_person_who_takes_the_robot_at_a_stop_pauses_the_round(rig_with):
    rig = rig_with("{stops: [a, b], wait: 3}")
    order(rig, Errand("r"))
    rig.run(20, State.ARRIVED)
    rig.inputs.other_driver = "teleop"
    assert rig.run(10).state is State.PAUSED
    assert is_near(rig, 1.25, 0.5)
    order(rig, Command.RESUME)
    finish(rig)
    assert is_near(rig, 2.25, 0.5)


def test_a_round_whose_battery_falls_silent_goes_home(rig_with):
    rig = rig_with("{stops: [b, c], repeat: true}")
    order(rig, Errand("r"))
    rig.hooks.append(lambda inputs: setattr(inputs, "battery", None))
    assert "fallen silent" in rig.run(120).reason
    assert is_near(rig, 0.25, 0.25)


def restarted(rig_with, tmp_path, round_, *orders, start=(2.0, 1.0, 0), **changes):
    rig = rig_with(round_)
    order(rig, Errand("r"))
    rig.run(9)
    order(rig, *orders)
    save_bookmark(tmp_path / "round.json", rig.navigator.agenda.bookmark()._replace(**changes))
    rig = rig_with(round_, world={"start": start})
    rig.navigator.agenda.restore(load_bookmark(tmp_path / "round.json"))
    return rig


def test_after_a_restart_a_round_waits_to_be_asked_and_goes_on_where_it_was(rig_with, tmp_path):
    rig = restarted(rig_with, tmp_path, "[a, c, b]")
    stops = watch_stops(rig)
    assert rig.run(3).state is State.PAUSED
    assert is_near(rig, 2, 1)
    order(rig, Command.RESUME)
    finish(rig)
    assert stops() == ["c", "b"]
    assert rig.navigator.home.pose.distance_to(Pose(0.25, 0.25)) < 0.02
    assert rig.navigator.agenda.bookmark() is None


def test_a_new_goal_needs_no_resume_after_a_restart(rig_with, tmp_path):
    rig = restarted(rig_with, tmp_path, "[a, c, b]")
    assert rig.drive_to(Pose(1, 1), 20).state is State.ARRIVED


def test_a_round_resumes_unasked_only_if_it_may_and_nothing_is_in_doubt(rig_with, tmp_path):
    def moves(*orders, **options):
        rig = restarted(rig_with, tmp_path, "{stops: [a, c], resume: true}", *orders, **options)
        return rig.run(3, State.DRIVING).state is State.DRIVING

    assert moves()
    assert not moves(Command.PAUSE)
    assert not moves(in_map_frame=True)  # and nothing localizes it yet
    assert not moves(start=(3.7, 1.7, 0))  # it is not where it was
    assert not moves(
        start=(0.13, 0.13, 0), near=Pose()
    )  # odometry may have started again from zero


def test_a_round_that_had_a_battery_does_not_resume_without_one(rig_with, tmp_path):
    rig = restarted(rig_with, tmp_path, "{stops: [a, c], resume: true}")
    bookmark, old = rig.navigator.agenda.bookmark(), rig.navigator
    rig.restart(
        Navigator(old.settings, old.atlas.built_on, places=load_places(tmp_path / "places.yaml"))
    )
    rig.navigator.agenda.restore(bookmark)
    rig.hooks.append(lambda inputs: setattr(inputs, "battery", None))
    assert "waits for battery_state" in rig.run(3, State.DRIVING).reason
    rig.hooks.clear()
    assert rig.run(3, State.DRIVING).state is State.DRIVING


def test_a_robot_that_was_held_before_a_restart_is_not_freed_by_a_new_task(rig_with, tmp_path):
    rig = restarted(rig_with, tmp_path, "[a, c]", Command.PAUSE)
    order(rig, Click(Pose(1, 1)), Goal(Pose(1, 1)))
    assert rig.run(2, State.DRIVING).state is State.PAUSED


def test_a_reset_of_odometry_pauses_a_round_that_has_no_map(rig_with):
    rig = rig_with("[c, a]", mapped=False)
    order(rig, Errand("r"))
    rig.run(8)
    rig.robot.pose = Pose(0.3, 0.3)
    assert "odometry was reset" in rig.run(1, State.PAUSED).reason


def test_a_way_home_that_is_blocked_at_closing_time_is_tried_again(rig_with):
    rig = rig_with(
        "{stops: [c], hours: 08:00-17:00}", world={"start": (1.5, 1, 0)}, dock=(0.5, 1, 0)
    )
    rig.robot.obstacles = [Disc(0.5, 1, 0.3)]
    rig.hooks.append(lambda inputs: setattr(inputs, "local_time", NIGHT))
    order(rig, Errand("r"))
    assert rig.run(60, State.FAILED).state is State.FAILED
    rig.robot.obstacles = []
    assert rig.run(60, State.CHARGING).state is State.CHARGING
    assert rig.run(1).state is State.IDLE


def test_a_damaged_bookmark_is_refused_by_name(tmp_path):
    (file := tmp_path / "round.json").write_text('{"version": 1, "round": "r"}')
    with pytest.raises(ValueError, match=r"round\.json.*lap"):
        load_bookmark(file)


def test_a_plan_joins_any_two_points_and_moves_nothing():
    rig = make_rig("........ ...##... ...##... ...##...")
    points = rig.navigator.plan(Pose(1, 0.3), Pose(3, 0.3))
    assert (points[[0, -1]] == [(1, 0.3), (3, 0.3)]).all()
    assert points[:, 1].max() > 1.5
    assert rig.tick().velocity is None
    with pytest.raises(ValueError, match=r"goal is unreachable.*wall"):
        rig.navigator.plan(None, Pose(1.6, 0.5))
    assert rig.navigator.plan(None, Pose(1.6, 0.5), tolerance=0.4)[-1, 0] < 1.4


def test_settings_that_are_safe_to_change_take_hold_at_once():
    rig = make_rig()
    order(rig, Goal(Pose(3.5, 0.5)))
    rig.run(3)
    navigator = rig.navigator
    navigator.retune(navigator.settings.retuned({"speed_share": 0.5}))
    rig.run(1)
    assert rig.outputs.velocity.linear == pytest.approx(navigator.settings.max_speed / 2)
    rig.robot.charge = 0.6
    assert rig.run(5).state is State.DRIVING
    navigator.retune(navigator.settings.retuned({"battery_low": 0.7}))
    assert rig.run(2).state is State.DOCKING
    for change, cause in [({"speed_share": 2}, "from 0.2 to 1"), ({"cell_size": 1}, "the start")]:
        with pytest.raises(ValueError, match=cause):
            navigator.settings.retuned(change)
