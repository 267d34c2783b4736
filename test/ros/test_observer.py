"""An observing navigator, to which a recorded drive is played as a bag player would."""

import math
import time

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped, Vector3
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger
from support.processes import start_module
from support.wired_robot import ROOM, WiredRobot

from dg_nav.navigation.geometry import Pose, Velocity
from dg_nav.navigation.interface import Inputs
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import PERIOD, Settings
from dg_nav.navigation.storage.memory import load_memory
from dg_nav.ros.conversions import pose_to_ros, time_to_ros

AHEAD, LEFT = Velocity(0.2), Velocity(0.0, math.pi / 4)
DRIVE = [(AHEAD, 10), (LEFT, 2), (AHEAD, 4), (LEFT, 2), (AHEAD, 10)]  # commands and seconds
SLOW_FROM = 18.0  # seconds, after which the wheels give half of what is asked


def play(base, kind, rate, with_clock):
    """Returns what the core would be given if it were called at each step."""
    steps, commands = [], base.node.create_publisher(kind, "cmd_vel", 10)
    base.peer.spin_until(lambda: commands.get_subscription_count() == 2)  # the base is one
    base.peer.spin(0.3)
    began = time.monotonic()
    for command in (each for each, seconds in DRIVE for _ in range(round(seconds / PERIOD))):
        twist = Twist(linear=Vector3(x=command.linear), angular=Vector3(z=command.angular))
        commands.publish(twist if kind is Twist else TwistStamped(twist=twist))
        is_slow = base.robot.time > SLOW_FROM
        base.robot.command(Velocity(command.linear / 2) if is_slow else command)
        base.step()
        steps.append(Inputs([base.robot.odometry()], overheard=command))
        if with_clock:
            base.send("clock", Clock(clock=time_to_ros(base.epoch + base.robot.time)))
        time.sleep(max(began + base.robot.time / rate - time.monotonic(), 0))
    return steps


def learned_directly(steps):
    core = Navigator(Settings(mode="observe"), ROOM.occupancy())
    for index, inputs in enumerate(steps):
        core.step(index * PERIOD, inputs)
    return core.atlas.experience.snapshot().outcomes()


@pytest.mark.parametrize(
    ("kind", "rate", "with_clock"), [(Twist, 15, True), (TwistStamped, math.inf, False)]
)
def test_it_learns_the_same_at_any_rate_and_never_speaks(ros, tmp_path, kind, rate, with_clock):
    file = tmp_path / "memory.dgnav"
    parameters = {"mode": "observe", "memory_file": file, "use_sim_time": with_clock}
    base = WiredRobot(ros, "/", cmd_vel=kind, start=Pose(0.77, 0.87))  # off the cell borders
    with start_module("dg_nav.ros.navigator", parameters=parameters) as process:
        ros.spin_until(lambda: "keeping experience" in process.output and base.statuses, 90)
        base.send("goal_pose", PoseStamped(pose=pose_to_ros(base.robot.pose)))
        assert not base.ask(base.services["dock"], Trigger.Request()).success
        spoken = dict(ros.node.get_publisher_names_and_types_by_node("dg_nav", "/"))
        assert "/dg_nav/status" in spoken
        assert not [name for name in spoken if name in ("/cmd_vel", "/plan") or "_action" in name]

        steps = play(base, kind, rate, with_clock)
        ros.spin_until(lambda: "stale" in base.reason)
        assert process.stop() == 0
    assert {status.message for status in base.statuses} == {"idle"}
    outcomes, expected = load_memory(file).experience.outcomes(), learned_directly(steps)
    for field in ("place", "move", "landing", "cost"):
        np.testing.assert_allclose(outcomes[field], expected[field], rtol=1e-3)
    np.testing.assert_allclose(outcomes["cost"][[3, -1]], [1, 2], atol=0.15)
