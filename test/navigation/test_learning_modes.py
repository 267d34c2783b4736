import numpy as np
import pytest
from support.rigs import make_rig, record

from dg_nav.learning import Grid
from dg_nav.navigation.geometry import Pose, Velocity
from dg_nav.navigation.interface import Click, Command, Ending, Goal, State
from dg_nav.navigation.tasking.doubt import Doubt, slips_oddly, vouched

RUG = "......~~.. ......~~.."  # from x = 3 to 4


def watch_a_drive(speeds, *, is_heard):
    """The paces learned along a straight drive, by where they were, and all that was sent."""
    rig = make_rig(RUG, mode="observe", world={"start": (0.3, 0.37, 0)})
    moves, sent = record(rig, lambda: rig.outputs.move), record(rig, lambda: rig.outputs.velocity)
    while rig.robot.pose.x < 4.7:
        rig.robot.command(command := Velocity(speeds(rig.robot.time)))
        rig.inputs.overheard = command if is_heard else None
        rig.tick()
    anchors = rig.navigator.knowledge.floor.anchors
    x, paces = np.array([(anchors[move.cell, 0], move.cost) for move in moves if move]).T
    return paces[x < 2.8], paces[(x > 3) & (x < 4)], set(sent)


@pytest.mark.parametrize("is_heard", [True, False])
def test_watching_finds_slow_floor_and_not_the_drivers_caution_or_rests(is_heard):
    plain, rug, sent = watch_a_drive(lambda time: 0 if 8 < time < 14 else 0.12, is_heard=is_heard)
    assert sent == {None}
    assert (len(plain), len(rug)) == (10, 4)
    assert plain == pytest.approx(1, abs=0.2)
    assert np.median(rug) == pytest.approx(6, rel=0.2)


def test_a_driver_who_slows_down_is_not_slow_floor_if_the_commands_are_heard():
    plain, _, _ = watch_a_drive(lambda time: 0.05 if 5 < time < 25 else 0.2, is_heard=True)
    assert plain == pytest.approx(1, abs=0.25)


def test_an_observer_takes_no_task_and_does_not_go_to_charge():
    rig = make_rig(mode="observe")
    sent = record(rig, lambda: rig.outputs.velocity)
    rig.robot.charge = 0.1
    rig.inputs.orders += [Goal(Pose(1, 1), ticket=1), Click(Pose(1, 1)), *Command]
    assert rig.tick().endings == [Ending(1, "in observe mode the robot takes no task")]
    rig.run(10)
    assert set(sent) == {None}


def test_neighbours_vouch_for_a_cell_only_if_none_is_slow():
    assert vouched(np.array([2, 4, 4]), np.array([0, 0, 1]), 8).tolist() == [0.5, 1, 0]


def test_slips_are_odd_from_three_deviations():
    # 25 tries at 0.2: 5 slips are expected, with a deviation of 2.
    assert slips_oddly(np.array([11, 12]), np.array([25, 25]), 0.2).tolist() == [False, True]


def test_the_next_goal_is_never_behind_a_closed_way():
    grid = Grid(9, 1)
    doubt, passable = Doubt(grid, grid.free), grid.passable.copy()
    tried = np.arange(5)
    doubt.note(tried, np.full(5, grid.offsets.index((1, 0))), tried + 1, np.ones(5))
    assert doubt.best_goal(0, passable) in (6, 7)
    passable[4] = False
    assert doubt.best_goal(0, passable) is None


@pytest.mark.parametrize("motion", ["smooth", "step"])
def test_exploring_finds_the_slow_floor_and_then_goes_home(motion):
    rig = make_rig("....~~ ....~~ ......", mode="explore", motion=motion)
    states = record(rig, lambda: rig.outputs.status.state)
    assert "is explored" in rig.run(900, State.DOCKING).reason
    assert set(states[10:]) == {State.DRIVING}
    knowledge = rig.navigator.knowledge
    across = [knowledge.floor.cell_at(x, 1.1) for x in (2.1, 2.8)]
    assert knowledge.learner.expected_cost(*across) > 12
    rig.run(100, State.CHARGING)
    assert rig.robot.pose.distance_to(Pose(0.25, 0.25)) < 0.1


def test_exploring_leaves_out_what_is_known_already():
    rig = make_rig("..... ..... .....")
    seconds = []
    for _ in range(2):
        rig.inputs.orders.append(Command.EXPLORE)
        began = rig.robot.time
        rig.run(200, State.DOCKING)
        seconds.append(rig.robot.time - began)
    assert seconds[1] < seconds[0] / 2
