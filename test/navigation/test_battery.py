import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.charging.battery import BatteryRule, Drain, TripCosts, Verdict


def measured_drain(per_cost=0.001):
    drain = Drain(assumed_range=1000)
    for spent in range(1, 801):
        drain.observe(1 - per_cost * spent, 1)
    drain.interrupt()
    return drain


def on_a_line(here, goal):
    """The costs along a corridor with the dock at 0."""
    return TripCosts(abs(goal - here), goal, here, goal)


def drive(rule, charge, goal, per_cost):
    """Follow the rule along the corridor: the outcome, the charges taken and the charge left."""
    here = charges = 0
    for _ in range(20 * goal + 20):
        if here == goal:
            return "arrived", charges, charge - per_cost * here
        verdict = rule.decide(charge, on_a_line(here, goal))
        if verdict is Verdict.TOO_FAR:
            return "refused", charges, charge - per_cost * here
        if verdict is Verdict.CHARGE_FIRST and here == 0:
            charge, charges = rule.full, charges + 1
            rule.charged()
            continue
        here += 1 if verdict is Verdict.GO_ON else -1
        charge -= per_cost
        assert charge > 0
        rule.drain.observe(charge, 1)
    pytest.fail("the robot went back and forth for ever")


def test_a_clean_drain_is_learned_closely_and_from_above():
    assert 0.001 < measured_drain().cautious < 0.00102


@pytest.mark.parametrize("period", [0.05, 1, 10])
@pytest.mark.parametrize("seed", range(3))
def test_noisy_quantised_sagging_readings_give_a_cautious_drain(period, seed):
    rng = np.random.default_rng(seed)
    drain, true = Drain(assumed_range=1200), 1 / 3600
    for now in np.arange(period, 1200, period):
        sag = 0.05 * (now % 70 < 45)
        drain.observe(round(1 - true * now - sag + rng.normal(0, 0.01), 2), period)
        if now > 200:
            assert drain.cautious > true
    assert drain.cautious < 1.25 * true


def test_a_sag_on_setting_off_is_not_drain():
    drain = Drain(assumed_range=1200)
    for tick in range(200):
        drain.observe(0.9 if tick < 20 else 0.8, 0.05)
        assert drain.cautious == 1 / 1200


def test_a_drain_far_above_the_guess_is_noticed_early():
    drain = Drain(assumed_range=10_000)
    for spent in range(1, 23):
        drain.observe(1 - 0.01 * spent, 1)
    assert drain.cautious >= 0.01


def test_a_swapped_battery_is_not_a_negative_drain():
    drain = Drain(assumed_range=1000)
    for spent in range(1500):
        drain.observe(1 - 0.001 * (spent % 500), 1)
    assert drain.cautious == pytest.approx(0.001, rel=0.03)


def test_an_ageing_battery_is_followed():
    drain = measured_drain(0.001)
    for _ in range(12):
        for spent in range(400):
            drain.observe(1 - 0.002 * spent, 1)
        drain.interrupt()
    assert drain.cautious > 0.002


def test_at_equal_charge_only_the_far_robot_turns_back():
    def verdict(here):
        rule = BatteryRule(measured_drain(), low=0, full=0.85)
        return rule.decide(0.35, on_a_line(here, here + 10))

    assert verdict(20) is Verdict.GO_ON
    assert verdict(300) is Verdict.CHARGE_FIRST


@pytest.mark.parametrize(
    ("charge", "costs", "verdict"),
    [
        (0.25, TripCosts(50, 30, 20, 30), Verdict.CHARGE_FIRST),
        (0.35, TripCosts(50, 30, 20, 30), Verdict.GO_ON),
        (0.25, TripCosts(50, 40, 20, 40), Verdict.GO_ON),
        (0.25, on_a_line(0, 50), Verdict.GO_ON),
        (0.25, on_a_line(1, 50), Verdict.GO_ON),
    ],
)
def test_a_low_robot_tops_up_only_at_a_dock_that_is_on_its_way(charge, costs, verdict):
    assert BatteryRule(measured_drain(), low=0, full=0.85).decide(charge, costs) is verdict


def test_the_switch_holds_until_charged_whatever_the_readings_and_goals():
    rule, costs = BatteryRule(measured_drain(), low=0.3, full=0.85), on_a_line(10, 20)
    assert rule.decide(0.31, costs) is Verdict.GO_ON
    assert rule.decide(0.30, costs) is Verdict.CHARGE_FIRST
    rule.new_task()
    assert rule.decide(0.5, costs) is Verdict.CHARGE_FIRST
    rule.charged()
    assert rule.decide(0.85, costs) is Verdict.GO_ON
    assert rule.decide(0.25, costs) is Verdict.CHARGE_FIRST


def test_a_goal_beyond_the_switch_is_reached_after_one_charge():
    rule = BatteryRule(measured_drain(), low=0.6, full=0.85)
    assert drive(rule, 0.8, goal=350, per_cost=0.001)[:2] == ("arrived", 1)


def test_a_goal_beyond_a_full_charge_is_refused_at_once():
    rule = BatteryRule(measured_drain(), low=0.3, full=0.85)
    assert rule.decide(0.5, on_a_line(0, 450)) is Verdict.TOO_FAR


def test_a_guess_refuses_no_goal():
    rule = BatteryRule(Drain(assumed_range=100), low=0.3, full=0.85)
    assert drive(rule, 0.6, goal=200, per_cost=0.0001)[:2] == ("arrived", 0)


def test_a_goal_with_no_way_home_is_refused():
    rule = BatteryRule(Drain(assumed_range=100), low=0.3, full=0.85)
    assert rule.decide(1.0, TripCosts(5, math.inf, 5, 5)) is Verdict.TOO_FAR


def test_a_task_that_charging_never_finishes_is_given_up():
    rule, costs = BatteryRule(measured_drain(), low=0.3, full=0.85), on_a_line(100, 200)
    for _ in range(3):
        assert rule.decide(0.2, costs) is Verdict.CHARGE_FIRST
        rule.charged()
    assert rule.decide(0.2, costs) is Verdict.TOO_FAR


def test_an_idle_robot_goes_home_by_switch_or_by_distance():
    rule = BatteryRule(measured_drain(), low=0.3, full=0.85)
    assert not rule.must_charge(0.4, to_dock=100)
    assert rule.must_charge(0.3, to_dock=100)
    assert rule.must_charge(0.4, to_dock=360)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    charge=st.floats(0.5, 1),
    low=st.floats(0, 0.8),
    goal=st.integers(1, 120),
    assumed_range=st.sampled_from([50, 200, 5000]),
)
def test_every_task_ends_with_the_way_home_in_hand(charge, low, goal, assumed_range):
    rule = BatteryRule(Drain(assumed_range), low=low, full=0.85)
    outcome, _, left = drive(rule, charge, goal, per_cost=0.005)
    assert left > 0
    if goal <= 60:
        assert outcome == "arrived"


@pytest.mark.parametrize(
    "build",
    [
        lambda: Drain(0),
        lambda: Drain(10).observe(math.nan, 1),
        lambda: Drain(10).observe(0.5, -1),
        lambda: BatteryRule(Drain(10), low=0.9, full=0.85),
    ],
)
def test_bad_input_is_refused(build):
    with pytest.raises(ValueError, match=r"must|need"):
        build()
