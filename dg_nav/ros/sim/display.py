"""What RViz needs to show a simulation: the map, markers and TF."""

from __future__ import annotations

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.types import Odometry
from dg_nav.ros.conversions import map_to_ros, pose_to_ros, time_to_ros, yaw_to_ros
from dg_nav.ros.topics import LATCHED
from dg_nav.sim import props
from dg_nav.sim.props import Block
from dg_nav.sim.sdf import BASE_FRAME, FIXED_FRAME, LIDAR_FRAME
from dg_nav.sim.world import World

try:
    import tf2_ros
except ImportError:  # rclpy from pip comes without it
    tf2_ros = None

_PAINT_ALPHA = 0.3  # the cost display lies under the floor's paint


def header(time: float, frame: str) -> Header:
    return Header(stamp=time_to_ros(time), frame_id=frame)


class Display:
    def __init__(self, node: Node, world: World) -> None:
        self._world = world
        self._doors_open = True
        floor_plan = map_to_ros(world.occupancy(), header(0.0, FIXED_FRAME))
        node.create_publisher(OccupancyGrid, "map", LATCHED).publish(floor_plan)
        self._markers = node.create_publisher(MarkerArray, "sim/markers", LATCHED)
        self._publish_markers()
        self._tf = None
        if tf2_ros is not None:
            self._tf = tf2_ros.TransformBroadcaster(node)
            mount = transform(0.0, BASE_FRAME, LIDAR_FRAME, BURGER.lidar, props.LIDAR_HEIGHT)
            tf2_ros.StaticTransformBroadcaster(node).sendTransform(mount)

    def update(self, odometry: Odometry, doors_open: bool) -> None:
        if self._tf is not None:
            base = transform(odometry.stamp, FIXED_FRAME, BASE_FRAME, odometry.pose)
            self._tf.sendTransform(base)
        if doors_open != self._doors_open:
            self._doors_open = doors_open
            self._publish_markers()

    def _publish_markers(self) -> None:
        """All are in the fixed frame: RViz keeps the error of a latched marker that precedes TF."""
        world = self._world
        blocks = [*props.walls(world), *props.paint(world), *props.doors(world)]
        markers = [_marker(block) for block in blocks]
        for index, marker in enumerate(markers):
            marker.id = index
            if marker.ns == "door" and self._doors_open:
                marker.color.a = 0.15
        self._markers.publish(MarkerArray(markers=markers))


def _marker(block: Block) -> Marker:
    red, green, blue = props.COLOURS[block.kind]
    alpha = 1.0 if block.height == props.WALL_HEIGHT else _PAINT_ALPHA
    pose = pose_to_ros(Pose(block.x, block.y))
    pose.position.z = block.height / 2
    return Marker(
        header=header(0.0, FIXED_FRAME),
        ns=block.kind,
        type=Marker.CUBE,
        pose=pose,
        scale=Vector3(x=float(block.length), y=float(block.width), z=block.height),
        color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
    )


def transform(time: float, parent: str, child: str, pose: Pose, z: float = 0.0) -> TransformStamped:
    shift = Vector3(x=pose.x, y=pose.y, z=z)
    return TransformStamped(
        header=header(time, parent),
        child_frame_id=child,
        transform=Transform(translation=shift, rotation=yaw_to_ros(pose.yaw)),
    )
