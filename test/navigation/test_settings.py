from pathlib import Path

import pytest

from dg_nav.navigation.profiles import ROBOTS, profile_settings, with_size_of_robot
from dg_nav.navigation.settings import PARAMETERS, Settings

MANUAL = Path(__file__).parents[2] / "docs" / "interface.md"


def test_whole_numbers_serve_for_decimals():
    assert Settings(cell_size=1, dock=[1, 2, 0], seed=3.0) == Settings(
        cell_size=1.0, dock=(1.0, 2.0, 0.0), seed=3
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"cell_size": 0}, "cell_size must be a number from 0.1 to 2"),
        ({"cell_size": "0.5"}, "cell_size must be a number"),
        ({"max_speed": float("nan")}, "max_speed must be a number"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"use_scan": 0}, "use_scan must be true or false"),
        ({"motion": "fast"}, "one of smooth, step"),
        ({"bounds": [0, 0, 1e308, 1]}, "bounds must be a list of 4 numbers"),
        ({"dock": [1, 2]}, "dock must be a list of 3 numbers"),
        ({"bounds": [2, 0, 1, 1]}, "xmin, ymin, xmax, ymax"),
        ({"battery_low": 0.9}, "battery_low must be less than battery_resume"),
        ({"cellsize": 0.5}, "did you mean cell_size"),
    ],
)
def test_a_bad_value_is_refused_by_name(values, message):
    with pytest.raises(ValueError, match=message):
        Settings.from_mapping(values)


@pytest.mark.parametrize("robot", ROBOTS)
def test_each_profile_is_its_own_robots(robot):
    assert profile_settings(robot).robot == robot


def test_a_robot_given_by_name_alone_has_its_own_size():
    named = Settings.from_mapping(with_size_of_robot({"robot": "turtlebot4"}))
    assert (named.robot_radius, named.lidar_pose[2]) == (0.175, 1.5708)
    assert with_size_of_robot({"robot": "waffle", "robot_radius": 0.3})["robot_radius"] == 0.3
    assert with_size_of_robot({"robot": "mine"}) == {"robot": "mine"}


def test_the_manual_has_a_true_row_for_each_parameter():
    def shown(default):
        if isinstance(default, tuple):
            return "[" + ", ".join(f"{number:g}" for number in default) + "]"
        return "unset" if default in (None, "") else str(default).lower()

    rows = [
        f"| `{name}` | {shown(each.default)} | {each.allowed} | {each.description} |"
        for name, each in PARAMETERS.items()
    ]
    manual = MANUAL.read_text().splitlines()
    missing = [row for row in rows if row not in manual]
    assert not missing, "docs/interface.md needs these rows:\n" + "\n".join(missing)
