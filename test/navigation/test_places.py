import math
from datetime import datetime

import pytest

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.tasking.hours import Hours
from dg_nav.navigation.tasking.places import Place, Places, load_places

CLEAN = """\
places:
  café: [1.0, 2.0]
  007: [3.0, 4.0, 1.5]
  1.10: [0.0, 0.0]
rounds:
  quick: [café, 007]
  night:
    stops: [007, {place: 1.10, wait: 30}]
    wait: 5
    repeat: true
    order: cheapest
    hours: 22:00-06:00
    days: [fri]
    resume: yes
"""


def load(tmp_path, text):
    file = tmp_path / "my plâces.yaml"
    file.write_bytes(text.encode())
    return load_places(file)


def test_names_stay_as_they_were_typed(tmp_path):
    named = load(tmp_path, CLEAN)
    assert list(named.places) == ["café", "007", "1.10"]
    assert named.find(" cafe\N{COMBINING ACUTE ACCENT}") == Place("café", Pose(1, 2), False)
    night = named.find("night")
    assert [(stop.name, stop.wait) for stop in night.stops] == [("007", 5), ("1.10", 30)]
    assert (night.laps, night.is_reordered, night.resumes) == (math.inf, True, True)
    quick = named.find("quick")
    assert (quick.laps, quick.is_reordered, quick.hours, quick.resumes) == (1, False, None, False)


def test_a_file_as_windows_saves_it_reads_like_the_clean_one(tmp_path):
    messy = "\ufeff" + CLEAN.replace(".0", "").replace("\n", "  \r\n\r\n")
    assert load(tmp_path, messy) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rounds:", "round:", "did you mean 'rounds'"),
        ("repeat:", "repaet:", "round 'night' has the unknown key 'repaet'"),
        ("[café, 007]", "[cafe, 007]", "no place named 'cafe'; did you mean 'café'"),
        ("[1.0, 2.0]", "[1,5, 2,5]", "must be \\[x, y\\] or"),
        ("[1.0, 2.0]", "[1.0, nan]", "finite number"),
        ("4.0, 1.5", "4.0, 90", "in radians"),
        ("wait: 5", "wait: 5 min", "wait, in seconds"),
        ("repeat: true", "repeat: 1.5", "whole number"),
        ("22:00-06:00", "10pm-6am", "such as 08:00-17:30"),
        ("22:00-06:00", "08:00-08:00", "two different times"),
        ("[fri]", "[mon-fri]", "days are names"),
        ("resume: yes", "resume:", "true or false"),
        ("quick:", '"\\ud83d":', "not text"),
        ("quick:", "café:", "both a place and a round"),
        ("1.10: [", "007: [", "given twice"),
        ("[café, 007]", "[]", "1 to 200 places"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=f"plâces.yaml.*{cause}"):
        load(tmp_path, CLEAN.replace(old, new))


def test_a_name_without_a_file_says_which_parameter_is_missing():
    with pytest.raises(ValueError, match="places_file"):
        Places().find("kitchen")


def test_a_night_shift_belongs_to_the_day_on_which_it_begins():
    hours = Hours.read(["22:00-06:00"], ["Sun"])
    sunday, monday = 3, 4  # of January 2027
    times = [(sunday, 5, 0), (sunday, 21, 59), (sunday, 22, 0), (monday, 5, 59), (monday, 6, 0)]
    included = [hours.include(datetime(2027, 1, *time)) for time in times]
    assert included == [False, False, True, True, False]
