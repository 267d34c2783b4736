"""Going home to charge, through `Navigator.step`."""

import math

import pytest
from support.rigs import is_at, make_rig, record

from dg_nav.navigation.charging.gauge import Gauge
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Command, DockAction, Errand, Goal, State
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.routing.moves import Move
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.tasking.places import Place, Places, Round
from dg_nav.sim.obstacles import Box

FAR = Pose(3.6, 1.4, 2.0)
QUICK = {"battery_charge_time": 20.0}


def low_in_mid_trip(**settings):
    rig = make_rig(world=QUICK, **settings)
    rig.drive_to(FAR, seconds=8)
    rig.robot.charge = 0.29
    return rig


@pytest.mark.parametrize("motion", ["smooth", "step"])
def test_docks_when_low_charges_and_resumes(motion):
    rig = low_in_mid_trip(motion=motion)
    assert rig.run(5, State.DOCKING).state is State.DOCKING
    assert rig.run(40, State.CHARGING).state is State.CHARGING
    assert rig.robot.on_dock
    rig.run(40, State.DRIVING)
    assert rig.robot.charge >= 0.85
    rig.run(90, State.ARRIVED)
    assert is_at(rig, FAR)


def test_a_goal_sent_meanwhile_waits_and_the_status_says_so():
    rig = low_in_mid_trip()
    rig.run(5)
    rig.inputs.orders.append(Goal(other := Pose(1, 1.5)))
    status = rig.tick().status
    assert (status.state, "the goal waits" in status.reason) == (State.DOCKING, True)
    rig.run(90, State.ARRIVED)
    assert is_at(rig, other)


def test_a_passing_sag_is_not_low_charge():
    rig = low_in_mid_trip()
    states = record(rig, lambda: rig.outputs.status.state)
    rig.run(2)
    rig.robot.charge = 0.6
    rig.run(30, State.ARRIVED)
    assert State.DOCKING not in states


@pytest.mark.parametrize("how", ["no task", "paused", "cancelled", "driven by hand"])
def test_low_charge_never_moves_a_robot_that_a_person_holds(how):
    rig = make_rig()
    if how == "no task":
        rig.robot.pose = Pose(2, 1)
    else:
        rig.drive_to(Pose(1.5, 1))
        rig.inputs.orders += {"paused": [Command.PAUSE], "cancelled": [Command.CANCEL]}.get(how, [])
        rig.inputs.other_driver = "teleop" if how == "driven by hand" else None
    rig.run(1)
    rig.robot.charge = 0.1
    commands = record(rig, lambda: rig.outputs.velocity)
    rig.run(10)
    assert set(commands) == {None}


def test_a_robot_left_at_its_goal_goes_home_when_low():
    rig = make_rig()
    rig.drive_to(FAR)
    rig.robot.charge = 0.29
    assert rig.run(40, State.CHARGING).state is State.CHARGING


def test_a_blocked_way_home_is_tried_again():
    rig = low_in_mid_trip()
    rig.robot.obstacles = [Box(0.8, 1, 0.1, 2)]
    assert "try again" in rig.run(60, State.FAILED).reason
    rig.robot.obstacles = []
    assert rig.run(60, State.CHARGING).state is State.CHARGING


def test_a_robot_charged_by_hand_says_so_and_waits_to_be_resumed():
    rig = low_in_mid_trip(auto_resume=False, battery_empty=28, battery_full=117)
    status = rig.run(80)
    assert (status.state, status.charge) == (State.CHARGING, 1.0)
    assert "call ~/resume" in status.reason
    rig.inputs.orders.append(Command.RESUME)
    assert rig.run(40, State.ARRIVED).state is State.ARRIVED


def test_at_equal_charge_only_the_far_robot_turns_back():
    states = []
    for x in (2.25, 40.25):
        world = {"start": Pose(x, 0.25), "battery_run_time": 900.0}
        rig = make_rig("." * 84, world=world, dock=(0.25, 0.25, 0), battery_low=0, cell_size=0.5)
        rig.robot.charge = 0.25
        rig.run(4)
        states.append(rig.drive_to(Pose(x + 1, 0.25), seconds=2).state)
    assert states == [State.DRIVING, State.DOCKING]


def test_the_learned_rule_alone_never_runs_flat_and_refuses_what_is_too_far():
    world = {"battery_run_time": 240.0, **QUICK}
    rig = make_rig("." * 60, world=world, battery_low=0, cell_size=0.5)
    for x in (6, 12, 3, 14, 8, 15):
        assert rig.drive_to(Pose(x, 0.25)).state is State.ARRIVED
    assert "too far" in rig.drive_to(Pose(29, 0.25)).reason
    assert not rig.robot.ran_flat


