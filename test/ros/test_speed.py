"""The node's benchmark, on a room. It asserts that figures are measured, and not what they are."""

import os

import numpy as np
import pytest
import yaml
from PIL import Image

from dg_nav.ros.speed import bench


def test_the_node_and_the_empty_one_are_measured_with_a_full_memory(tmp_path, monkeypatch):
    room = np.pad(np.full((50, 80), 254, np.uint8), 2)
    Image.fromarray(room).save(tmp_path / "room.pgm")
    header = {"image": "room.pgm", "resolution": 0.05, "origin": [0, 0, 0], "negate": 0}
    file = tmp_path / "room.yaml"
    file.write_text(yaml.safe_dump({**header, "occupied_thresh": 0.65, "free_thresh": 0.2}))
    for name, value in {"CAPACITY": 500, "GOAL_EVERY": 0.5, "SHORT_DRIVE": 0.5}.items():
        monkeypatch.setattr(bench, name, value)
    monkeypatch.setenv("ROS_LOG_DIR", os.environ["ROS_HOME"])

    rows = bench.measure(file, is_full=True, seconds=1.0, seed=0)
    assert rows["node_tick"]["ticks"] > 0
    assert 0 < rows["node_tick"]["median_ms"] <= rows["node_tick"]["p99_ms"]
    assert all(0 < share < np.inf for share in rows["node_cpu"].values())
    assert rows["node_size"]["peak_MB"] > 30
    assert 0 < rows["node_size"]["ready_s"] < np.inf


def test_a_folder_with_no_map_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no map_server YAML file"):
        bench.run_node_speed(maps=[tmp_path], seconds=1, seed=0)
