"""The RViz layout for one launch: config/dg_nav.rviz with the fixed frame and view filled in."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import rclpy
import yaml
from nav_msgs.msg import OccupancyGrid
from rclpy.wait_for_message import wait_for_message

from dg_nav.navigation.mapping.occupancy import UNKNOWN, OccupancyMap
from dg_nav.ros.conversions import map_from_ros
from dg_nav.ros.topics import LATCHED

MAP_TIMEOUT = 5.0  # seconds
VIEWPORT_SIZE = (860, 720)  # pixels of the layout's window that the map may fill


def render_layout(template: Path, fixed_frame: str, occupancy: OccupancyMap | None) -> str:
    """Return the layout as YAML, with the view fitted to the known pixels of `occupancy`.

    RViz's `-f` option cannot replace this: Map displays go on filtering by the file's fixed frame.
    """
    layout = yaml.safe_load(template.read_text())
    manager = layout["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = fixed_frame
    if occupancy is not None and (occupancy.pixels != UNKNOWN).any():
        manager["Views"]["Current"] |= _fit_view(occupancy)
    return yaml.safe_dump(layout, sort_keys=False)


def _fit_view(occupancy: OccupancyMap) -> dict[str, float]:
    """Return the centre in metres and the scale in pixels per metre of a top-down view."""
    rows, columns = np.nonzero(occupancy.pixels != UNKNOWN)
    origin, resolution = occupancy.origin, occupancy.resolution
    offsets = (columns + 0.5 + 1j * (rows + 0.5)) * resolution * np.exp(1j * origin.yaw)
    points = origin.position + np.c_[offsets.real, offsets.imag]
    lower, upper = points.min(axis=0) - resolution, points.max(axis=0) + resolution
    x, y = (lower + upper) / 2
    return {"X": float(x), "Y": float(y), "Scale": float(min(VIEWPORT_SIZE / (upper - lower)))}


def receive_map(namespace: str) -> OccupancyMap | None:
    """Return the map latched in `namespace`, or None if none arrives within MAP_TIMEOUT."""
    context = rclpy.Context()
    context.init(args=[])
    node = rclpy.create_node("dg_nav_rviz_layout", namespace=namespace, context=context)
    try:
        _, message = wait_for_message(
            OccupancyGrid, node, "map", qos_profile=LATCHED, time_to_wait=MAP_TIMEOUT
        )
    finally:
        node.destroy_node()
        context.shutdown()
    return None if message is None else map_from_ros(message)
