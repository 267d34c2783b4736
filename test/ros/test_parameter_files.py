import pytest
from support.processes import ROOT

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.settings import Settings
from dg_nav.ros.parameter_files import checked_settings, read_parameters


@pytest.fixture
def read(tmp_path):
    def read(*texts, namespace=""):
        files = [tmp_path / f"{index}.yaml" for index in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text, encoding="utf-8-sig")
        return read_parameters(files, ["dg_nav", "amcl"], namespace)

    return read


def section(name, values):
    return f"{name}:\r\n  ros__parameters: {values}\r\n"


@pytest.mark.parametrize("name", ["dg_nav", "/dg_nav", "/**", "/**/dg_nav", "/r1/dg_nav", "r1/*"])
def test_a_section_reaches_the_node_in_its_namespace(read, name):
    assert read(section(name, {"seed": 1}), namespace="/r1")["dg_nav"] == {"seed": 1}


def test_a_later_file_wins_and_then_a_named_node(read):
    profile = section("/**/amcl", {"a": 1, "b": 1, "c": 1})
    mine = section("amcl", {"a": 2}) + section("/**", {"a": 3, "b": 3})
    assert read(profile, mine) == {"amcl": {"a": 2, "b": 3, "c": 1}, "dg_nav": {"a": 3, "b": 3}}


def test_yes_and_no_are_switches_as_in_ros_unless_text_is_wanted(read):
    text = section("dg_nav", "{use_scan: no, fleet: no}") + section("amcl", "{tf_broadcast: On}")
    assert read(text) == {
        "dg_nav": {"use_scan": False, "fleet": "no"},
        "amcl": {"tf_broadcast": True},
    }


def test_other_nodes_and_empty_sections_do_no_harm(read):
    others = section("dg_nav_watchdog", {"a": []}) + section("/r2/dg_nav", {"seed": 2})
    text = others + section("dg_nav", {"use_sim_time": True}) + section("amcl", "")
    assert read(text) == {"dg_nav": {"use_sim_time": True}, "amcl": {}}


def test_whole_numbers_serve_in_a_list_of_decimals(read):
    dock = read(section("dg_nav", {"dock": [1, 0.5, 0]}))["dg_nav"]["dock"]
    assert repr(dock) == "[1.0, 0.5, 0.0]"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (section("dgnav", {"seed": 1}), "no section is for"),
        (section("/r2/dg_nav", {"seed": 1}), "no section is for"),
        ("dg_nav: {ros_parameters: {seed: 1}}", "write 'ros__parameters:'.*not 'ros_parameters'"),
        (section("dg-nav", {"seed": 1}) + section("amcl", {}), "there is no node dg-nav"),
        (section("dg_nav", {}) + section("acml", {}), "there is no node acml"),
        (
            section("dg_nav", {"radius": 0.3}),
            "there is no parameter radius; did you mean robot_radius",
        ),
        (section("/**", {"MAX_SPEED": 0.1}), "there is no parameter MAX_SPEED"),
        (section("dg_nav", {"max_speed": 20}), "parameter max_speed must be"),
        (section("dg_nav", "{fleet: 007}"), "parameter fleet must be text.*quotes"),
        (section("dg_nav", "{dock: }"), "parameter dock has no value"),
        (section("amcl", "{initial_pose: {x: }}"), "parameter initial_pose.x has no value"),
        (section("amcl", "{a: [1, b]}"), "parameter a must be a list of all"),
        ("max_speed: 0.1", "'max_speed' must be under"),
    ],
)
def test_a_mistake_is_named_with_its_file(read, text, cause):
    with pytest.raises(ValueError, match=f"0.yaml: {cause}"):
        read(text, namespace="r1")


def test_a_missing_file_is_refused():
    with pytest.raises(ValueError, match=r"gone\.yaml: no such file"):
        read_parameters(["gone.yaml"], ["dg_nav"])


def test_a_bad_value_is_refused_before_any_node_starts():
    with pytest.raises(ValueError, match="max_speed must be"):
        checked_settings({"max_speed": 20, "use_sim_time": True})


@pytest.mark.parametrize("robot", ["burger", "waffle", "turtlebot4"])
def test_a_profile_holds_valid_settings_for_its_robot(robot):
    values = read_parameters([ROOT / "config" / f"{robot}.yaml"], ["dg_nav"])["dg_nav"]
    settings = Settings.from_mapping(values)
    assert settings.robot == robot
    assert settings.auto_resume == settings.dock_actions  # the others are charged by hand
    assert (settings.body == BURGER) == (robot == "burger")
