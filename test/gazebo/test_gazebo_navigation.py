"""The real navigator, as its own process, in the real headless world."""

import pytest
from support.simulators import Observer, start_gazebo, start_navigator

from dg_nav.navigation.geometry import Pose, wrap
from dg_nav.sim.world import load_world

SPEED = 2.0
GOALS = [Pose(1.2, 2.1, 0.0), Pose(3.6, 1.2, -1.5), Pose(0.3, 0.3, 3.0)]


def drive_to(robot, goal):
    robot.send_goal(goal)
    robot.wait_until(lambda: robot.state == "driving", within=5)
    robot.wait_until(lambda: robot.state != "driving", within=150)


def test_three_goals(ros):
    with start_gazebo("default", SPEED), start_navigator("default"):
        robot = Observer(ros)
        robot.wait_until(lambda: robot["scan"] and robot.state == "idle", within=60)
        for goal in GOALS:
            drive_to(robot, goal)
            assert robot.state == "arrived"
            assert robot.pose.distance_to(goal) < 0.1
            assert wrap(robot.pose.yaw - goal.yaw) == pytest.approx(0, abs=0.2)
        assert robot.figure("contacts") == 0


def test_a_low_battery_sends_the_robot_to_charge_and_then_on(ros, tmp_path):
    path = tmp_path / "world.yaml"
    path.write_text(
        "dock: [0.25, 0.25, 0.0]\nstart: [1.75, 0.75, 0.0]\n"
        "battery_run_time: 400\nbattery_charge_time: 15\n"
        "floor: |\n  .....\n  .#...\n  .....\n"
    )
    goal = Pose(1.25, 1.25, 0.0)
    with start_gazebo(path, SPEED, charge=0.29), start_navigator(path):
        robot = Observer(ros)
        robot.wait_until(lambda: robot["scan"] and robot.state == "idle", within=60)
        robot.send_goal(goal)
        robot.wait_until(lambda: robot.state == "charging", within=60)
        assert robot.pose.distance_to(load_world(path).dock) < 0.1
        robot.wait_until(lambda: robot.charge > 0.8, within=20)
        robot.wait_until(lambda: robot.state == "arrived", within=60)
        assert robot.pose.distance_to(goal) < 0.1
        assert (robot.figure("contacts"), robot.figure("ran_flat")) == (0, 0)
