import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rigs import make_realistic_rig, room_with

from dg_nav.navigation.geometry import STOP, Pose, Velocity, to_complex, to_points
from dg_nav.navigation.mapping.wall_index import WallIndex
from dg_nav.navigation.perception.dynamic_obstacle_tracker import DynamicObstacleTracker
from dg_nav.navigation.perception.projected_scan import ProjectedScan
from dg_nav.navigation.perception.scan_filter import sanitize_ranges
from dg_nav.navigation.perception.scan_matcher import match_scan, search_pose
from dg_nav.navigation.types import Scan
from dg_nav.sim.obstacles import Disc
from dg_nav.sim.scene import Scene

ROOM = room_with(5, 4, (2, 0, 2.05, 1.5), (4, 3, 5, 4))
WALLS, POSE = WallIndex(ROOM), Pose(2.8, 2.0, 0.4)
PRIOR_COVARIANCE = np.diag([0.08, 0.08, 0.05]) ** 2


def project_ranges(ranges, field_of_view=math.tau, time=0.0):
    bearings = np.linspace(0, field_of_view, len(ranges), endpoint=False)
    return ProjectedScan(time, np.zeros(len(ranges), complex), bearings, np.array(ranges, float))


def measure_points(occupancy, pose):
    ranges = Scene(occupancy).ranges(pose, 120, 4.0)
    return to_complex(project_ranges(np.where(np.isinf(ranges), np.nan, ranges)).hits)


def test_only_valid_ranges_are_returns():
    ranges = np.array([0.0, 0.05, 2.0, 9.0, math.nan, math.inf, -math.inf])
    expected = [math.nan, math.nan, 2.0, math.nan, math.nan, math.nan, 0.1]
    np.testing.assert_array_equal(sanitize_ranges(Scan(0, ranges, 0, 0.1, 0.1, 8.0)), expected)


def test_overshoot_is_that_of_the_shortest_beam_also_across_the_first_beam():
    ranges = np.full(360, 3.0)
    ranges[[359, 90]] = 1.5, math.nan
    points = to_points(np.array([np.exp(0.001j), 2 * np.exp(1j * math.radians(90.5)), -4]))
    overshoot, missing_fraction = project_ranges(ranges).measure_overshoot(points, 0.03)
    assert overshoot == pytest.approx([0.5, 1.0, -1.0])
    assert missing_fraction == pytest.approx([0, 1 / 4, 0])


def test_point_outside_the_field_of_view_is_occluded():
    scan = project_ranges(np.full(180, 3.0), field_of_view=math.pi)
    assert scan.was_free(np.array([[0.0, 1.0], [0.5, -1.0], [-0.5, -1.0]]), 0.05).tolist() == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("is_clockwise", [False, True])
@pytest.mark.parametrize("is_stamped_at_end", [False, True])
def test_scan_in_a_fast_turn_lands_on_the_walls(is_clockwise, is_stamped_at_end):
    lidar = {"is_clockwise": is_clockwise, "is_stamped_at_end": is_stamped_at_end}
    lidar |= {"noise": (0, 0), "spurious_rate": 0}
    rig = make_realistic_rig(ROOM, POSE, "waffle", lidar=lidar, base={"turn_error": 0})
    for command in (STOP, Velocity(0.0, 1.8)):
        rig.robot.command(command)
        rig.run(1.5)
    hits = to_complex(rig.navigator.perception.recent_scans[-1].hits)
    assert np.percentile([rig.robot.scene.distance(hit) for hit in hits], 90) < 0.04


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(-0.14, 0.14), st.floats(-0.14, 0.14), st.floats(-0.08, 0.08))
def test_scan_matching_removes_the_error_of_a_working_localizer(x, y, yaw):
    prior = POSE.compose(Pose(x, y, yaw))
    match = match_scan(WALLS, measure_points(ROOM, POSE), prior, PRIOR_COVARIANCE)
    assert match.pose == pytest.approx(POSE, abs=0.015)
    assert match.score > 0.95


def test_scan_matching_keeps_the_prior_along_a_corridor():
    corridor = room_with(12, 1.5, origin=Pose(yaw=0.5))
    pose, prior = (corridor.origin.compose(each) for each in (Pose(6, 0.7), Pose(6.1, 0.8)))
    match = match_scan(WallIndex(corridor), measure_points(corridor, pose), prior, PRIOR_COVARIANCE)
    assert match.pose == pytest.approx(corridor.origin.compose(Pose(6.1, 0.7)), abs=0.01)
    assert np.linalg.eigvalsh(match.covariance)[-1] == pytest.approx(0.08**2, rel=0.01)


def test_search_finds_a_pose_beyond_the_reach_of_matching():
    found = search_pose(WALLS, measure_points(ROOM, POSE), Pose(2.1, 2.6, 0.1))
    assert found == pytest.approx(POSE, abs=0.06)


def track_disc(positions):
    """Return the tracks after one scan per position of a disc, at 10 Hz. None is no disc."""
    scene, tracker = Scene(room_with(6, 6, origin=Pose(-3, -3))), DynamicObstacleTracker()
    for index, position in enumerate(positions):
        scene.obstacles = [Disc(*position, 0.2)] if position else []
        scan = project_ranges(scene.ranges(Pose(), 240, 8.0), time=index / 10)
        tracker.process_scan(scan, scan.hits[scan.hit_ranges < 2.5])
    return tracker.tracks


def test_walking_person_is_tracked_with_their_velocity():
    (track,) = track_disc([(1.5, 1 - 0.1 * step) for step in range(10)])
    assert track.is_confirmed
    assert track.velocity == pytest.approx(-1j, abs=0.15)


@pytest.mark.parametrize("positions", [[None, (1, 0), None], [None, None, *[(1, 0)] * 4]])
def test_obstacle_that_appears_without_moving_is_not_confirmed(positions):
    (track,) = track_disc(positions)
    assert not track.is_confirmed
