import math

import numpy as np
import pytest

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.obstacle_layer import Mark, ObstacleLayer
from dg_nav.navigation.settings import Settings

POINT = np.array([[1.01, 0.01]])
# Whether a scan hits the point, and its overshoot and fraction of missing returns there.
HIT, PASS = (True, 0.0, 0.0), (False, 1.0, 0.0)
NO_RETURN, OCCLUDED = (False, math.nan, 1.0), (False, -0.5, 0.0)


def apply_scans(scans):
    """Return whether the layer holds the point, and whether the planner sees it."""
    layer, floor = ObstacleLayer(), Floor(Settings(bounds=(-2, -2, 2, 2)))
    layer.attach_floor(floor)
    for index, (is_hit, *answer) in enumerate(scans):
        hits = POINT[: int(is_hit)]
        layer.integrate_scan(
            0.2 * index, hits, lambda _, a=answer: np.array(a)[:, None], Pose(), 0.105
        )
    return bool(len(layer.points)), floor.clearance_at(*POINT[0]) < 0.05


@pytest.mark.parametrize(
    ("scans", "expected"),
    [
        ([HIT], (True, False)),
        ([HIT, HIT], (True, True)),
        ([HIT, PASS], (False, False)),
        ([HIT, HIT, NO_RETURN], (True, True)),
        ([HIT, HIT, *[NO_RETURN] * 4] * 5, (True, True)),
        ([HIT, HIT, *[NO_RETURN] * 8], (False, False)),
        ([HIT, HIT, PASS, PASS], (False, False)),
        ([HIT, HIT, *[OCCLUDED] * 50], (True, True)),
    ],
)
def test_evidence_accumulates_over_scans(scans, expected):
    assert apply_scans(scans) == expected


def test_expiry_keeps_cliffs_and_recent_marks():
    layer = ObstacleLayer(cliffs=POINT)
    layer.add_marks(1.0, 2 * POINT, Mark.BUMP)
    layer.add_marks(1.0, 3 * POINT, Mark.CLIFF)
    layer.add_marks(5.0, 4 * POINT, Mark.TRAFFIC)
    layer.expire_points(before=2.0)
    assert (layer.points[:, 0] / POINT[0, 0]).round().tolist() == [1, 3, 4]
    layer.clear_marks(Mark.TRAFFIC)
    np.testing.assert_array_equal(layer.points, layer.cliff_points)
