"""RViz markers: what each namespace shows, and sending them a few at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.insight.scenery import Scene
from dg_nav.navigation.interface import Status
from dg_nav.navigation.navigator import Navigator
from dg_nav.ros.conversions import pose_to_ros

PAGE = 480  # points in one message, since each takes some microseconds to build and send
_MARKER = 20  # points that cost as much as a marker itself
_LABELS = 20  # of stops, and of places
_TEXT = 0.16  # metres high

_HALO_MARGIN = 0.2  # metres round the footprint, which alone is a few pixels on a large map

# RGBA, for contrast with the white of a map's free space.
_WHITE, _BLACK, _GREY = (1.0, 1.0, 1.0, 1.0), (0.05, 0.05, 0.1, 1.0), (0.2, 0.2, 0.3, 0.55)
_GREEN, _PALE_GREEN, _TEAL = (0.0, 0.65, 0.2, 1.0), (0.2, 0.75, 0.35, 0.7), (0.0, 0.55, 0.6, 1.0)
_BLUE, _PALE_BLUE, _BROWN = (0.05, 0.3, 0.9, 1.0), (0.05, 0.3, 0.9, 0.3), (0.6, 0.3, 0.0, 1.0)
_ORANGE, _MAGENTA, _RED = (1.0, 0.55, 0.0, 0.5), (0.9, 0.1, 0.9, 0.5), (0.9, 0.1, 0.1, 1.0)
_BARB = 0.35 * np.exp(0.5j)  # an arrowhead's side, as a multiple of its shaft


class Shape(NamedTuple):
    """A marker that is yet to be built. Whatever is higher is drawn on top."""

    ns: str
    type: int
    colour: tuple[float, float, float, float]
    scale: tuple[float, float, float]
    height: float
    points: np.ndarray = np.empty((0, 2))
    pose: Pose = Pose()
    text: str = ""
    frame: str = ""  # empty for the navigator's fixed frame


def floor_shapes(scene: Scene, cell_size: float) -> list[Shape]:
    tail, tip = (scene.arrows @ (1, 1j)).T
    back = tail - tip
    strokes = np.c_[tail, tip, tip, tip + back * _BARB, tip, tip + back * _BARB.conjugate()].ravel()
    arrows = np.c_[strokes.real, strokes.imag]
    line = 0.08 * abs(back).max(initial=0)
    tile, stud = (cell_size, cell_size, 0.01), (0.6 * cell_size, 0.6 * cell_size, 0.01)
    dot = (2 * line or 0.05,) * 3
    layers = [  # RViz shades a CUBE_LIST until its colour is lost, but draws POINTS unlit
        Shape("slow", Marker.POINTS, _ORANGE, tile, 0.02, scene.slow),
        Shape("unreliable", Marker.POINTS, _MAGENTA, stud, 0.03, scene.unreliable),
        Shape("range", Marker.POINTS, _PALE_GREEN, stud, 0.035, scene.range_edge),
        Shape("range", Marker.SPHERE_LIST, _PALE_GREEN, dot, 0.035, scene.in_range),
        Shape("policy", Marker.LINE_LIST, _GREY, (line, 1, 1), 0.05, arrows),
    ]
    return [
        layer._replace(points=layer.points[first : first + PAGE])
        for layer in layers
        for first in range(0, len(layer.points), PAGE)
    ]


def task_shapes(
    navigator: Navigator, status: Status, plan: np.ndarray, base_frame: str
) -> list[Shape]:
    shapes, stops = [], navigator.agenda.stops
    pose, dock = navigator.perception.pose_tracker.pose, navigator.home.pose
    if len(plan):
        shapes.append(Shape("route", Marker.LINE_STRIP, _GREEN, (0.04, 1, 1), 0.07, plan))
    if stops:
        points = np.array([stop.pose[:2] for stop in stops])
        shapes.append(Shape("stops", Marker.SPHERE_LIST, _BROWN, (0.14,) * 3, 0.1, points))
    numbers: dict[Pose, list[str]] = {}  # a round may call at one place twice
    for number, stop in enumerate(stops[:_LABELS], start=1):
        numbers.setdefault(stop.pose, [stop.name]).append(str(number))
    for at, (name, *visits) in numbers.items():
        shapes.append(_label("stops", f"{','.join(visits)}: {name}", at, _BROWN))
    others = [place for place in navigator.agenda.places.values() if place.pose not in numbers]
    others.sort(key=lambda place: place.pose.distance_to(pose or Pose()))
    shapes += [_label("places", place.name, place.pose, _BLACK, 0.0) for place in others[:_LABELS]]
    if dock is not None:
        shapes.append(Shape("dock", Marker.ARROW, _TEAL, (0.3, 0.06, 0.06), 0.08, pose=dock))
        shapes.append(_label("dock", "dock", dock, _TEAL, -0.25))
    if pose is not None:
        shapes += _build_robot_shapes(navigator.settings.body.radius, base_frame)
    if pose is not None and status.charge is not None:
        colour = _RED if status.charge <= navigator.settings.battery_low else _BLACK
        shapes.append(_label("charge", f"{status.charge:.0%}", pose, colour, 0.42))
    return shapes


def _build_robot_shapes(radius: float, base_frame: str) -> list[Shape]:
    """A halo, the footprint and the heading. In `base_frame` they move between redraws."""
    halo, footprint = 2 * (radius + _HALO_MARGIN), 2 * radius
    heading = np.array([(0.0, 0.0), (radius, 0.0)])
    shapes = [
        Shape("robot", Marker.CYLINDER, _PALE_BLUE, (halo, halo, 0.01), 0.3),
        Shape("robot", Marker.CYLINDER, _BLUE, (footprint, footprint, 0.01), 0.32),
        Shape("robot", Marker.LINE_STRIP, _WHITE, (0.35 * radius, 1, 1), 0.34, heading),
    ]
    return [shape._replace(frame=base_frame) for shape in shapes]


def _label(
    ns: str, text: str, at: Pose, colour: tuple[float, float, float, float], aside: float = 0.22
) -> Shape:
    scale = (_TEXT / 3, 1, _TEXT)  # x is the width of a space
    beside = Pose(at.x, at.y + aside)
    return Shape(ns, Marker.TEXT_VIEW_FACING, colour, scale, 0.6, pose=beside, text=text)


class Board:
    """A set of namespaces that are redrawn together. It rubs out what is no longer among them."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, int]] = set()

    def redraw(self, shapes: list[Shape], header: Header) -> Iterator[MarkerArray]:
        """Messages of a page each, built only as they are asked for."""
        counts: Counter[str] = Counter()
        markers: list[Marker] = []
        stale, room = set(self._shown), PAGE + _MARKER
        for shape in shapes:
            if (room := room - len(shape.points) - _MARKER) < 0 and markers:
                yield MarkerArray(markers=markers)
                markers, room = [], PAGE - len(shape.points)
            key = shape.ns, counts[shape.ns]
            counts[shape.ns] += 1
            self._shown.add(key)
            stale.discard(key)
            markers.append(_marker(shape, key[1], header))
        self._shown -= stale
        markers += [Marker(header=header, ns=ns, id=id_, action=Marker.DELETE) for ns, id_ in stale]
        if markers:
            yield MarkerArray(markers=markers)


def wipe(header: Header) -> MarkerArray:
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL)])


def _marker(shape: Shape, number: int, header: Header) -> Marker:
    pose = pose_to_ros(shape.pose)
    pose.position.z = shape.height
    (x, y, z), (red, green, blue, alpha) = map(float, shape.scale), shape.colour
    return Marker(
        header=Header(stamp=header.stamp, frame_id=shape.frame) if shape.frame else header,
        ns=shape.ns,
        id=number,
        type=shape.type,
        pose=pose,
        scale=Vector3(x=x, y=y, z=z),
        color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
        frame_locked=True,  # placed by the latest transform, and not by the one at its stamp
        points=[Point(x=x, y=y) for x, y in shape.points.astype(float).tolist()],
        text=shape.text,
    )
