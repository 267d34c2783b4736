"""The watchdog as its own process, against a base that holds its last command for ever."""

import signal
import time

import pytest
from action_msgs.msg import GoalStatusArray
from action_msgs.srv import CancelGoal
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from rosgraph_msgs.msg import Clock
from support.processes import start_module
from support.simulators import Observer, start_builtin, start_navigator, values

from dg_nav.navigation.geometry import Pose
from dg_nav.ros.conversions import time_to_ros
from dg_nav.ros.topics import LATCHED

WATCHDOG = "dg_nav.ros.watchdog"


class Base:
    def __init__(self, ros, kind=Twist):
        self._ros = ros
        self.commands = []  # (time, speed)
        ros.node.create_subscription(kind, "cmd_vel", self._obey, 100)

    def _obey(self, message):
        self.commands.append((time.monotonic(), getattr(message, "twist", message).linear.x))

    @property
    def speed(self):
        return self.commands[-1][1] if self.commands else 0

    @property
    def zeros(self):
        return [when for when, speed in self.commands if speed == 0]

    def await_watchdog(self):
        node = self._ros.node
        self._ros.spin_until(lambda: node.count_subscribers("dg_nav/status"))
        self._ros.spin_until(lambda: node.count_publishers("dg_nav/status"))
        self._ros.spin(2.0)
        self.commands.clear()  # of the zeros with which a watchdog begins
        self._ros.spin(0.2)


def heartbeat(state="driving", period=0.05, speed=0.2):
    parameters = {"state": state, "period": period, "speed": speed}
    return start_module("support.heartbeat_node", parameters=parameters)


@pytest.mark.parametrize(
    ("ending", "kind", "state"),
    [
        (signal.SIGKILL, Twist, "driving"),
        (signal.SIGSTOP, TwistStamped, "docking"),
        (signal.SIGKILL, TwistStamped, "idle"),  # killed before it could say that it moves
    ],
)
def test_zeros_follow_within_half_a_second_and_last_for_one(ros, ending, kind, state):
    base = Base(ros, kind)
    with start_module(WATCHDOG), heartbeat(state) as navigator:
        base.await_watchdog()
        assert (base.speed, base.zeros) == (0.2, [])
        navigator.send(ending)
        ended = time.monotonic()
        ros.spin(2.0)
        navigator.send(signal.SIGKILL)
        assert base.speed == 0
        assert base.zeros[0] - ended < 0.5
        assert 0.8 < base.zeros[-1] - base.zeros[0] < 1.2


def test_it_is_silent_when_a_standing_navigator_ends_and_a_person_drives(ros):
    base = Base(ros)
    teleop, ahead = ros.node.create_publisher(Twist, "cmd_vel", 1), Twist()
    ahead.linear.x = 0.1
    with start_module(WATCHDOG) as watchdog, heartbeat("idle", speed=0.0) as navigator:
        base.await_watchdog()
        teleop.publish(ahead)
        navigator.stop(signal.SIGKILL)
        ros.spin(0.7)
        assert watchdog.stop() == 0
        ros.spin(0.1)
    assert (base.speed, base.zeros) == (0.1, [])


def test_it_stops_a_base_whose_navigator_died_before_it_began(ros):
    base = Base(ros)
    with heartbeat() as navigator:
        ros.spin_until(lambda: base.speed)
        navigator.stop(signal.SIGKILL)
    with start_module(WATCHDOG):
        ros.spin_until(lambda: base.speed == 0)


def test_another_heartbeat_does_not_vouch_for_a_dead_navigator(ros):
    base, other = Base(ros), ros.node.create_publisher(DiagnosticStatus, "dg_nav/status", 1)
    ros.node.create_timer(0.02, lambda: other.publish(DiagnosticStatus(message="idle")))
    with start_module(WATCHDOG), heartbeat() as navigator:
        ros.spin_until(lambda: base.speed)
        base.await_watchdog()
        navigator.stop(signal.SIGKILL)
        ros.spin_until(lambda: base.speed == 0, timeout=2)


def test_it_sends_zero_if_it_is_itself_ended_during_motion(ros):
    base = Base(ros)
    with start_module(WATCHDOG) as watchdog, heartbeat():
        base.await_watchdog()
        assert watchdog.stop(signal.SIGTERM) == 0
        ros.spin_until(lambda: base.zeros, timeout=2)


def test_it_gives_the_base_back_to_a_navigator_that_wakes(ros):
    base = Base(ros)
    with start_module(WATCHDOG), heartbeat() as navigator:
        base.await_watchdog()
        navigator.send(signal.SIGSTOP)
        ros.spin_until(lambda: base.zeros)
        navigator.send(signal.SIGCONT)
        woken = time.monotonic()
        ros.spin(0.8)
        assert base.zeros[-1] - woken < 0.3


