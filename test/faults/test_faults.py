import importlib.util
import subprocess
import sys

import pytest
from faults.disk import UNSHARE
from support.processes import start_module


def test_a_short_run_finds_no_problem():
    if importlib.util.find_spec("rclpy") is None:
        pytest.skip("rclpy is not installed")
    tools = [*UNSHARE, "ip", "link", "set", "lo", "up"]
    if sys.platform != "linux" or subprocess.run(["env", *tools]).returncode:
        pytest.skip("no namespace can be made here")
    with start_module("faults", "--only", "^kill navigator and watchdog$") as run:
        assert run.wait(timeout=300) == 0
        assert "kill navigator and watchdog: ran on" in run.output
