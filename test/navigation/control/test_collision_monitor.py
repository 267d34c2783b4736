import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.body import BURGER
from dg_nav.navigation.control.collision_monitor import can_rotate, limit_velocity
from dg_nav.navigation.control.robot_state import RobotState
from dg_nav.navigation.control.steering import compute_stoppable_speed, limit_wheel_speeds
from dg_nav.navigation.geometry import STOP, Pose, Velocity
from dg_nav.navigation.mapping.floor import Floor
from dg_nav.navigation.mapping.obstacle_layer import ObstacleLayer
from dg_nav.navigation.perception.projected_scan import ProjectedScan
from dg_nav.navigation.settings import Settings

FAST = Settings(max_speed=0.6, bounds=(-2, -2, 2, 2))
FLOOR = Floor(FAST)


def make_scan(distance, bearing):
    return ProjectedScan(0.0, np.zeros(1, complex), np.array([bearing]), np.array([distance]))


def limit_for_hit(velocity, distance, bearing, latency=0.15):
    """The hit is in the older of two scans. The newer one has lost that beam."""
    state = RobotState(0.0, 0.05, Pose(), Pose(), STOP, 0.0, None, latency)
    scans = [make_scan(distance, bearing), make_scan(math.nan, bearing)]
    return limit_velocity(FAST.body, velocity, state, scans, FLOOR, ObstacleLayer())


def test_stoppable_speed_on_hand_worked_numbers():
    # 0.5 m/s covers 0.1 m in the lag, and 0.125 m braking.
    assert compute_stoppable_speed(0.225, deceleration=1.0, lag=0.2) == pytest.approx(0.5)
    assert compute_stoppable_speed(-1, deceleration=1.0) == 0


def test_wheel_limit_on_hand_worked_numbers():
    # At 0.5 rad/s the outer wheel is 0.04 m/s faster than the centre.
    assert limit_wheel_speeds(BURGER, Velocity(0.21, 0.5)) == pytest.approx((0.17, 0.5))
    assert limit_wheel_speeds(BURGER, Velocity(-0.21, -3.0)) == pytest.approx((0.0, -2.625))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.floats(-0.6, 0.6),
    st.floats(-1, 1),
    st.floats(0.11, 0.8),
    st.floats(-math.pi, math.pi),
    st.sampled_from([0.15, 0.5]),
)
def test_robot_can_always_stop_short(speed, curvature, distance, bearing, latency):
    speed = limit_for_hit(Velocity(speed, speed * curvature), distance, bearing, latency).linear
    travel = np.linspace(0, speed * (latency + 0.1) + speed * abs(speed) / 2, 50)
    arc = travel * np.sinc(travel * curvature / math.tau) * np.exp(0.5j * travel * curvature)
    assert abs(arc - distance * np.exp(1j * bearing)).min() > FAST.robot_radius


def test_hit_behind_or_beside_does_not_limit_the_speed():
    assert limit_for_hit(Velocity(0.6), 0.11, math.pi) == Velocity(0.6)
    assert limit_for_hit(Velocity(0.6), 0.14, math.pi / 2) == Velocity(0.6)
    assert limit_for_hit(Velocity(-0.1, 1.0), 0.11, math.pi) == Velocity(0.0, 1.0)


def test_rotation_needs_the_swept_circle_to_be_clear():
    assert can_rotate(BURGER, Pose(), make_scan(0.11, 1.0))
    assert not can_rotate(BURGER, Pose(), make_scan(0.1, 1.0))
