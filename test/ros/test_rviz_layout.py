import math

import numpy as np
import pytest
import yaml
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import Header
from support.processes import ROOT

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.occupancy import FREE, UNKNOWN, OccupancyMap
from dg_nav.ros import rviz_layout
from dg_nav.ros.conversions import map_to_ros
from dg_nav.ros.topics import LATCHED

TEMPLATE = ROOT / "config" / "dg_nav.rviz"


def make_map(origin):
    """A 50 m square that is unknown except for x in 10 to 30 m and y in 20 to 30 m."""
    pixels = np.full((500, 500), UNKNOWN, np.int8)
    pixels[200:300, 100:300] = FREE
    return OccupancyMap(pixels, 0.1, origin)


def render_manager(fixed_frame, occupancy):
    layout = rviz_layout.render_layout(TEMPLATE, fixed_frame, occupancy)
    return yaml.safe_load(layout)["Visualization Manager"]


def test_fixed_frame_is_written_into_layout():
    assert render_manager("r1/odom", None)["Global Options"]["Fixed Frame"] == "r1/odom"


@pytest.mark.parametrize(
    ("origin", "centre", "scale"),
    [(Pose(-5, 1, 0), (15, 26), 860 / 20), (Pose(0, 0, math.pi / 2), (-25, 20), 720 / 20)],
)
def test_view_fits_known_pixels(origin, centre, scale):
    view = render_manager("map", make_map(origin))["Views"]["Current"]
    assert (view["X"], view["Y"]) == pytest.approx(centre)
    assert 0.98 * scale < view["Scale"] <= scale


def test_unknown_map_keeps_default_view():
    unknown = OccupancyMap(np.full((4, 4), UNKNOWN, np.int8), 0.1, Pose())
    assert render_manager("map", unknown) == render_manager("map", None)


def test_map_is_received_only_from_given_namespace(ros, monkeypatch):
    occupancy = make_map(Pose())
    publisher = ros.node.create_publisher(OccupancyGrid, "/r1/map", LATCHED)
    publisher.publish(map_to_ros(occupancy, Header(frame_id="map")))
    assert (rviz_layout.receive_map("r1").pixels == occupancy.pixels).all()
    monkeypatch.setattr(rviz_layout, "MAP_TIMEOUT", 0.5)
    assert rviz_layout.receive_map("") is None
