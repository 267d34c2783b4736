"""A damaged file is refused by name, or else it can be put to use."""

import io
import json
import re
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.experiences import block, in_turn, laps, memory_of
from support.rigs import make_rig
from support.samples import IMAGE, MAP, READERS, TEXTS, write

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.interface import Errand
from dg_nav.navigation.mapping.map_file import load_map
from dg_nav.navigation.navigator import Navigator
from dg_nav.navigation.settings import Settings
from dg_nav.navigation.storage.keeper import Keeper
from dg_nav.navigation.storage.memory import save_memory
from dg_nav.navigation.storage.outcome import OUTCOME
from dg_nav.report.command import write_report
from dg_nav.ros.parameter_files import checked_settings
from dg_nav.sim.grid_world import true_model
from dg_nav.sim.rig import Rig
from dg_nav.sim.robot import KinematicRobot
from dg_nav.sim.sdf import world_to_sdf

seeded = settings(derandomize=True, deadline=None, max_examples=40)
NUMBERS = [0, -1, 1, 2, 0.3, 10, 1e-3, 1e-320, 1e7, -1e8, 1e12, 2**63, 1e308]
ODD = [*NUMBERS, None, True, "", "x", "\ud800", [], [1], [[1, 2]], {}, {"a": 1}]
WORDS = [*map(json.dumps, ODD), ".nan", "*a", "&a [*a]", "!!set {}", "!!binary AA==", "<<", "? "]


@st.composite
def mistyped(draw, text):
    """With one or two of its words or numbers replaced."""
    parts = re.split(r'(-?[\w."]+)', text)
    for at in draw(st.lists(st.sampled_from(range(1, len(parts), 2)), min_size=1, max_size=2)):
        is_number = re.fullmatch(r"[-\d.]+", parts[at]) and draw(st.booleans())
        parts[at] = str(draw(st.sampled_from(NUMBERS if is_number else WORDS)))
    return "".join(parts)


@st.composite
def spliced(draw, content):
    at, cut = draw(st.integers(0, min(len(content), 300))), draw(st.integers(0, 4))
    return content[:at] + draw(st.binary(max_size=4)) + content[at + cut :]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed")


@contextmanager
def refused_with(cause):
    try:
        yield
    except ValueError as error:
        if not re.search(cause, str(error)) or len(str(error).splitlines()) > 1:
            raise


def drive(rig, *orders):
    rig.inputs.orders.extend(orders)
    rig.run(0.3)
    if not orders:
        rig.drive_to(Pose(1.2, 0.3), seconds=0.5)
    assert np.isfinite(rig.robot.pose).all()


def use_world(world, _folder):
    assert np.isfinite(true_model(world).costs).all()
    with refused_with("does not fit|fits nowhere"):
        assert not re.search(r"\b(inf|nan)\b", world_to_sdf(world))
        drive(Rig(Navigator(Settings(), world.occupancy()), KinematicRobot(world)))


def use_map(occupancy, _folder):
    with refused_with("fits nowhere|no free space|limit"):
        rig = make_rig()
        rig.restart(Navigator(Settings(cell_size=0.5), occupancy))
        drive(rig)


def use_keepout(mask, _folder):
    with refused_with("fits nowhere"):
        drive(make_rig(keepout=mask))


def use_places(places, _folder):
    drive(make_rig(places=places), *map(Errand, [*places.places, *places.rounds]))


def use_parameters(parameters, _folder):
    with refused_with("parameter|limit|fits nowhere"):
        rig = make_rig()
        rig.restart(Navigator(checked_settings(parameters)))
        drive(rig)


def use_bookmark(bookmark, folder):
    rig = make_rig(places=READERS["places"](write(folder, TEXTS["places"])))
    rig.navigator.agenda.restore(bookmark)
    drive(rig)


USES = {
    "world": use_world,
    "map": use_map,
    "keepout": use_keepout,
    "places": use_places,
    "parameters": use_parameters,
    "bookmark": use_bookmark,
}


@pytest.mark.parametrize("kind", TEXTS)
@seeded
@given(data=st.data())
def test_a_typed_file(folder, kind, data):
    text, loaded = TEXTS[kind], None
    file = write(folder, data.draw(mistyped(text) | spliced(text.encode())))
    with refused_with(re.escape(file.name)):
        loaded = READERS[kind](file)
    if loaded is not None:
        USES[kind](loaded, folder)


@pytest.mark.parametrize("kind", ["PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF"])
@seeded
@given(data=st.data())
def test_a_maps_image(folder, kind, data):
    IMAGE.save(stream := io.BytesIO(), kind)
    file = write(folder, MAP.replace("étage 1.png", "image"))
    (folder / "image").write_bytes(data.draw(spliced(stream.getvalue())))
    with refused_with("cannot read the image"):
        pixels = load_map(file).pixels
        assert -1 <= pixels.min() <= pixels.max() <= 100


def extremes(kind):
    limits = np.finfo(kind) if kind.kind == "f" else np.iinfo(kind)
    return st.sampled_from([0, 1, 100, limits.min, limits.max, *[1e-8, 1e9] * (kind.kind == "f")])


@seeded
@given(data=st.data())
def test_a_memory_file(folder, data):
    """Its checksums hold, as they do when another program has written it."""
    file, rig = folder / "odd.dgnav", make_rig()
    outcomes = in_turn(laps(block(range(1, 8), range(1, 4)), 3))
    floor = rig.navigator.knowledge.floor.occupancy
    save_memory(file, memory_of(outcomes, floor, dock=Pose(1, 1), forbidden=np.ones((2, 2)) * 1.8))
    with zipfile.ZipFile(file) as archive:
        members = {name: bytearray(archive.read(name)) for name in archive.namelist()}
    header = json.loads(members["header.json"])
    arrays = {name: np.frombuffer(members["outcomes"], OUTCOME)[name] for name in OUTCOME.names}
    arrays["walls"] = np.frombuffer(members["walls"], "<i4")
    arrays["forbidden"] = np.frombuffer(members["forbidden"], "<f8")
    for name in data.draw(st.lists(st.sampled_from(sorted(arrays)), max_size=2)):
        arrays[name][: data.draw(st.sampled_from([1, 99]))] = data.draw(
            extremes(arrays[name].dtype)
        )
    number = st.sampled_from(NUMBERS)
    value = number | st.sampled_from(ODD) | st.lists(number, min_size=3, max_size=3)
    header |= data.draw(st.dictionaries(st.sampled_from(sorted(header)), value, max_size=1))
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (members | {"header.json": json.dumps(header)}).items():
            archive.writestr(name, content)

    with refused_with(file.name):
        write_report(file, None, None, folder / "out")
    keeper = Keeper(Settings(memory_file=str(file)), "", lambda _line: None)
    recalled = keeper.keep(rig.navigator.memory("map"))
    keeper.close()
    if recalled is None:
        assert file.name in keeper.problem
    else:
        rig.navigator.recall(*recalled)
        drive(rig)