@pytest.mark.parametrize(
    ("scale", "percentage", "share", "out_of_scale"),
    [
        ((0, 100), 116.7, 1.0, False),
        ((0, 100), 30.0, 0.3, False),
        ((0, 100), 0.9, 0.009, False),
        ((28, 117), 72.5, 0.5, False),
        ((0, 1), 0.9, 0.9, False),
        ((0, 1), 30.0, 1.0, True),
        ((0, 1), math.nan, None, False),
    ],
)
def test_the_gauge_reads_each_robots_scale(scale, percentage, share, out_of_scale):
    gauge = Gauge(*scale)
    gauge.update(0, percentage)
    assert (gauge.charge, bool(gauge.fault)) == (pytest.approx(share), out_of_scale)


@pytest.mark.parametrize("auto_resume", [True, False])
def test_a_dock_missed_by_a_wrong_pose_is_tried_again_unless_charging_is_by_hand(auto_resume):
    world = {"dock": Pose(1, 1), "start": Pose(2, 1), "battery_charge_time": 1000}
    rig = make_rig(world=world, dock=(1, 1, 0), use_scan=False, auto_resume=auto_resume)
    error = [Pose(-0.3, 0)]
    rig.hooks.append(lambda inputs: setattr(inputs, "localization", error[0]))
    rig.robot.charge = 0.5
    rig.inputs.orders.append(Command.DOCK)
    assert rig.run(30, State.CHARGING).state is State.CHARGING
    assert not rig.robot.on_dock
    error[0] = Pose()
    assert rig.run(320).state is State.CHARGING
    assert rig.robot.on_dock == auto_resume


class SelfDockingBase:
    """Docks and undocks by itself in two seconds. On the dock its lidar is off."""

    def __init__(self, rig, *, finds_dock=True):
        self.rig, self.finds_dock, self.started = rig, finds_dock, []
        self._action, self._since = None, 0.0
        rig.hooks.append(self)

    def __call__(self, inputs):
        robot, action = self.rig.robot, self.rig.outputs.dock_action
        if action is not self._action:
            self._action, self._since = action, robot.time
            self.started += [action] if action else []
        if action:
            inputs.dock_action_ended = robot.time - self._since > 2
            moves = not inputs.dock_action_ended and (
                self.finds_dock or action is DockAction.UNDOCK
            )
            if moves:
                robot.pose = robot.pose.compose(Pose(0.011 if action is DockAction.DOCK else -0.01))
        inputs.docked = robot.on_dock
        if robot.on_dock:
            inputs.scan = None


def turtlebot4(charge_time=20.0, **base):
    world = {"dock": Pose(0.5, 1, math.pi), "battery_charge_time": charge_time}
    rig = make_rig(world=world, dock_actions=True)
    return rig, SelfDockingBase(rig, **base)


def test_starts_cold_on_the_dock_and_comes_back_to_it():
    rig, base = turtlebot4()
    rig.run(2)
    assert rig.drive_to(FAR).state is State.ARRIVED
    rig.robot.charge = 0.2
    assert rig.run(60, State.CHARGING).state is State.CHARGING
    assert (base.started, rig.robot.on_dock) == ([DockAction.UNDOCK, DockAction.DOCK], True)


def test_a_robot_that_needs_localizing_stays_docked_until_it_has_been_once():
    rig, base = turtlebot4()
    settings = Settings(dock_actions=True, map="room.yaml")
    rig.restart(Navigator(settings, rig.navigator.atlas.built_on))
    status = rig.drive_to(FAR, seconds=120)
    assert (status.state, base.started) == (State.HALTED, [])
    assert "initial pose" in status.reason
    rig.inputs.localization = Pose()
    rig.run(3)
    assert (base.started, rig.robot.on_dock) == ([DockAction.UNDOCK], False)


def test_a_base_that_could_not_be_stopped_stays_docked_until_it_can():
    rig, base = turtlebot4()
    rig.hooks.append(lambda inputs: setattr(inputs, "base_fault", "no watchdog"))
    status = rig.drive_to(FAR, seconds=10)
    assert (status.state, status.reason, base.started) == (State.HALTED, "no watchdog", [])
    rig.hooks.pop()
    assert rig.run(60, State.ARRIVED).state is State.ARRIVED


def test_a_pause_cancels_the_bases_action():
    rig, _ = turtlebot4()
    rig.drive_to(FAR, seconds=0.3)
    assert rig.outputs.dock_action is DockAction.UNDOCK
    rig.inputs.orders.append(Command.PAUSE)
    assert rig.tick().dock_action is None


@pytest.mark.parametrize(
    ("fault", "reason"),
    [({"finds_dock": False}, "action failed"), ({"charge_time": 1e9}, "does not rise")],
)
def test_docking_gives_up_after_three_attempts(fault, reason):
    rig, base = turtlebot4(**fault)
    rig.drive_to(Pose(1.5, 1))
    rig.robot.charge = 0.2
    assert reason in rig.run(1200, State.FAILED).reason
    assert rig.run(60).state is State.FAILED
    assert base.started.count(DockAction.DOCK) == 3


