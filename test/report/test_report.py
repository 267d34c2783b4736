import base64
import csv
import io
import json
import math
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image
from support.experiences import block, in_turn, laps, memory_of
from support.rigs import room_with

from dg_nav.cli import main
from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.map_file import load_keepout
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.memory import save_memory
from dg_nav.report.command import write_report
from dg_nav.report.masks import save_mask

# Two rooms and a doorway. One rug lies in the open, and one across the doorway.
WALLS = (6, 0, 6.1, 1.5), (6, 2.5, 6.1, 4)
ROOMS = room_with(9, 4, *WALLS)
DRIVEN = block(range(2, 22), range(2, 14)) + block(range(22, 34), range(7, 9))
RUG, MAT = block(range(8, 12), range(6, 10)), block(range(23, 26), range(7, 9))
PACES = {**dict.fromkeys(RUG, 5), **dict.fromkeys(MAT, 2)}
HISTORY = in_turn(laps(DRIVEN, 10, dict.fromkeys(MAT, 2)), laps(DRIVEN, 4, PACES))


@pytest.fixture
def report(tmp_path):
    """Saves a memory, its map and its places, and reports on them."""

    def run(outcomes=HISTORY, places=None, occupancy=ROOMS, mapped=True, **memory):
        file, map_file, named = (tmp_path / name for name in ("a.dgnav", "map.yaml", "at.yaml"))
        save_memory(file, memory_of(outcomes, occupancy, **memory))
        save_mask(occupancy, map_file)
        named.write_text(yaml.safe_dump({"places": places}, sort_keys=False))
        return write_report(file, map_file if mapped else None, places and named, tmp_path / "out")

    return run


def value_at(mask_file, x, y):
    """As map_server reads a mask in scale mode, and as a costmap filter looks it up."""
    mask = yaml.safe_load(mask_file.read_text())
    assert (mask["mode"], mask["negate"], mask["origin"][2]) == ("scale", 0, 0)
    grey = np.asarray(Image.open(mask_file.parent / mask["image"]))[::-1]
    column, row = ((np.array([x, y]) - mask["origin"][:2]) / mask["resolution"]).astype(int)
    free, occupied = mask["free_thresh"], mask["occupied_thresh"]
    return round(100 * (1 - grey[row, column] / 255 - free) / (occupied - free))


