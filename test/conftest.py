"""Every test runs on loopback, in a ROS domain of its own, and away from the user's files."""

import importlib.metadata
import importlib.util
import os
from pathlib import Path

import pytest

from dg_nav.ros.isolation import isolate

isolate(os.environ, private=True)

HAS_RCLPY = importlib.util.find_spec("rclpy") is not None
collect_ignore = [] if HAS_RCLPY else ["ros", "gazebo"]

if HAS_RCLPY:  # Jazzy's Fast DDS reads only the old name, and Kilted's warns of it
    IS_JAZZY = importlib.metadata.version("rclpy").startswith("7.")
    PROFILE = str(Path(__file__).parent / "support/fastdds.xml")
    os.environ[
        "FASTRTPS_DEFAULT_PROFILES_FILE" if IS_JAZZY else "FASTDDS_DEFAULT_PROFILES_FILE"
    ] = PROFILE


def pytest_report_header():
    return None if HAS_RCLPY else "rclpy is not installed: test/ros and test/gazebo are left out"


@pytest.fixture(autouse=True, scope="session")
def _scratch_home(tmp_path_factory):
    for name in ("ROS_HOME", "XDG_DATA_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp(name.lower()))


@pytest.fixture(scope="session")
def test_data():
    """The folder of real maps and grids, which are not part of this repository."""
    folder = os.environ.get("DG_NAV_TEST_DATA")
    if not folder:
        pytest.skip("DG_NAV_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def ros():
    """A `support.ros_peer.Peer`: a real node in this process, to talk to the one under test."""
    from support.ros_peer import Peer

    with Peer() as peer:
        yield peer
