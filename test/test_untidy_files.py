"""Each kind of file, as people really save and type it."""

import re

import numpy as np
import pytest
from support.samples import READERS, TEXTS, write

from dg_nav.navigation.tasking.bookmark import load_bookmark, save_bookmark

HABITS = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: text.replace("\n", "\n\n\t\n"),
    "tabs between": lambda text: text.replace(": ", ":\t").replace(", ", ",\t"),
    "pasted from the web": lambda text: text.replace(": ", ":\xa0"),
    "whole numbers": lambda text: re.sub(r"\.0\b", "", text),
    "exponents": lambda text: text.replace("0.05", "5e-2").replace("4000", "4e3"),
    "yes and no": lambda text: text.replace("true", "Yes").replace("false", "no"),
    "on and off": lambda text: text.replace("true", "on").replace("false", "OFF"),
}


def read(kind, folder, content):
    loaded = READERS[kind](write(folder, content))
    if kind == "parameters":
        return {name: np.asarray(value).tolist() for name, value in loaded.items()}
    if kind in ("map", "keepout"):
        return loaded.resolution, loaded.origin, loaded.pixels.tolist()
    return loaded


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("habit", HABITS)
def test_it_reads_like_the_clean_one(tmp_path, kind, habit):
    assert read(kind, tmp_path, HABITS[habit](TEXTS[kind])) == read(kind, tmp_path, TEXTS[kind])


@pytest.mark.parametrize("kind", TEXTS)
def test_each_mistyped_key_is_named(tmp_path, kind):
    keys = set(re.findall(r'(\w\w\w+)"?:\s', TEXTS[kind])) - {"café", "night"}
    for key in keys:
        text = re.sub(rf'\b{key}("?:\s)', rf"{key}e\1", TEXTS[kind], count=1)
        with pytest.raises(ValueError, match=rf"chaussée\.yaml.*({key}|no section)"):
            read(kind, tmp_path, text)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_name_that_begins_with_a_tilde_need_not_be_a_home(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, TEXTS[kind]).rename("~old.yaml")
    assert READERS[kind]("~old.yaml")


def test_a_maps_numbers_may_be_in_quotes_as_in_nav2(tmp_path):
    text = TEXTS["map"].replace("0.05", '"0.05"').replace("negate: 0", "negate: no")
    assert read("map", tmp_path, text) == read("map", tmp_path, TEXTS["map"])


@pytest.mark.parametrize("name", ["007", "a\x7fb", "a\x85b", "a\u2028 b", "a\tb", "\N{ROBOT FACE}"])
def test_a_bookmark_keeps_any_name(tmp_path, name):
    bookmark = read("bookmark", tmp_path, TEXTS["bookmark"])._replace(round=name)
    save_bookmark(tmp_path / "round.json", bookmark)
    assert load_bookmark(tmp_path / "round.json") == bookmark


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"night"', "null", "round must be a name"),
        ('[["café", 5.0]]', "3", "stops must be a list"),
        ('["café", 5.0]', "[1]", r"\[name, wait\]"),
        ('"in_map_frame": true', '"in_map_frame": null', "in_map_frame must be true or false"),
    ],
)
def test_a_bad_bookmark_names_the_key(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read("bookmark", tmp_path, TEXTS["bookmark"].replace(old, new))
