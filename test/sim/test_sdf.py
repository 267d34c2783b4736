from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from dg_nav.navigation.geometry import Pose
from dg_nav.sim.sdf import world_to_sdf
from dg_nav.sim.world import World, load_world, shipped_worlds


def parse(name, **options):
    return ElementTree.fromstring(world_to_sdf(load_world(name), **options))


def floats(element, path):
    return np.array(element.findtext(path).split(), dtype=float)


@pytest.mark.parametrize("name", shipped_worlds())
def test_gazebo_has_the_walls_of_the_map_and_downloads_nothing(name):
    sdf, plan = parse(name), load_world(name).occupancy()
    built = np.zeros(plan.pixels.shape, bool)
    for wall in sdf.findall(".//model[@name='building']//collision"):
        centre = floats(wall, "pose")[:2] - plan.origin.position
        half = floats(wall, ".//size")[:2] / 2
        (x0, y0), (x1, y1) = np.rint([centre - half, centre + half] / np.array(0.05)).astype(int)
        built[y0:y1, x0:x1] = True
    assert (built == (plan.pixels > 0)).all()
    assert sdf.find(".//uri") is None


def test_the_bridge_names_the_topics_of_the_sdf():
    sdf = parse("door")
    topics = {each.text for tag in ("topic", "odom_topic") for each in sdf.iter(tag)}
    battery = f"/model/robot/battery/{sdf.findtext('.//battery_name')}"
    topics |= {f"{battery}/{end}" for end in ("state", "recharge/start", "recharge/stop")}
    bridge = yaml.safe_load((Path(__file__).parents[2] / "config" / "bridge.yaml").read_text())
    assert {entry["gz_topic_name"] for entry in bridge} == topics - {"/dg_nav/wheel_odom"}
    assert not any(entry["ros_topic_name"].startswith("/") for entry in bridge)


def test_speed_and_charge_are_passed_on():
    sdf = parse("default", speed=4, charge=0.5)
    assert float(sdf.findtext(".//real_time_factor")) == 4
    assert float(sdf.findtext(".//initial_charge")) == pytest.approx(0.45)
    with pytest.raises(ValueError, match="speed must be at least"):
        parse("default", speed=0)


def test_a_robot_is_never_spawned_into_a_wall():
    with pytest.raises(ValueError, match="does not fit at its start"):
        world_to_sdf(World("tight", ("..",), start=Pose(0.05, 0.25)))


def test_names_within_each_link_are_unique():
    """`gz sdf --check` reports a visual and a collision of one name as an error."""
    for link in ElementTree.fromstring(world_to_sdf(load_world("default"))).iter("link"):
        names = [child.get("name") for child in link if child.get("name")]
        assert len(names) == len(set(names))
