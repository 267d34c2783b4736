import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.map_file import load_keepout, load_map
from dg_nav.navigation.mapping.occupancy import FREE, OCCUPIED, UNKNOWN

USUAL = {
    "image": "floor.png",
    "resolution": 0.05,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.25,
}


def write(folder, rows=((0, 254),), dtype=np.uint8, **changes):
    Image.fromarray(np.array(rows, dtype)).save(folder / "floor.png")
    description = {key: value for key, value in (USUAL | changes).items() if value is not None}
    (folder / "floor.yaml").write_text(yaml.safe_dump(description))
    return folder / "floor.yaml"


@pytest.mark.parametrize(
    ("changes", "greys", "values"),
    [
        ({}, [0, 205, 254, 128, 89, 90, 192], [100, -1, 0, -1, 100, -1, 0]),
        ({"negate": True}, [255, 50, 1], [100, -1, 0]),
        ({"mode": "Scale"}, [0, 205, 254, 153], [100, -1, 0, 38]),
        ({"mode": "scale", "free_thresh": 0, "occupied_thresh": 1}, [0, 51, 255], [100, 80, 0]),
        ({"mode": "raw", "negate": 1}, [0, 37, 100, 101, 255], [0, 37, 100, -1, -1]),
    ],
)
def test_greys_become_occupancy_and_unknown_stays_unknown(tmp_path, changes, greys, values):
    assert load_map(write(tmp_path, [greys], **changes)).pixels.tolist() == [values]


def test_the_bottom_row_comes_first_and_the_origins_yaw_is_kept(tmp_path):
    floor = load_map(write(tmp_path, [[0, 254], [254, 254]], origin=[1, -2, 1.56]))
    assert floor.pixels.tolist() == [[FREE, FREE], [OCCUPIED, FREE]]
    assert (floor.resolution, floor.origin) == (0.05, Pose(1, -2, 1.56))


def test_whatever_is_not_opaque_is_unknown(tmp_path):
    rows = [[[255, 255, 255, 255], [255, 255, 255, 254], [0, 0, 0, 0], [0, 0, 0, 255]]]
    assert load_map(write(tmp_path, rows)).pixels.tolist() == [[FREE, UNKNOWN, UNKNOWN, OCCUPIED]]


def test_a_palette_may_be_transparent_too(tmp_path):
    path = write(tmp_path, [[[255, 255, 255, 255], [255, 255, 255, 0]]])
    Image.open(tmp_path / "floor.png").quantize().save(tmp_path / "floor.png")
    assert load_map(path).pixels.tolist() == [[FREE, UNKNOWN]]


def test_sixteen_bit_walls_stay_walls(tmp_path):
    path = write(tmp_path, [[1000, 205 * 257, 65535]], np.uint16)
    assert load_map(path).pixels.tolist() == [[OCCUPIED, UNKNOWN, FREE]]


def test_files_as_people_save_them(tmp_path):
    pytest.importorskip("PIL", minversion="9.2", reason="older ones read no ASCII PGM")
    (tmp_path / "étage 1.pgm").write_bytes(b"P2\r\n# GIMP\r\n3 1\r\n255\r\n0 205 254\r\n")
    text = yaml.safe_dump(USUAL | {"image": "étage 1.pgm", "resolution": 1}, allow_unicode=True)
    (tmp_path / "a b.yml").write_bytes(text.replace("\n", " \r\n\r\n").encode("utf-8-sig"))
    assert load_map(tmp_path / "a b.yml").pixels.tolist() == [[OCCUPIED, UNKNOWN, FREE]]


def test_a_mask_forbids_all_paint_but_not_the_map_that_it_was_painted_on(tmp_path):
    rows = [[[0, 255], [128, 255], [0, 128], [205, 255], [254, 255], [0, 0]]]
    assert load_keepout(write(tmp_path, rows)).pixels.tolist() == [[100, 100, 100, 0, 0, 0]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resolution": None}, "lacks the key 'resolution'"),
        ({"resolution": 0}, "resolution must be at least"),
        ({"mod": "raw"}, "did you mean 'mode'"),
        ({"mode": "binary"}, "mode must be one of"),
        ({"origin": [0, 0]}, "origin must be a list of 3"),
        ({"origin": [1e30, 0, 0]}, "origin must be at most"),
        ({"negate": 2}, "negate, unless 0 or 1, must be"),
        ({"free_thresh": 0.7}, "must be less than occupied_thresh"),
        ({"occupied_thresh": 65}, "occupied_thresh must be at most 1"),
        ({"image": "gone.pgm"}, "gone.pgm: no such file"),
        ({"image": "floor.yaml"}, "cannot read the image"),
        ({"image": [7]}, "image must be a file name"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, changes, cause):
    with pytest.raises(ValueError, match=f"floor.yaml: .*{cause}"):
        load_map(write(tmp_path, **changes))


def test_the_image_is_not_the_map(tmp_path):
    with pytest.raises(ValueError, match="give the YAML file"):
        load_map(write(tmp_path).with_suffix(".png"))


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["png", "pgm", "bmp"]), st.floats(0, 0.7))
def test_a_cut_off_image_is_refused(tmp_path_factory, suffix, share):
    folder = tmp_path_factory.mktemp("map")
    image = folder / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(20, 20), dtype="u1")).save(image)
    image.write_bytes(image.read_bytes()[: int(share * image.stat().st_size)])
    with pytest.raises(ValueError, match="cannot read the image"):
        load_map(write(folder, image=image.name))


@pytest.mark.parametrize(
    ("name", "free_area"),
    [
        ("aws_small_house", 157.6),
        ("mit_stata_basement", 788.2),
        ("nav2_depot", 426.5),  # map_server finds 22 more, inside the shelves
        ("nav2_depot_speed", 0),
        ("nav2_testmap", 0.7),
        ("nav2_warehouse", 1280.1),
        ("turtlebot3_world", 19.8),
        ("willow_garage", 1092.1),
    ],
)
def test_real_maps_have_their_known_free_area(test_data, name, free_area):
    floor = load_map(*(test_data / "maps" / name).glob("*.yaml"))
    assert (floor.pixels == FREE).sum() * floor.resolution**2 == pytest.approx(free_area, abs=0.1)


def test_yellow_paint_in_a_mask_is_a_zone(tmp_path):
    file = write(tmp_path, [[[255, 255, 0], [254, 250, 245], [205, 205, 205]]])
    assert load_keepout(file).pixels.tolist() == [[OCCUPIED, FREE, FREE]]


def test_crlf_is_refused_in_a_binary_pgm_and_read_in_a_plain_one(tmp_path):
    file = write(tmp_path, image="floor.pgm")
    (tmp_path / "floor.pgm").write_bytes(b"P5\r\n2 1\r\n255\r\n\x00\xfe")
    with pytest.raises(ValueError, match=r"floor\.pgm: its line ends were changed"):
        load_map(file)
    pytest.importorskip("PIL", "9.2")  # which first read plain ones
    (tmp_path / "floor.pgm").write_bytes(b"P2\r\n2 1\r\n255\r\n0 254\r\n")
    assert load_map(file).pixels.tolist() == [[OCCUPIED, FREE]]
