from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.tasking import ordering
from dg_nav.navigation.tasking.ordering import Budget, better_orders, charging_plan, total_cost

seeded = settings(derandomize=True, deadline=None, max_examples=40)


def random_costs(seed, points):
    """Distances in a plane, with a slope that makes each way back cost differently."""
    rng = np.random.default_rng(seed)
    at = rng.uniform(0, 10, points) + 1j * rng.uniform(0, 10, points)
    return np.abs(at[:, None] - at) * rng.uniform(1, 1.3, (points, points))


def best(costs):
    *_, order = better_orders(costs)
    assert (order[0], order[-1], sorted(order)) == (0, len(costs) - 1, list(range(len(costs))))
    return total_cost(costs, order)


@seeded
@given(st.integers(0, 999), st.integers(0, 6))
def test_a_few_stops_are_put_in_the_very_cheapest_order(seed, stops):
    costs = random_costs(seed, stops + 2)
    orders = ([0, *each, stops + 1] for each in permutations(range(1, stops + 1)))
    assert best(costs) == pytest.approx(min(total_cost(costs, order) for order in orders))


def test_many_stops_come_within_a_percent_of_the_cheapest_order(monkeypatch):
    cases = [random_costs(seed, 15) for seed in range(10)]
    found = np.array([best(costs) for costs in cases])
    monkeypatch.setattr(ordering, "EXACT_UP_TO", 13)
    assert np.mean(found / [best(costs) for costs in cases]) < 1.01


def test_the_robot_charges_as_it_passes_the_dock_and_not_at_the_last_moment():
    along = np.array([0.0, 10, 1, 12, 14])  # the dock, and then the stops, on one line
    costs, order = np.abs(along[:, None] - along), [0, 1, 2, 3, 4]
    assert charging_plan(costs, order, 0, Budget(31, 31, 100), overhead=5) == [2]
    assert charging_plan(costs, order, 0, Budget(32, 32, 100), overhead=5) == []
    assert charging_plan(costs, order, 0, Budget(32, 32, 0), overhead=5) == [2]
    assert charging_plan(costs, order, 0, Budget(5, 5, 0), overhead=5) == []


@seeded
@given(st.integers(0, 999), st.floats(0, 30))
def test_no_other_choice_of_charges_is_cheaper(seed, now):
    costs, order, budget = random_costs(seed, 8), list(range(1, 8)), Budget(now, 30, 8)

    def cost_of(charges):
        total, left = 0.0, budget.now
        for at, (a, b) in enumerate(pairwise(order)):
            leg = costs[0, b] if at in charges else costs[a, b]
            if at in charges:
                total, left = total + costs[a, 0] + 3, budget.charged
            total, left = total + leg, left - leg
            if min(left, left + budget.homeward - costs[b, 0]) < 0:
                return np.inf
        return total

    choices = (each for count in range(7) for each in combinations(range(6), count))
    plan = charging_plan(costs, order, 0, budget, overhead=3)
    assert cost_of(plan) == pytest.approx(min(map(cost_of, choices)))
