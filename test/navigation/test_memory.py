import json
import resource
import signal
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.memories import columns, example
from support.processes import Process

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.storage.experience import Experience, origin_named
from dg_nav.navigation.storage.memory import MAX_BYTES, Memory, load_memory, save_memory
from dg_nav.navigation.storage.memory_file import MemoryFile, default_memory_path

DATA = Path(__file__).parent / "data"
ELSEWHERE = replace(example(), walls=example().walls + 300)


@pytest.fixture
def saved(tmp_path):
    save_memory(tmp_path / "mémoire 1", example())
    return tmp_path / "mémoire 1"


def contents(memory):
    snapshot = memory.experience
    arrays = (snapshot.outcomes().tobytes(), memory.forbidden.tolist(), memory.walls.tolist())
    names = (memory.frame, memory.robot, snapshot.origin, snapshot.former, snapshot.horizons)
    return arrays, names, snapshot.cell_size, memory.dock, memory.drain


def rewrite(path, members=(), **header):
    with zipfile.ZipFile(path) as archive:
        old = {name: archive.read(name) for name in archive.namelist()}
    old["header.json"] = json.dumps(json.loads(old["header.json"]) | header)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (old | dict(members)).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "memory", [example(), Memory(Experience(0.5).snapshot(), "odom", "waffle")]
)
def test_what_is_saved_is_loaded(tmp_path, memory):
    save_memory(tmp_path / "file", memory)
    assert contents(load_memory(tmp_path / "file")) == contents(memory)
    assert [each.name for each in tmp_path.iterdir()] == ["file"]


def test_wild_readings_and_repeated_walls_cost_none_of_the_rest(tmp_path):
    walls, far = example().walls, np.full((1, 2), 1e300)
    wild = replace(example(), dock=Pose(1e300, 0), forbidden=far, walls=np.tile(walls, (9, 1)))
    save_memory(tmp_path / "file", wild)
    tame = replace(example(), dock=Pose(1e8, 0), forbidden=np.full((1, 2), 1e8))
    assert contents(load_memory(tmp_path / "file")) == contents(tame)


def test_a_file_of_the_first_version_still_loads():
    memory = load_memory(DATA / "version1.dgnav")
    assert (memory.frame, memory.robot, memory.dock) == ("map", "burger", Pose(1, 2, 0.5))
    assert (memory.forbidden.tolist(), memory.drain) == ([[3.5, -1]], 0.002)
    assert memory.mismatch(example()) == ""
    assert columns(Experience.from_snapshot(memory.experience)) == [
        [[0, -1], [1, -1], [2, -1]],
        [[1, 0], [1, 0], [1, 0]],
        [[1, 0], [1, 1], [1, 0]],
        [1, 2, 3],
    ]


def test_a_file_of_the_first_version_is_saved_whole_as_the_second(tmp_path):
    path = tmp_path / "file"
    path.write_bytes((DATA / "version1.dgnav").read_bytes())
    file = MemoryFile(path, example())
    experience = Experience.from_snapshot(file.recalled.experience, "/one")
    file.save(replace(file.recalled, experience=experience.snapshot()))
    file.close()
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("header.json"))["version"] == 2
    assert contents(load_memory(path)) == contents(load_memory(DATA / "version1.dgnav"))


def test_a_file_of_the_second_version_says_who_has_forgotten_what():
    memory = load_memory(DATA / "version2.dgnav")
    snapshot = memory.experience
    assert (snapshot.origin, snapshot.former) == (origin_named("/one"), 7)
    assert snapshot.horizons == {origin_named("/two"): 500}
    assert snapshot.outcomes()["order"].tolist() == [1, 2, 3, 501]
    assert (memory.max_speed, memory.robot_radius) == (0.22, 0.1)


