import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXTRAS = {"dask", "distributed", "gymnasium", "safetensors", "stable_baselines3", "torch"}


def test_nothing_that_a_robot_starts_imports_an_extra():
    pytest.importorskip("rclpy")
    code = """
import json, sys
import dg_nav.cli, dg_nav.bench.jobs, dg_nav.ros.navigator, dg_nav.ros.watchdog, dg_nav.ros.demo
print(json.dumps(list(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)
    assert not {*EXTRAS, "dg_nav.deep"} & set(json.loads(printed))


def test_neither_a_plain_install_nor_rosdep_nor_the_demo_brings_an_extra():
    code = """
import runpy, setuptools
setuptools.setup = lambda **said: print(said["install_requires"], said["extras_require"]["rclpy"])
runpy.run_path("setup.py")
"""
    pytest.importorskip("setuptools")
    needs = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    needs += (ROOT / "package.xml").read_text()
    needs += subprocess.check_output(["make", "-nB", "demo"], cwd=ROOT, text=True)
    assert "scipy" in needs
    assert [name for name in (*EXTRAS, "stable-baselines3", "deep") if name in needs] == []
