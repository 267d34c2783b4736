from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from support.processes import start_module
from support.simulators import start_builtin

from dg_nav.ros.conversions import pose_from_ros
from dg_nav.sim.scene import Scene
from dg_nav.sim.world import load_world


def test_goals_are_free_and_come_only_while_the_navigator_has_none(ros):
    status = DiagnosticStatus(message="arrived")
    heartbeat = ros.node.create_publisher(DiagnosticStatus, "dg_nav/status", 1)
    ros.node.create_timer(0.005, lambda: heartbeat.publish(status))
    goals = ros.record(PoseStamped, "goal_pose")
    with start_builtin("door", speed=1), start_module("dg_nav.ros.sim.goals"):
        ros.spin_until(lambda: len(goals) >= 10)
        status.message = "charging"
        ros.spin(0.5)
        sent = len(goals)
        ros.spin(0.5)
    assert len(goals) == sent
    poses = {pose_from_ros(goal.pose) for goal in goals}
    assert len(poses) == sent
    assert all(Scene.of(load_world("door")).fits(pose, radius=0.2) for pose in poses)
    assert {goal.header.frame_id for goal in goals} == {"odom"}