def test_a_robot_that_is_nudged_off_its_dock_while_charging_goes_back():
    rig = make_rig(world={"battery_charge_time": 600.0, "battery_run_time": 9000.0})
    rig.drive_to(Pose(1.5, 1))
    rig.robot.charge = 0.2
    rig.run(40, State.CHARGING)
    rig.run(30)
    rig.robot.pose = rig.robot.dock.compose(Pose(0.3))
    assert rig.run(310, State.DOCKING).state is State.DOCKING
    assert (rig.run(20, State.CHARGING).state, rig.robot.on_dock) == (State.CHARGING, True)


def test_a_robot_that_works_with_no_battery_state_says_so():
    rig = make_rig()
    rig.hooks.append(lambda inputs: setattr(inputs, "battery", None))
    rig.restart(Navigator(rig.navigator.settings, rig.navigator.atlas.built_on))
    rig.run(61)
    status = rig.drive_to(FAR, seconds=2)
    assert (status.state, "no battery_state" in status.reason) == (State.DRIVING, True)


def test_a_pose_far_off_the_floor_does_not_send_a_charged_robot_home():
    rig = make_rig()
    rig.hooks.append(lambda inputs: setattr(inputs, "localization", error))
    error = Pose()
    rig.drive_to(FAR, seconds=5)
    error = Pose(5000, 0)
    rig.run(3)
    error = Pose()
    assert rig.run(60, State.ARRIVED, State.DOCKING).state is State.ARRIVED


def test_a_bad_goal_does_not_undock_the_robot():
    rig, base = turtlebot4()
    assert rig.drive_to(Pose(99, 99)).state is State.FAILED
    assert (rig.run(2).state, base.started) == (State.FAILED, [])


@pytest.mark.parametrize(
    ("order", "undocks"),
    [(Errand("round"), True), (Command.EXPLORE, True), (Errand("wall"), False)],
)
def test_a_base_that_has_never_scanned_undocks_for_any_task_that_can_be_done(order, undocks):
    rig, base = turtlebot4()
    desk, wall = Place("desk", Pose(2, 1)), Place("wall", Pose(99, 99))
    places = Places({"wall": wall}, {"round": Round("round", (desk,))})
    rig.restart(Navigator(rig.navigator.settings, rig.navigator.atlas.built_on, places=places))
    rig.run(1)
    rig.inputs.orders.append(order)
    rig.run(12)
    assert base.started[:1] == [DockAction.UNDOCK] * undocks
    assert (rig.robot.pose.distance_to(rig.robot.dock) > 0.8) == undocks


def test_a_base_that_started_off_its_dock_learns_where_that_is():
    world = {"dock": (dock := Pose(0.5, 1, math.pi)), "start": Pose(1, 1)}
    rig = make_rig(world=world, dock_actions=True)
    SelfDockingBase(rig)
    rig.run(1)
    rig.drive_to(Pose(2.5, 1.5))
    assert rig.navigator.memory("odom").dock is None
    rig.robot.pose = dock
    rig.run(1)
    rig.drive_to(FAR)
    assert rig.navigator.memory("odom").dock.distance_to(dock) < 0.02


@pytest.mark.parametrize("paused_in", [State.DOCKING, State.CHARGING])
def test_a_robot_that_is_charged_while_paused_goes_on_to_its_goal(paused_in):
    rig = low_in_mid_trip()
    rig.run(60, paused_in)
    rig.inputs.other_driver = "teleop"
    rig.robot.charge = 1.0
    rig.run(5)
    rig.inputs.orders.append(Command.RESUME)
    assert rig.run(30, State.ARRIVED, State.DOCKING).state is State.ARRIVED


def test_gets_home_to_a_start_that_is_against_a_wall():
    rig = make_rig(world={"dock": Pose(0.11, 1)})
    rig.drive_to(Pose(1.5, 1))
    rig.robot.charge = 0.2
    rig.run(40, State.CHARGING)
    assert (rig.outputs.status.state, rig.robot.on_dock) == (State.CHARGING, True)


def test_a_robot_whose_battery_falls_silent_goes_home():
    rig = make_rig()
    rig.drive_to(Pose(1.5, 1))
    rig.hooks.append(lambda inputs: setattr(inputs, "battery", None))
    assert "fallen silent" in rig.run(90, State.CHARGING).reason
    assert rig.robot.on_dock


def test_a_battery_on_another_scale_halts_the_robot_and_names_the_fix():
    rig = make_rig()
    rig.hooks.append(lambda inputs: setattr(inputs, "battery", 5.0))
    status = rig.drive_to(FAR, seconds=2)
    assert (status.state, "battery_full" in status.reason) == (State.HALTED, True)


def test_a_way_that_was_found_shut_is_not_called_too_far():
    rig = make_rig("........", motion="step", cell_size=0.5)
    for x in (3.75, 0.25, 3.75, 0.25):
        rig.drive_to(Pose(x, 0.25))
    knowledge = rig.navigator.knowledge
    cell = knowledge.floor.cell_at(1.75, 0.25)
    for _ in range(6):
        knowledge.learn(Move(cell, 0, cell, 1.0))
    assert knowledge.learner.cautious_cost(cell, cell + 3) > 1000
    assert rig.drive_to(Pose(3.75, 0.25)).state is State.ARRIVED
