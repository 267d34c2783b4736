"""The navigator with the real tf2, and the test as its localizer."""

import math
from dataclasses import replace

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from nav_msgs.msg import Path
from PIL import Image
from support.base import Base, navigator
from support.wired_robot import ROOM, START

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import STOP, Pose
from dg_nav.ros.conversions import pose_to_ros, yaw_to_ros
from dg_nav.ros.topics import LATCHED
from dg_nav.sim.obstacles import Box

pytest.importorskip("tf2_ros", reason="tf2_ros comes only with a ROS installation")
TFMessage = pytest.importorskip("tf2_msgs.msg").TFMessage

NEAR, FAR = Pose(1.43, 0.92, 1.0), Pose(3.4, 0.75, 0.0)
ODOM_ORIGIN = Pose(2.0, -1.0, 0.7)
SIDEWAYS = Pose(-0.04, 0.0, math.pi / 2)  # a TurtleBot 4's lidar


class LocalizedBase(Base):
    """Its lidar is turned, which only TF says. Like AMCL, it dates its transform a second ahead."""

    def __init__(self, peer, namespace, upside_down=False, **options):
        options = {"mapped": False, "odom_origin": ODOM_ORIGIN, **options}
        super().__init__(peer, namespace, body=BURGER._replace(lidar=SIDEWAYS), **options)
        self.error = Pose()
        self._upside_down = upside_down
        self.publishers["tf"] = self.node.create_publisher(TFMessage, "tf", 100)
        lidar = self._transform("base_footprint", "lidar", SIDEWAYS)
        if upside_down:
            lidar.transform.rotation = Quaternion(x=math.sqrt(0.5), y=math.sqrt(0.5), w=0.0)
        fixed = TFMessage(transforms=[lidar, self._transform("map", "desk", Pose(1, 1, -1.0))])
        self.node.create_publisher(TFMessage, "tf_static", LATCHED).publish(fixed)

    def _transform(self, parent, child, pose):
        shift = Vector3(x=float(pose.x), y=float(pose.y))
        transform = Transform(translation=shift, rotation=yaw_to_ros(pose.yaw))
        return TransformStamped(
            header=self.header(parent), child_frame_id=child, transform=transform
        )

    def scan(self):
        scan = super().scan()
        if self._upside_down:
            return replace(scan, ranges=np.roll(scan.ranges[::-1], 1))
        return scan

    def sense(self):
        transforms = [self._transform("odom", "base_footprint", self.odometry())]
        if self.is_scanning and "localizer" not in self.silent:
            transforms.append(self._transform("map", "odom", self.error.compose(self.odom_origin)))
            transforms[-1].header.stamp.sec += 1
        self.send("tf", TFMessage(transforms=transforms))
        super().sense()


@pytest.fixture(scope="module")
def shared():
    with navigator(LocalizedBase) as base:
        base.send_map(ROOM.occupancy(), "map")
        base.flush()
        base.settle()
        yield base


def test_it_works_in_the_map_frame(base):
    plans = base.record(Path, "plan")
    base.drive_to(NEAR, "map")
    assert base.is_at(NEAR)
    base.settle(lambda: plans)
    assert plans[-1].header.frame_id == "map"


@pytest.mark.parametrize(
    ("frame", "origin"), [("odom", ODOM_ORIGIN), ("desk", Pose(1, 1, -1.0)), ("/lidar", None)]
)
def test_a_goal_in_another_frame_is_transformed(base, frame, origin):
    origin = origin or START.compose(SIDEWAYS)
    base.drive_to(origin.inverse().compose(NEAR), frame)
    assert base.is_at(NEAR)


def test_lost_localization_halts_the_robot_until_it_is_back(base):
    base.set_off(FAR, "map")
    base.silent.add("localizer")
    base.run_until(lambda: base.command == STOP, within=1.5)
    base.tick()
    assert base.state == "halted"
    assert "localization is lost" in base.reason
    base.silent.clear()
    base.run_until(lambda: base.command.linear > 0, within=2)


def test_pose_is_taken_from_tf_when_the_odom_topic_differs():
    class FilteredBase(LocalizedBase):
        """An EKF owns TF, and the wheel odometry on the topic overestimates each turn."""

        def send(self, topic, message):
            if topic == "odom":
                x, y, yaw = self.odometry()
                message.pose.pose = pose_to_ros(
                    Pose(yaw=0.2 * self.robot.pose.yaw).compose(Pose(x, y, yaw))
                )
            super().send(topic, message)

    with navigator(FilteredBase, {"bounds": [0.0, 0.0, 4.0, 2.5]}) as base:
        base.drive_to(goal := Pose(1.0, 1.8, 2.0), "map")
        assert base.is_at(goal)
        base.set_off(NEAR, "map")
        base.silent.add("odom")
        base.run_until(lambda: "odometry is stale" in base.reason, within=0.6)


def test_it_goes_on_after_a_simulator_is_reset(base):
    base.epoch -= 50
    base.advance()  # the timer starts anew, so this tick gets no answer
    base.flush()
    base.run(1.0)
    base.drive_to(NEAR, "map")
    assert base.is_at(NEAR)


@pytest.mark.parametrize("upside_down", [False, True])
def test_the_lidar_is_where_tf_says(upside_down):
    with navigator(LocalizedBase, {"bounds": [0, 0, 4, 2]}, upside_down=upside_down) as base:
        base.robot.obstacles.append(Box(1.4, 0.55, 0.2, 0.7))
        base.drive_to(Pose(2.1, 0.75), "map")
        assert base.is_at(Pose(2.1, 0.75))


def test_a_goal_and_a_map_in_odom_stay_put_when_localization_begins():
    with navigator(LocalizedBase, silent={"localizer"}) as base:
        walls, to_odom = ROOM.occupancy(), ODOM_ORIGIN.inverse()
        base.send_map(replace(walls, origin=to_odom.compose(walls.origin)), "odom")
        base.flush()
        base.settle()
        base.set_off(to_odom.compose(NEAR), "odom")
        base.silent.clear()
        base.settle(lambda: (base.state, base.values["goal_x"]) == ("driving", "1.430"))
        base.finish_trip()
        assert base.is_at(NEAR)


def test_with_a_map_file_it_waits_for_a_pose_that_fits(tmp_path):
    walls = ROOM.occupancy()
    Image.fromarray(np.where(walls.pixels[::-1], 0, 254).astype(np.uint8)).save(tmp_path / "m.pgm")
    description = {"image": "m.pgm", "resolution": walls.resolution, "origin": list(walls.origin)}
    description |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    (file := tmp_path / "room.yaml").write_text(yaml.safe_dump(description))

    with navigator(LocalizedBase, {"map": file}, silent={"localizer"}) as base:
        assert "waiting for an initial pose" in base.reason
        base.send_goal(NEAR, "odom")
        assert base.state == "failed"

        base.error = Pose(0.3, -0.6, 0.9)
        base.silent.clear()
        base.run(1.5)
        base.send_goal(NEAR, "map")
        base.run(1.0)
        assert (base.state, base.commands) == ("halted", [])
        assert "does not match the map" in base.reason

        base.error = Pose()
        base.finish_trip()
        assert base.is_at(NEAR)
