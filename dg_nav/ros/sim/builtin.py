"""The kinematic robot as a node: `python -m dg_nav.ros.sim.builtin`."""

from __future__ import annotations

import array

from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan

from dg_nav.ros.conversions import pose_to_ros
from dg_nav.ros.running import run_node
from dg_nav.ros.sim.display import header
from dg_nav.ros.sim.pacer import Pacer
from dg_nav.ros.sim.simulator import SimulatorNode, declare
from dg_nav.sim.robot import ODOMETRY_PERIOD, SCAN_PERIOD, KinematicRobot
from dg_nav.sim.sdf import BASE_FRAME, FIXED_FRAME, LIDAR_FRAME

TICKS_PER_SCAN = round(SCAN_PERIOD / ODOMETRY_PERIOD)


class BuiltinSimulator(SimulatorNode):
    def __init__(self) -> None:
        super().__init__()
        self._robot = KinematicRobot(self.world, seed=self.seed)
        self._robot.charge = declare(self, "charge")
        self._robot.run_time = declare(self, "battery_run_time") or self._robot.run_time
        self._ticks = 0
        self._odometry_out = self.create_publisher(Odometry, "odom", 10)
        self._scan_out = self.create_publisher(LaserScan, "scan", 10)
        self._pacer = Pacer(self, ODOMETRY_PERIOD, declare(self, "speed"), self._tick)

    def _tick(self) -> None:
        robot = self._robot
        self._ticks += 1
        robot.command(self.command)
        robot.advance(self._ticks * ODOMETRY_PERIOD - robot.time)  # a product does not drift
        self._odometry_out.publish(odometry_message(robot))
        if self._ticks % TICKS_PER_SCAN == 0:
            self._scan_out.publish(scan_message(robot))
        if self.report_is_due(robot.time):
            self.report(
                robot.time,
                robot.charge,
                robot.on_dock,
                contacts=robot.contacts,
                collisions=robot.collisions,
                ran_flat=robot.ran_flat,
            )
        self.end_tick(robot.odometry(), robot.scene.doors_open)


def odometry_message(robot: KinematicRobot) -> Odometry:
    message = Odometry(header=header(robot.time, FIXED_FRAME), child_frame_id=BASE_FRAME)
    message.pose.pose = pose_to_ros(robot.pose)
    message.twist.twist.linear.x, message.twist.twist.angular.z = robot.velocity
    return message


def scan_message(robot: KinematicRobot) -> LaserScan:
    scan = robot.scan()
    return LaserScan(
        header=header(scan.stamp, LIDAR_FRAME),
        angle_min=scan.angle_min,
        angle_max=scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1),
        angle_increment=scan.angle_increment,
        scan_time=SCAN_PERIOD,
        range_min=scan.range_min,
        range_max=scan.range_max,
        ranges=array.array("f", scan.ranges.tolist()),
    )


def main() -> None:
    run_node(BuiltinSimulator)


if __name__ == "__main__":
    main()