def test_it_cancels_a_docking_that_would_ignore_cmd_vel(ros):
    base, cancels = Base(ros), []
    ros.node.create_service(
        CancelGoal, "dock/_action/cancel_goal", lambda ask, answer: cancels.append(ask) or answer
    )
    with start_module(WATCHDOG), heartbeat("docking", speed=0.0) as navigator:
        base.await_watchdog()
        cancels.clear()
        navigator.stop(signal.SIGKILL)
        ros.spin_until(lambda: cancels, timeout=2)
    assert cancels == [CancelGoal.Request()]


def test_it_holds_a_cancel_until_the_relay_can_pass_it_on(ros):
    base, cancels = Base(ros), []
    goals = ros.node.create_publisher(GoalStatusArray, "dock/_action/status", LATCHED)
    ros.node.create_service(
        CancelGoal,
        "dock/_action/cancel_goal",
        lambda _, answer: cancels.append(time.monotonic()) or answer,
    )
    with start_module(WATCHDOG), heartbeat("docking", speed=0.0) as navigator:
        base.await_watchdog()
        cancels.clear()  # a navigator may falter as it starts
        accepted = time.monotonic()
        goals.publish(GoalStatusArray())
        navigator.stop(signal.SIGKILL)
        ros.spin_until(lambda: cancels, timeout=3)
    assert cancels[0] - accepted >= 0.5


def test_a_slow_simulation_is_not_taken_for_a_dead_navigator_but_a_stopped_one_is(ros):
    base, clock = Base(ros), ros.node.create_publisher(Clock, "/clock", 1)
    ticking = ros.node.create_timer(
        0.1, lambda: clock.publish(Clock(clock=time_to_ros(time.monotonic() / 8)))
    )
    with (
        start_module(WATCHDOG, parameters={"use_sim_time": True}),
        heartbeat(period=0.4) as navigator,
    ):
        base.await_watchdog()
        ros.spin(0.5)
        base.commands.clear()
        ros.spin(1.0)
        assert (base.speed, base.zeros) == (0.2, [])
        navigator.stop(signal.SIGKILL)
        ticking.cancel()
        ros.spin_until(lambda: base.zeros, timeout=4)


def test_a_navigator_that_lags_a_simulation_earns_no_more_patience(ros):
    base, clock = Base(ros), ros.node.create_publisher(Clock, "/clock", 1)
    ros.node.create_timer(0.02, lambda: clock.publish(Clock(clock=time_to_ros(time.monotonic()))))
    with (
        start_module(WATCHDOG, parameters={"use_sim_time": True}),
        heartbeat(period=0.2) as navigator,
    ):
        base.await_watchdog()
        base.commands.clear()
        ros.spin_until(lambda: base.speed)
        navigator.send(signal.SIGKILL)
        killed = time.monotonic()
        ros.spin_until(lambda: base.speed == 0, timeout=3)
        assert time.monotonic() - killed < 0.5


def test_the_simulated_robot_stops_when_the_real_navigator_is_killed(ros):
    seen = Observer(ros)
    with (
        start_builtin("default", speed=1.0),
        start_navigator("default") as navigator,
        start_module(WATCHDOG, parameters={"use_sim_time": True}),
    ):
        base = Base(ros, TwistStamped)
        ros.spin_until(lambda: "dg_nav_watchdog" in ros.node.get_node_names())
        seen.wait_until(lambda: seen.state == "idle", within=5)
        seen.send_goal(Pose(1.75, 1.25))
        seen.wait_until(lambda: seen["odom"].twist.twist.linear.x > 0.1, within=20)
        ros.spin_until(lambda: base.speed)
        navigator.send(signal.SIGKILL)
        killed = seen.time  # a busy machine slows the robot's time too
        ros.spin_until(lambda: base.speed == 0, timeout=5)
        assert seen.time - killed < 0.5
        seen.wait_until(lambda: seen["odom"].twist.twist == Twist(), within=1)


def test_a_navigator_that_needs_a_watchdog_drives_only_while_one_answers(ros):
    seen = Observer(ros)
    with start_builtin("default", speed=1.0), start_navigator("default", needs_watchdog=True):
        seen.wait_until(lambda: seen.state == "idle", within=30)
        seen.send_goal(Pose(3.75, 0.25))
        seen.wait_until(lambda: "watchdog" in values(seen["dg_nav/status"])["reason"], within=5)
        with start_module(WATCHDOG, parameters={"use_sim_time": True}) as watchdog:
            seen.wait_until(lambda: seen.state == "driving", within=30)
            watchdog.send(signal.SIGKILL)
            seen.wait_until(lambda: seen.state == "halted", within=1)
