"""Nav2's action, with the real nav2_msgs."""

import signal

import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.srv import GetState
from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from support.base import Base, navigator

from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.navigation.settings import PERIOD
from dg_nav.ros.conversions import pose_from_ros, pose_to_ros, time_from_ros

pytest.importorskip("nav2_msgs", reason="nav2_msgs comes only with a ROS installation")
NavigateToPose = pytest.importorskip("nav2_msgs.action").NavigateToPose
Manage = pytest.importorskip("nav2_msgs.srv").ManageLifecycleNodes

NEAR, FAR, CUPBOARD = Pose(1.43, 0.92, 1.0), Pose(3.4, 0.75, 0.0), Pose(3.75, 2.25)


class Commander(Base):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._action = ActionClient(self.node, NavigateToPose, "navigate_to_pose")


class Task:
    def __init__(self, base, pose, frame="odom"):
        self._base, self.feedback = base, []
        goal = PoseStamped(header=base.header(frame), pose=pose_to_ros(pose))
        base.peer.spin_until(base._action.server_is_ready)
        sent = base._action.send_goal_async(
            NavigateToPose.Goal(pose=goal), lambda each: self.feedback.append(each.feedback)
        )
        base.peer.spin_until(sent.done)
        self.handle = sent.result()
        self.result = self.handle.get_result_async()
        base.flush()
        base.tick()

    def ending(self):
        self._base.peer.spin_until(self.result.done, timeout=10)
        return self.result.result().status, self.result.result().result.error_msg


@pytest.fixture(scope="module")
def shared():
    with navigator(Commander) as base:
        base.settle()
        yield base


def test_a_goal_gives_feedback_and_succeeds(base):
    task = Task(base, NEAR)
    base.finish_trip()
    assert task.ending() == (GoalStatus.STATUS_SUCCEEDED, "")
    early, last = task.feedback[1], task.feedback[-1]
    took = time_from_ros(last.navigation_time)
    assert time_from_ros(early.estimated_time_remaining) == pytest.approx(took, rel=0.4)
    assert early.distance_remaining == pytest.approx(0.7, abs=0.1)
    assert last.current_pose.header.frame_id == "odom"
    assert pose_from_ros(last.current_pose.pose).distance_to(NEAR) < 0.1


def test_a_cancel_stops_the_robot(base):
    task = Task(base, FAR)
    base.run(1.0)
    base.peer.spin_until(task.handle.cancel_goal_async().done)
    base.tick()
    assert task.ending()[0] == GoalStatus.STATUS_CANCELED
    base.run(0.1)
    assert (base.state, base.command) == ("idle", STOP)


def test_a_new_goal_aborts_the_old_whose_late_cancel_is_harmless(base):
    old, new = Task(base, FAR), Task(base, NEAR)
    assert old.ending()[0] == GoalStatus.STATUS_ABORTED
    base.peer.spin_until(old.handle.cancel_goal_async().done)
    base.tick()
    assert (base.state, base.values["goal_x"], new.result.done()) == ("driving", "1.430", False)
    base.send_goal(FAR)
    assert new.ending()[0] == GoalStatus.STATUS_ABORTED


@pytest.mark.parametrize(
    ("pose", "frame", "cause"), [(CUPBOARD, "odom", "unreachable"), (NEAR, "moon", "'moon'")]
)
def test_a_goal_that_cannot_be_driven_is_aborted_with_the_cause(base, pose, frame, cause):
    task = Task(base, pose, frame)
    base.run_until(lambda: base.state == "failed")
    status, message = task.ending()
    assert status == GoalStatus.STATUS_ABORTED
    assert cause in message


@pytest.mark.parametrize("manager_name", ["lifecycle_manager_navigation", "lifecycle_manager_nav2"])
def test_the_commander_finds_it_active_and_the_panels_buttons_act(base, manager_name):
    is_active = base.node.create_client(Trigger, f"{manager_name}/is_active")
    assert base.ask(is_active, Trigger.Request()).success
    state = base.node.create_client(GetState, "bt_navigator/get_state")
    assert base.ask(state, GetState.Request()).current_state.label == "active"
    localizer = base.node.create_client(Manage, "lifecycle_manager_localization/manage_nodes")
    assert base.ask(localizer, Manage.Request()).success
    task = Task(base, FAR)
    manager = base.node.create_client(Manage, f"{manager_name}/manage_nodes")
    for button, state in [("PAUSE", "paused"), ("RESUME", "driving"), ("RESET", "idle")]:
        assert not task.result.done()
        assert base.ask(manager, Manage.Request(command=getattr(Manage.Request, button))).success
        base.tick()
        assert base.state == state
    assert task.ending()[0] == GoalStatus.STATUS_ABORTED


class RealTimeCommander(Commander):
    def send_clock(self, seconds):
        pass

    def tick(self):
        self.advance()
        self.peer.spin(PERIOD)


def test_in_real_time_a_client_hears_of_a_failure_and_of_the_navigators_exit():
    with navigator(RealTimeCommander, {"use_sim_time": False}) as base:
        assert Task(base, NEAR, "moon").ending()[0] == GoalStatus.STATUS_ABORTED
        task = Task(base, FAR)
        base.process.send(signal.SIGTERM)
        assert task.ending() == (GoalStatus.STATUS_ABORTED, "the navigator is shutting down")
        assert base.process.wait() == 0
        assert "Traceback" not in base.process.output
