"""One navigator process, asked for things in every way but `goal_pose` and Nav2's action."""

import math

import pytest
from geometry_msgs.msg import Point, PointStamped, PoseStamped
from nav_msgs.srv import GetPlan
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_msgs.msg import String
from support.base import navigator
from support.wired_robot import START

from dg_nav.navigation.geometry import Pose
from dg_nav.ros.conversions import pose_from_ros, pose_to_ros

FAR, CUPBOARD = Pose(3.4, 0.75, 1.0), Pose(3.75, 2.25)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    file = tmp_path_factory.mktemp("places") / "places.yaml"
    file.write_text("places: {café: [1.1, 0.8, 0]}", encoding="utf-8")
    with navigator(parameters={"places_file": file}) as base:
        base.settle()
        yield base
        assert base.process.stop() == 0
        assert "Traceback" not in base.process.output


def stamped(base, pose, frame="odom"):
    return PoseStamped(header=base.header(frame), pose=pose_to_ros(pose))


def test_clicked_points_are_visited_in_turn(base):
    stops = [Pose(1.1, 0.75), Pose(1.4, 0.9)]
    for x, y, _ in stops:
        base.tell("clicked_point", PointStamped(header=base.header("odom"), point=Point(x=x, y=y)))
    for stop in stops:
        base.run_until(lambda stop=stop: base.robot.pose.distance_to(stop) < 0.1)
    base.finish_trip()


def test_a_place_is_driven_to_by_name_and_an_unknown_name_is_reported(base):
    base.tell("dg_nav/go_to", String(data="café\n"))
    assert (base.state, base.values["goal_x"]) == ("driving", "1.100")
    base.tell("dg_nav/go_to", String(data="cellar"))
    assert "cellar" in base.reason + base.values["news"]


def test_foxgloves_default_topic_takes_goals(base):
    base.tell("move_base_simple/goal", stamped(base, FAR))
    assert (base.state, base.values["goal_x"]) == ("driving", "3.400")


def test_a_service_starts_exploring(base):
    base.call("explore")
    base.run_until(lambda: base.state == "driving", within=5)
    assert "exploring" in base.reason


def plan(base, **request):
    client = base.node.create_client(GetPlan, "dg_nav/get_plan")
    path = base.ask(client, GetPlan.Request(**request)).plan
    assert path.header.frame_id == "odom"
    return [pose_from_ros(each.pose) for each in path.poses]


@pytest.mark.parametrize("start", [Pose(0.5, 2.0), None])
def test_a_plan_joins_its_ends_and_moves_nothing(base, start):
    given = {"start": stamped(base, start)} if start else {}
    first, *_, last = plan(base, goal=stamped(base, FAR), **given)
    assert first.distance_to(start or START) < 0.05
    assert last == pytest.approx(FAR, abs=0.05)
    base.run(0.3)
    assert (base.state, base.commands) == ("idle", [])


@pytest.mark.parametrize(
    ("start", "frame", "tolerance", "cause"),
    [
        (CUPBOARD, "odom", 0.0, "no plan"),
        (START, "moon", 0.0, "the start's frame 'moon' is unknown"),
        (Pose(math.nan, 0), "odom", math.nan, "the start is not finite"),
    ],
)
def test_no_plan_is_an_empty_path_and_a_logged_cause(base, start, frame, tolerance, cause):
    ends = {"start": stamped(base, start, frame), "goal": stamped(base, FAR)}
    assert plan(base, **ends, tolerance=tolerance) == []
    assert cause in base.process.output


def set_parameters(base, **values):
    client = base.node.create_client(SetParametersAtomically, "dg_nav/set_parameters_atomically")
    changes = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    return base.ask(client, SetParametersAtomically.Request(parameters=changes)).result


def test_a_live_parameter_takes_effect_during_a_trip(base):
    base.set_off(FAR)
    for share in (0.5, 1):
        assert set_parameters(base, speed_share=share).successful
        base.run(1.0)
        assert base.command.linear == pytest.approx(share * 0.21, rel=0.1)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"speed_share": 2.0}, "speed_share must be a number from 0.2 to 1, not 2.0"),
        ({"auto_resume": "no"}, "must be true or false"),
        ({"save_interval": None}, "must be a number from 1 to 3600"),
        ({"battery_low": 0.9}, "must be less than battery_resume"),
        ({"use_sim_time": False}, "can only be set at the start"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(shared, values, cause):
    result = set_parameters(shared, **values)
    assert not result.successful
    assert cause in result.reason
