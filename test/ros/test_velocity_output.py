"""`ros` is our process and `outside` is another DDS participant: the base, a teleop or a tool."""

import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from support.ros_peer import Peer

from dg_nav.navigation.geometry import STOP, Velocity
from dg_nav.ros.other_drivers import STREAM_GAP, OtherDrivers
from dg_nav.ros.velocity_output import VelocityOutput

AHEAD = Velocity(0.2, -0.5)


@pytest.fixture
def outside():
    with Peer() as peer:
        yield peer


def deliver(ros, outside, output, message_type, topic="cmd_vel"):
    """Start a base, drive until it hears us, and return what it heard."""
    heard = outside.record(message_type, topic)
    ros.spin_until(lambda: output.listening)
    outside.spin_until(lambda: ros.spin(0.02) or output.publish(AHEAD) or heard)
    return getattr(heard[-1], "twist", heard[-1])


@pytest.mark.parametrize("message_type", [Twist, TwistStamped])
def test_auto_follows_a_base_that_appears_late(ros, outside, message_type):
    output = VelocityOutput(ros.add_node("dg_nav"), "auto", print)
    ros.spin(0.4)
    assert not output.listening
    assert "nothing listens on /cmd_vel" in output.problem
    twist = deliver(ros, outside, output, message_type)
    assert twist == Twist(linear=Vector3(x=0.2), angular=Vector3(z=-0.5))
    assert output.problem == ""


def test_auto_follows_a_base_that_comes_back_with_the_other_type(ros):
    output = VelocityOutput(ros.add_node("dg_nav"), "auto", print)
    for message_type in (Twist, TwistStamped, Twist):
        with Peer() as base:
            assert deliver(ros, base, output, message_type).linear.x == 0.2
        ros.spin_until(lambda: not output.listening)


@pytest.mark.parametrize("bystander", ["dg_nav", "rosbag2_recorder", "_ros2cli_123"])
def test_auto_is_not_fooled_by_our_other_node_or_a_tool(ros, outside, bystander):
    output = VelocityOutput(ros.add_node("dg_nav_watchdog"))
    with Peer() as other:
        other.add_node(bystander).create_subscription(TwistStamped, "cmd_vel", lambda _: None, 1)
        outside.record(Twist, "cmd_vel")
        ros.spin_until(lambda: output.kind == "twist")
        ros.spin(0.6)
        assert output.kind == "twist"


def test_a_newcomer_does_not_take_the_topic_from_the_base(ros, outside):
    output = VelocityOutput(ros.add_node("dg_nav"))
    deliver(ros, outside, output, Twist)
    with Peer() as newcomer:
        newcomer.record(TwistStamped, "cmd_vel")
        ros.spin_until(lambda: ros.node.count_subscribers("cmd_vel") == 2)
        ros.spin(0.4)
        assert output.kind == "twist"


def test_a_remapped_topic_is_followed(ros, outside):
    node = ros.add_node("dg_nav", namespace="r1", cli_args=["--ros-args", "-r", "cmd_vel:=wheels"])
    assert deliver(ros, outside, VelocityOutput(node), Twist, "/r1/wheels").linear.x == 0.2


def test_a_fixed_type_stays_and_names_the_mismatch(ros, outside):
    output = VelocityOutput(ros.add_node("dg_nav"), "twist")
    outside.record(TwistStamped, "cmd_vel")
    ros.spin_until(lambda: "other type" in output.problem)
    assert (output.kind, output.listening) == ("twist", False)


def test_an_unknown_type_is_refused(ros):
    with pytest.raises(ValueError, match="cmd_vel_type must be"):
        VelocityOutput(ros.node, "Twist")


class TestOtherDrivers:
    @pytest.fixture(autouse=True)
    def _graph(self, ros, outside):
        self.others = OtherDrivers()
        self.output = VelocityOutput(ros.add_node("dg_nav"), "twist", self.others.hear)
        self.watchdog = VelocityOutput(outside.add_node("dg_nav_watchdog"), "twist")
        self.teleop = outside.add_node("teleop").create_publisher(Twist, "cmd_vel", 10)
        ros.spin_until(lambda: "teleop" in ros.node.get_node_names())
        ros.spin(0.3)

    def test_our_own_commands_and_the_watchdogs_are_not_reported(self, ros):
        self.output.publish(AHEAD)
        self.watchdog.publish(STOP)
        ros.spin(0.3)
        assert (self.others.take(), self.others.problem) == (None, "")

    def taker(self, ros):
        taken = []
        ros.spin_until(lambda: taken.append(self.others.take()) or taken[-1])
        return taken[-1]

    def test_motion_is_reported_by_name_even_if_it_equals_ours(self, ros):
        self.output.publish(AHEAD)
        self.teleop.publish(Twist(linear=Vector3(x=0.2), angular=Vector3(z=-0.5)))
        assert self.taker(ros) == "teleop"

    @pytest.mark.parametrize("velocity", [AHEAD, STOP])
    def test_a_stop_key_is_reported_during_a_trip_even_if_the_robot_stands(self, ros, velocity):
        self.others.is_on_a_trip = True
        self.output.publish(velocity)
        self.teleop.publish(Twist())
        assert (self.taker(ros), self.others.problem) == ("teleop", "")

    def test_a_second_navigator_is_reported(self, ros):
        self.output.publish(AHEAD)
        self.watchdog.publish(Velocity(0.1))
        assert self.taker(ros) == "another dg_nav"

    def test_a_stream_of_zeros_holds_the_base_only_while_it_lasts(self, ros):
        for velocity in (STOP, STOP, AHEAD, AHEAD, AHEAD):
            self.output.publish(velocity)
            self.teleop.publish(Twist())
            ros.spin(0.1)
        assert self.others.take() is None
        assert self.others.problem.startswith("teleop holds the base")
        ros.spin_until(lambda: not self.others.problem, timeout=STREAM_GAP + 1)
