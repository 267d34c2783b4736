import pytest
from PIL import Image

from dg_nav.report.map_view import show_map

FREE_AREA = {  # square metres, before the robot's size is taken off
    "turtlebot3_world/map.yaml": 19.8,
    "aws_small_house/map.yaml": 157.6,
    "nav2_depot/depot.yaml": 426.5,
    "nav2_warehouse/warehouse.yaml": 1280.1,
    "willow_garage/willow-2010-02-18-0.10.yaml": 1092.1,
    "mit_stata_basement/stata_basement.yaml": 788.2,
}


@pytest.mark.parametrize("name", FREE_AREA)
def test_free_cells_cover_each_floor_plan(test_data, tmp_path, name):
    figures = show_map(test_data / "maps" / name, "burger", None, tmp_path)
    assert figures["free_cells"] * 0.25**2 == pytest.approx(FREE_AREA[name], rel=0.1)
    assert figures["connected_cells"] > 0.95 * figures["free_cells"]
    with Image.open(figures["picture"]) as picture:
        assert picture.width > 1000


def test_a_speed_mask_is_no_floor_plan(test_data, tmp_path):
    with pytest.raises(ValueError, match=r"depot_speed\.yaml: the map has no free space"):
        show_map(test_data / "maps/nav2_depot_speed/depot_speed.yaml", "burger", None, tmp_path)
