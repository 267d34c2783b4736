"""One clean file of each kind that people write, and what reads it."""

import numpy as np
from PIL import Image

from dg_nav.navigation.mapping.map_file import load_keepout, load_map
from dg_nav.navigation.tasking.bookmark import load_bookmark
from dg_nav.navigation.tasking.places import load_places
from dg_nav.ros.parameter_files import read_parameters
from dg_nav.sim.world import load_world

MAP = """\
image: étage 1.png
mode: trinary
resolution: 0.05
origin: [-1.0, 0.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.25
"""
TEXTS = {
    "world": """\
tile_size: 0.5
slip: 0.1
drift: [0.0, 0.0]
slow_cost: 6.0
door_period: 4000
battery_run_time: 600.0
battery_charge_time: 40.0
dock: [0.25, 0.25, 0.0]
floor: |
  ..~#.
  ..*D.
""",
    "map": MAP,
    "keepout": MAP,
    "places": """\
places:
  café: [1.0, 0.5]
  "no": [0.5, 1.0, 1.5]
rounds:
  night:
    stops: [café, {place: "no", wait: 30.0}]
    wait: 5
    repeat: true
    order: cheapest
    hours: 08:30-17:00
    days: [fri]
    resume: true
""",
    "parameters": """\
dg_nav:
  ros__parameters:
    cell_size: 0.25
    bounds: [0.0, 0.0, 4.0, 2.0]
    max_speed: 0.15
    use_scan: false
    fleet: entrepôt
    dock: [1.0, 0.4, 3.14]
    lidar_pose: [0.0, 0.0, 0.0]
    battery_low: 0.3
""",
    "bookmark": """\
{"version": 1, "round": "night", "lap": 2, "stops": [["café", 5.0]],
 "near": [1.0, 2.0, 0.0], "dock": null,
 "in_map_frame": true, "has_battery": false, "is_held": false}
""",
}
READERS = {
    "world": load_world,
    "map": load_map,
    "keepout": load_keepout,
    "places": load_places,
    "parameters": lambda file: read_parameters([file], ["dg_nav"])["dg_nav"],
    "bookmark": load_bookmark,
}
IMAGE = Image.fromarray(np.pad(np.full((30, 50), 254, np.uint8), 1))


def write(folder, content):
    """The file, with the map's image beside it."""
    IMAGE.save(folder / "étage 1.png")
    file = folder / "rez de chaussée.yaml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file
