"""The launch files under the real `ros2 launch`, and the RViz layout against what they start."""

import os
import pkgutil
import re
import shutil
import signal

import pytest
import yaml
from ament_index_python.packages import get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from support.processes import ROOT, Process
from support.simulators import start_builtin, start_navigator

from dg_nav.ros.conversions import map_to_ros
from dg_nav.ros.topics import LATCHED
from dg_nav.sim.world import load_world

LAYOUT = yaml.safe_load((ROOT / "config" / "dg_nav.rviz").read_text())["Visualization Manager"]
SHOWN = {
    "Map": "nav_msgs.msg.OccupancyGrid",
    "MarkerArray": "visualization_msgs.msg.MarkerArray",
    "Path": "nav_msgs.msg.Path",
    "LaserScan": "sensor_msgs.msg.LaserScan",
}


@pytest.fixture
def launch(tmp_path):
    """Starts `ros2 launch dg_nav ...`, with this checkout standing as the installed package."""
    if shutil.which("ros2") is None:
        pytest.skip("the ros2 command is not installed")
    index = tmp_path / "share" / "ament_index" / "resource_index" / "packages"
    index.mkdir(parents=True)
    (index / "dg_nav").touch()
    share = tmp_path / "share" / "dg_nav"
    for folder in ("launch", "config"):
        shutil.copytree(ROOT / folder, share / folder)
    prefixes = f"{tmp_path}{os.pathsep}{os.environ['AMENT_PREFIX_PATH']}"
    return lambda *words: Process(
        "ros2", "launch", "dg_nav", *words, env={"AMENT_PREFIX_PATH": prefixes}
    )


def parameters_of(ros, node, *names):
    client = ros.node.create_client(GetParameters, f"{node}/get_parameters")
    ros.spin_until(client.service_is_ready)
    answer = client.call_async(GetParameters.Request(names=names))
    ros.spin_until(answer.done)
    return [parameter_value_to_python(value) for value in answer.result().values]


def frames_in_the_layout(ros):
    """Subscribe as RViz would, wait for every display's first message, and list their frames."""
    received = []
    for display in LAYOUT["Displays"]:
        topic = display["Topic"]
        qos = QoSProfile(
            depth=topic["Depth"],
            durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
            reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
        )
        kind = pkgutil.resolve_name(SHOWN[display["Class"].partition("/")[2]])
        received.append(ros.record(kind, topic["Value"], qos))
    ros.spin_until(lambda: all(received))
    latest = [messages[-1] for messages in received]
    return {each.header.frame_id for one in latest for each in getattr(one, "markers", [one])}


def test_every_display_has_its_topic_before_any_goal_and_the_goal_tool_is_heard(ros):
    (tool,) = (each for each in LAYOUT["Tools"] if each["Class"].endswith("/SetGoal"))
    with start_builtin("default", speed=1.0), start_navigator("default"):
        assert frames_in_the_layout(ros) - {"base_footprint"} == {"odom", "base_scan"}
        assert ros.node.count_subscribers(tool["Topic"]["Value"]) == 1


def test_every_frame_in_the_layout_resolves(ros):
    tf2_ros = pytest.importorskip("tf2_ros")
    buffer, fixed = tf2_ros.Buffer(), LAYOUT["Global Options"]["Fixed Frame"]
    _listener = tf2_ros.TransformListener(buffer, ros.node)
    with start_builtin("default", speed=1.0), start_navigator("default"):
        frames = frames_in_the_layout(ros)
        ros.spin_until(lambda: all(buffer.can_transform(fixed, each, Time()) for each in frames))


def test_the_simulation_reaches_a_goal_and_leaves_nothing_behind(ros, launch):
    statuses = ros.record(DiagnosticStatus, "/r1/dg_nav/status", 1)
    words = "sim:=builtin rviz:=false speed:=8 auto_goals:=true namespace:=r1 seed:=3 world:=rooms"
    with launch("sim.launch.py", *words.split()) as simulation:
        ros.spin_until(lambda: statuses and statuses[-1].message == "arrived", timeout=90)
        names = "use_sim_time", "cell_size", "memory_file", "seed"
        assert parameters_of(ros, "/r1/dg_nav", *names) == [True, 0.5, "", 3]
        assert "dg_nav_watchdog" in ros.node.get_node_names()
        for topic in ("/tf", "/clock"):
            assert [ros.node.count_publishers(each) for each in (topic, f"/r1{topic}")] == [0, 1]
        assert simulation.stop() == 0
        assert "ERROR" not in simulation.output
        with pytest.raises(ProcessLookupError):
            os.killpg(simulation.pid, 0)


def test_a_parameter_file_is_applied_over_the_robots_profile(ros, launch, tmp_path):
    file = tmp_path / "mes réglages.yaml"
    file.write_text("dg_nav: {ros__parameters: {max_speed: 0.1, dock: [1, 0.5, 0]}}")
    with launch("robot.launch.py", "robot:=waffle", "namespace:=r1", f"params_file:={file}"):
        names = "robot_radius", "max_speed", "dock"
        assert parameters_of(ros, "/r1/dg_nav", *names) == [0.22, 0.1, [1, 0.5, 0]]