def test_any_flipped_byte_or_cut_is_refused_or_harmless(saved):
    whole, refusals = saved.read_bytes(), []
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            saved.write_bytes(damaged)
            try:
                assert contents(load_memory(saved)) == contents(example())
            except ValueError as error:
                refusals.append(str(error))
    assert len(refusals) > 1.5 * len(whole)
    assert all(each.startswith(str(saved)) for each in refusals)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 3}, "newer dg_nav"),
        ({"dock": [1, 2]}, "dock must be a list of 3"),
        ({"drain": 1e-320}, "drain must be at least"),
        ({"members": {"walls": bytes(3)}}, "walls is cut short"),
        ({"members": {"outcomes": example(1).experience.packed[0] * 1001}}, "at one time"),
        ({"origin": -1}, "damaged"),
        ({"former": "me"}, "damaged"),
        ({"horizons": [[1, 2, 3]]}, "damaged"),
        ({"horizons": [[1, 2**63]]}, "damaged"),
        ({"members": {"outcomes": bytes(33)}}, "cut short"),
        ({"members": {"header.json": "[" * 50_000}}, "damaged"),
        ({"members": {"header.json": "[]"}}, "damaged"),
        ({"members": {"outcomes": bytes(34)}}, "cost is not a positive number"),
        ({"members": {"forbidden": np.full(2, np.nan).tobytes()}}, "not finite"),
        ({"members": {"walls": bytes(MAX_BYTES + 8)}}, "larger than the limit"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_left_alone(saved, changes, cause):
    rewrite(saved, **changes)
    before = saved.read_bytes()
    with pytest.raises(ValueError, match=f"mémoire 1: .*{cause}"):
        MemoryFile(saved, example())
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    ("present", "cause"),
    [
        (replace(example(), frame="odom"), "frame 'map', not 'odom'"),
        (replace(example(), robot="waffle"), "robot 'burger', not 'waffle'"),
        (replace(example(), experience=Experience(0.5).snapshot()), "cell_size 0.25, not 0.5"),
        (replace(example(), walls=np.empty((0, 2))), "only one of the two has a map"),
        (ELSEWHERE, "another place"),
    ],
)
def test_a_file_from_elsewhere_is_neither_trusted_nor_overwritten(saved, present, cause):
    with pytest.raises(ValueError, match=cause):
        MemoryFile(saved, present)
    file = MemoryFile(saved, example())
    with pytest.raises(ValueError, match=cause):
        file.save(present)
    file.close()
    assert contents(load_memory(saved)) == contents(file.recalled) == contents(example())


def test_a_full_disk_keeps_the_last_file(saved):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_memory(saved, example(moves=500))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(load_memory(saved)) == contents(example())
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("delay", [0, 0.013, 0.031, 0.057])
def test_sigkill_during_saves_leaves_a_whole_file_and_no_lock(tmp_path, delay):
    path = tmp_path / "file"
    with Process(sys.executable, "-m", "support.memories", path) as saver:
        while not path.exists():
            assert saver.running
            time.sleep(0.005)
        with pytest.raises(ValueError, match="another navigator is using it"):
            MemoryFile(path, example())
        time.sleep(delay)
        saver.stop(signal.SIGKILL)
    file = MemoryFile(path, example())
    assert len(file.recalled.experience.outcomes()) == 10_000
    file.close()


class TestDefaultPath:
    @pytest.fixture(autouse=True)
    def _home(self, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def keep(self, memory, *names):
        path, _ = default_memory_path(memory, "default", *names)
        file = MemoryFile(path, memory)
        file.save(memory)
        file.close()
        return path

    def test_it_names_the_map_robot_and_learner(self, tmp_path):
        path = self.keep(example(), "/maps/office.yaml")
        assert path == tmp_path / "dg_nav" / "office-burger-default.dgnav"
        assert self.keep(example(), "/up/map.yaml", "/r1").name == "up-map-r1-burger-default.dgnav"

    def test_an_edited_map_keeps_its_file_and_another_place_gets_its_own(self):
        first, second = self.keep(example()), self.keep(ELSEWHERE)
        assert first != second
        assert self.keep(replace(example(), walls=example().walls[5:])) == first
        assert self.keep(ELSEWHERE) == second

    def test_a_damaged_file_is_reported_and_passed_over(self):
        first = self.keep(example())
        first.write_text("oops")
        path, (refusal,) = default_memory_path(example(), "default")
        assert path != first
        assert refusal.startswith(f"{first}: damaged")
