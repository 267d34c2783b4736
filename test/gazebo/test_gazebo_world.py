"""The Gazebo world, driven by hand, behaves as its world file says."""

import signal

import numpy as np
import pytest
from support.simulators import Observer, start_bridge, start_gazebo, start_server

from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.world import load_world

SPEED = 2.0


def test_lidar_battery_slow_floor_and_the_last_stop(ros, tmp_path):
    path = tmp_path / "world.yaml"
    path.write_text(
        "start: [0.3, 0.25, 0.0]\nbattery_run_time: 200\nbattery_charge_time: 500\n"
        "floor: |\n  ..#.........\n  ....#.......\n  ..~.........\n"
    )
    with start_gazebo(path, SPEED, charge=0.5) as floor:
        robot = Observer(ros)
        scan = robot["scan"]
        expected = KinematicRobot(load_world(path), start=robot.pose).scan().ranges
        assert scan.header.frame_id == "base_scan"
        assert np.isclose(scan.ranges, expected, atol=0.03).mean() > 0.95

        def rate_of(read):
            time, before = robot.time, read()
            robot.wait(3.0)
            return (read() - before) / (robot.time - time)

        assert robot.charge == pytest.approx(0.5, abs=0.2)
        robot.wait(1.0)
        assert rate_of(lambda: robot.charge) == pytest.approx(1 / 500, rel=0.25)

        robot.drive(0.12)
        robot.wait_until(lambda: robot.pose.x > 0.45, within=5)
        assert rate_of(lambda: robot.pose.x) == pytest.approx(0.12, rel=0.03)
        robot.wait_until(lambda: robot.pose.x > 1.05, within=10)
        assert rate_of(lambda: robot.pose.x) == pytest.approx(0.02, rel=0.03)
        assert rate_of(lambda: robot.charge) == pytest.approx(-1 / 200, rel=0.25)

        assert floor.stop(signal.SIGTERM) == 0
        ros.spin(0.5)
        assert rate_of(lambda: robot.pose.x) == pytest.approx(0.0, abs=1e-4)


def test_a_push_a_door_and_a_collision(ros, tmp_path):
    path = tmp_path / "world.yaml"
    path.write_text("drift: [0, 1]\ndoor_period: 1\nfloor: |\n  ....D.\n  ......\n")
    with start_gazebo(path, SPEED):
        robot = Observer(ros)
        assert robot["scan"].ranges[0] == pytest.approx(2.78, abs=0.03)
        robot.drive(0.2)
        robot.wait_until(lambda: robot.pose.y > 0.3, within=10)
        robot.drive(0.0)
        robot.wait(3.0)
        assert robot.pose.x == pytest.approx(0.75, abs=0.05)
        assert robot.pose[1:] == pytest.approx((0.75, 0.0), abs=0.02)
        assert robot["scan"].ranges[0] == pytest.approx(2.032 - robot.pose.x, abs=0.03)

        assert robot.figure("contacts") == 0
        robot.drive(-0.2)
        robot.wait_until(lambda: robot.figure("collisions") == 1, within=10)
        assert robot.pose.x == pytest.approx(0.105, abs=0.005)


def test_a_flat_battery_stops_the_robot(ros, tmp_path):
    path = tmp_path / "world.yaml"
    path.write_text("battery_run_time: 5\nbattery_charge_time: 2\nfloor: |\n  ............\n")
    with start_gazebo(path, SPEED):
        robot = Observer(ros)
        robot.wait_until(lambda: robot.charge > 0.95, within=10)
        robot.drive(0.2)
        robot.wait_until(lambda: robot.charge == 0 and robot.figure("ran_flat"), within=15)
        robot.wait(2.0)
        stopped = robot.pose
        robot.wait(2.0)
        assert robot.pose.distance_to(stopped) < 0.001
        # Gazebo waits for nobody, so on a busy machine the charger lets go a little late.
        assert -0.1 < stopped.x - (0.4 + 5 * 0.2) < 0.4


def test_no_beam_shows_a_wall_that_is_not_there(ros, tmp_path):
    path = tmp_path / "world.yaml"
    path.write_text("start: [0.171, 2.343, -1.387]\nfloor: |\n" + "  ........\n" * 5)
    with start_gazebo(path, SPEED):
        robot = Observer(ros)
        ranges = np.array(robot["scan"].ranges)
        expected = KinematicRobot(load_world(path), start=robot.pose).scan().ranges
        assert np.flatnonzero(ranges < 0.8 * expected.clip(max=3)).tolist() == []


def test_gazebo_loads_world_without_sdf_warning(ros, tmp_path):
    with start_server(load_world("default"), tmp_path, SPEED) as server, start_bridge():
        assert Observer(ros)["scan"].header.frame_id == "base_scan"
        assert "not defined in SDF" not in server.output