def test_a_navigator_that_dies_starts_again_and_takes_nothing_down(ros, launch):
    with launch("robot.launch.py", "robot:=burger") as process:
        parameters_of(ros, "/dg_nav", "robot")
        [pid] = re.findall(r"navigator-\d\]: process started with pid \[(\d+)", process.output)
        os.kill(int(pid), signal.SIGKILL)
        ros.spin_until(lambda: len(re.findall(r"navigator-\d\]: process st", process.output)) == 2)
        assert "sending signal" not in process.output


def test_a_navigator_across_wifi_needs_a_watchdog_and_brings_none(ros, launch):
    with launch("robot.launch.py", "robot:=burger", "watchdog:=false") as process:
        assert parameters_of(ros, "/dg_nav", "needs_watchdog") == [True]
        assert not re.search(r"watchdog-\d", process.output)


def test_an_observer_has_no_watchdog_and_arguments_stay_text(ros, launch, tmp_path):
    (places := tmp_path / "my places.yaml").write_text("places: {desk: [1, 1]}")
    words = "robot:=burger", "mode:=observe", "fleet:=007", f"places_file:={places}"
    with launch("robot.launch.py", *words) as process:
        values = parameters_of(ros, "/dg_nav", "mode", "fleet", "places_file")
        assert values == ["observe", "007", str(places)]
        assert "watchdog" not in process.output
        assert not ros.node.count_publishers("cmd_vel")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("robot.launch.py robot:=roomba", "robot must be one of"),
        ("robot.launch.py robot:=burger map:=gone.yaml", "gone.yaml: no such file"),
        ("robot.launch.py robot:=burger keepout:=gone.yaml", "gone.yaml: no such file"),
        ("sim.launch.py sim:=builtin rviz:=false learner:=dq", "learner must be one of"),
        ("sim.launch.py sim:=builtin rviz:=false speed:=0", "speed must be"),
    ],
)
def test_bad_input_is_named_and_ends_the_launch(launch, words, cause):
    with launch(*words.split()) as process:
        process.wait()
        assert cause in process.output
        assert "Traceback" not in process.output


def skip_without_packages(*packages):
    if missing := set(packages) - set(get_packages_with_prefixes()):
        pytest.skip(f"not installed: {', '.join(sorted(missing))}")


def test_amcl_localizes_on_best_effort_scan(ros, launch, tmp_path):
    skip_without_packages("nav2_amcl", "nav2_lifecycle_manager", "nav2_map_server")
    tf2_ros = pytest.importorskip("tf2_ros")
    (tmp_path / "map.pgm").write_bytes(b"P5 40 40 255\n" + bytes(40) + b"\xfe" * 40 * 39)
    (map_file := tmp_path / "map.yaml").write_text(
        "{image: map.pgm, resolution: 0.05, origin: [-1.0, -1.0, 0.0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.196}"
    )
    (params_file := tmp_path / "params.yaml").write_text(
        "amcl: {ros__parameters: {set_initial_pose: true, scan_topic: filtered_scan}}"
    )
    mount = TransformStamped(header=Header(frame_id="odom"), child_frame_id="base_link")
    tf2_ros.StaticTransformBroadcaster(ros.node).sendTransform(mount)
    publisher = ros.node.create_publisher(LaserScan, "filtered_scan", qos_profile_sensor_data)

    def publish_scan():
        header = Header(stamp=ros.node.get_clock().now().to_msg(), frame_id="base_link")
        publisher.publish(
            LaserScan(header=header, angle_increment=0.01, range_max=3.5, ranges=[1.0] * 360)
        )

    ros.node.create_timer(0.2, publish_scan)
    buffer = tf2_ros.Buffer()
    _listener = tf2_ros.TransformListener(buffer, ros.node)
    words = "robot:=burger", f"map:={map_file}", f"params_file:={params_file}"
    with launch("robot.launch.py", *words) as process:
        ros.spin_until(lambda: buffer.can_transform("map", "odom", Time()))
        assert "incompatible QoS" not in process.output


def test_rviz_receives_layout_with_fixed_frame_and_view_of_map(ros, launch):
    skip_without_packages("rviz2")
    occupancy = load_world("default").occupancy()
    publisher = ros.node.create_publisher(OccupancyGrid, "/r1/map", LATCHED)
    publisher.publish(map_to_ros(occupancy, Header(frame_id="map")))
    print_layout = """launch-prefix:=sh -c 'cat "$2"'"""  # the argument after `rviz2 -d`
    with launch("rviz.launch.py", "namespace:=r1", print_layout) as process:
        assert process.wait() == 0
        assert "Fixed Frame: map" in process.output
        assert re.search(r" Y: 1\.2[45]", process.output)


def test_bridge_that_cannot_start_ends_launch_after_five_attempts(launch, tmp_path):
    skip_without_packages("ros_gz_bridge", "ros_gz_sim")
    (tmp_path / "share" / "dg_nav" / "config" / "bridge.yaml").write_text("[not YAML")
    with launch("sim.launch.py", "headless:=true", "rviz:=false") as process:
        process.wait(timeout=90)
        assert len(re.findall(r"parameter_bridge-\d\]: process started", process.output)) == 5
        assert "exited 5 times within 60 s" in process.output