def times_in(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return {(row["from"], row["to"]): row["seconds"] for row in csv.DictReader(stream)}


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        links = [value for name, value in attrs if name in ("src", "href")]
        assert all(link.startswith(("data:", "#")) for link in links)
        assert not any(name.startswith("on") for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("mapped", [True, False])
def test_it_says_where_time_is_lost_and_what_has_changed(report, mapped):
    figures = report(places={"desk": [2.5, 3.2]}, mapped=mapped)
    rug, mat = figures["losses"]
    assert (rug["kind"], rug["near"], rug["area"], rug["pace"]) == ("slow", "desk", 1, 5)
    assert math.dist((rug["x"], rug["y"]), (2.5, 2)) < 0.2
    assert (rug["seconds_lost"], mat["seconds_lost"]) == (16 * 4 * 4, 6 * 14)
    (change,) = figures["changes"]
    assert (change["now"], change["x"], change["former_pace"]) == ("worse", rug["x"], 1)
    assert 0.4 < figures["coverage"] < 0.55 if mapped else figures["coverage"] is None
    assert "4 min: slow floor by desk" in Page(figures["report"]).text


def test_the_speed_mask_suits_a_filter_with_base_100_and_multiplier_minus_1(report):
    mask = report()["speed_mask"]
    assert [100 - value_at(mask, x, 2) for x in (2.5, 6.1)] == [25, 50]
    assert value_at(mask, 4, 2) == value_at(mask, 8.9, 3.9) == 0  # no limit


def test_the_keepout_mask_has_cliffs_and_the_rug_but_leaves_the_only_door_open(report):
    mask = report(forbidden=np.array([[8.4, 3.4]]))["keepout_mask"]
    assert [value_at(mask, *at) for at in [(2.5, 2), (8.4, 3.4), (6.1, 2)]] == [100, 100, 0]
    floor = Floor(Settings(), ROOMS, load_keepout(mask))
    assert floor.fault_of(2.5, 2, 0.06)
    assert floor.region[floor.cell_at(1, 2)] == floor.region[floor.cell_at(8, 2)]


@pytest.mark.parametrize(
    "case",
    [
        {"places": {"on the rug": [2.5, 2]}},
        {"dock": Pose(3.05, 2)},
        {"mapped": False},
        {"occupancy": room_with(9, 4, (0, 1.3, 2, 1.4), (0, 2.6, 2, 2.7))},  # a dead end behind it
    ],
)
def test_floor_that_may_be_needed_is_not_kept_out(report, case):
    assert value_at(report(**case)["keepout_mask"], 2.5, 2) == 0


def test_travel_times_go_round_slow_floor_and_admit_what_is_unknown(report):
    places = {"a": [1.1, 2.1], "b": [4.1, 2.1], "c": [1.1, 0.6], "d": [4.1, 0.6], "out": [20, 2]}
    times = times_in(report(places=places)["travel_times"])
    assert len(times) == 20
    assert float(times["c", "d"]) == pytest.approx(12, rel=0.03)
    assert 13 < float(times["a", "b"]) < 16  # straight across is 28
    assert times["a", "out"] == times["out", "a"] == ""


def test_without_a_map_times_follow_the_ways_driven(report):
    way = block(range(9), [0]) + block([8], range(1, 3)) + block(range(7, -1, -1), [2])
    places = {"a": [0.1, 0.1], "b": [0.1, 0.6], "far": [8, 3]}
    times = times_in(report(in_turn(laps(way, 1)), places, mapped=False)["travel_times"])
    assert (times["b", "a"], times["a", "far"]) == ("18.0", "")


def test_without_a_map_a_place_is_not_joined_to_a_track_behind_a_wall(report):
    way = block([23], range(1, 6))
    places = {"here": [5.8, 0.4], "there": [5.8, 1.1], "behind": [6.3, 0.4]}
    times = times_in(report(in_turn(laps(way, 1)), places, mapped=False)["travel_times"])
    assert (bool(times["here", "there"]), times["here", "behind"]) == (True, "")


def test_names_stay_text(report):
    names = ['"><script>x()</script>', "' onclick='x()", "=1+1", "@a,b\nc", "Küche {{ 1 }}"]
    places = {name: [1 + index, 1] for index, name in enumerate(names)}
    figures = report(places=places, robot="<iframe>", frame="</style><video>")
    page = Page(figures["report"])
    assert not page.tags & {"script", "iframe", "video"}
    assert all(name in page.text for name in [*names, "<iframe>"])
    starts = {start for start, _ in times_in(figures["travel_times"])}
    assert starts == {names[0], names[1], "'=1+1", "'@a,b\nc", names[4]}


def test_a_turned_map_is_drawn_in_the_robots_frame(report):
    turned = room_with(4, 2, (3, 0, 4, 1), origin=Pose(2, 0, math.pi / 2))
    html = report(HISTORY[:0], occupancy=turned)["report"].read_text(encoding="utf-8")
    _, walls = re.findall(r"url\(data:image/png;base64,(.*?)\)", html)
    picture = np.asarray(Image.open(io.BytesIO(base64.b64decode(walls))))[..., 3]
    height, width = picture.shape
    rows, columns = (height // 4, 3 * height // 4), (width // 3, 2 * width // 3)
    assert picture[np.ix_(rows, columns)].tolist() == [[0, 255], [0, 0]]


@pytest.mark.parametrize("mapped", [True, False])
def test_a_file_with_no_moves_says_so(report, mapped):
    figures = report(HISTORY[:0], {"a": [1, 1], "b": [2, 1]}, mapped=mapped)
    assert "Nothing learned yet" in Page(figures["report"]).text
    assert (figures["moves"], figures["share_lost"], figures["keepout_cells"]) == (0, None, 0)


@pytest.mark.parametrize("name", ["a.dgnav", "map.yaml", "map.pgm", "at.yaml"])
def test_no_input_is_overwritten(report, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "a_learned_speed.pgm").symlink_to(tmp_path / name)
    with pytest.raises(ValueError, match="is an input"):
        report(places={"a": [1, 1]})
    assert len(list((tmp_path / "out").iterdir())) == 1


def test_another_map_and_an_absurd_span_are_refused(report, tmp_path):
    report()
    save_mask(replace(ROOMS, origin=Pose(30, 0)), tmp_path / "other.yaml")
    with pytest.raises(ValueError, match=r"a\.dgnav on .*other\.yaml: it was not learned on"):
        write_report(tmp_path / "a.dgnav", tmp_path / "other.yaml", None, tmp_path)
    with pytest.raises(ValueError, match=r"a\.dgnav on .*: its experience spans"):
        report(in_turn(laps([(0, 0), (2**31 - 1, -(2**31))], 1)))


def test_the_command_reads_a_file_of_the_first_format(tmp_path):
    file = Path(__file__).parents[1] / "navigation" / "data" / "version1.dgnav"
    result = CliRunner().invoke(main, ["report", str(file), "--out", str(tmp_path), "--json"])
    figures = json.loads(result.stdout)
    assert figures["moves"] > 0
    assert "which is assumed" in Page(Path(figures["report"])).text
