import numpy as np
import pytest

pytest.importorskip("gymnasium", reason="needs the extra `deep`")

import gymnasium
from gymnasium.utils.env_checker import check_env, data_equivalence

import dg_nav.deep  # noqa: F401
from dg_nav.sim.grid_world import GridWorld
from dg_nav.sim.world import World, load_world, shipped_worlds

EAST, NORTH, WEST, SOUTH = range(4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("Grid", {"world": world}) for world in shipped_worlds()),
        ("Grid", {"world": World("corridor", ("...",))}),
        ("Drone", {}),
        ("Drone", {"battery": False}),
        ("Drone", {"charge_reward": 0.5}),
    ],
)
def test_gymnasiums_checker_passes_with_no_warning(name, options):
    check_env(gymnasium.make(f"dg_nav/{name}-v0", render_mode="rgb_array", **options).unwrapped)


def test_a_trip_is_the_simulators_and_its_rewards_are_its_costs_but_the_first():
    env = gymnasium.make("dg_nav/Grid-v0", world="office").unwrapped
    floor, rng = GridWorld(load_world("office"), seed=3), np.random.default_rng(0)
    goal = env.reset(seed=3)[0]["desired_goal"]
    rewards, costs, places, arrived = [], [], [], False
    while not arrived:
        action = rng.integers(4)
        seen, reward, arrived, _, info = env.step(action)
        x, y = seen["achieved_goal"]
        assert (y * 20 + x, info["cost"], arrived) == floor.step(action)
        rewards.append(reward), costs.append(info["cost"]), places.append((x, y))
    assert set(costs) == {1, 6}
    assert rewards == [-cost for cost in costs[1:]] + [0]
    assert (seen["desired_goal"] == goal).all()
    assert env.compute_reward(places, [goal] * len(places), None).tolist() == rewards


def test_a_trip_that_never_ends_is_cut_short_and_the_next_has_another_goal():
    env = gymnasium.make("dg_nav/Grid-v0", world=World("hall", ("." * 30,)))
    env.reset(seed=0)
    assert [env.step(NORTH)[3] for _ in range(200)] == [False] * 199 + [True]
    assert len({env.reset()[0]["desired_goal"][0] for _ in range(10)}) > 3


def test_a_picture_has_north_at_the_top_and_shows_a_door_shut():
    world = World("closet", ("#D", ".."), door_period=1)
    env = gymnasium.make("dg_nav/Grid-v0", world=world, render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(SOUTH)
    after = env.render()
    assert (before[0, 0] != before[0, -1]).any()
    assert (after[0, 0] == after[0, -1]).all()


def test_the_drone_sees_the_articles_pixels_and_measurements():
    env = gymnasium.make("dg_nav/Drone-v0", charge_reward=0.5)
    env.reset(seed=0)
    env.unwrapped.world.cell, env.unwrapped.world.goal = 2, 1
    seen, reward, *_ = env.step(WEST)
    assert (reward, seen["measurements"].tolist()) == (1, pytest.approx([0.975, 1]))
    pixels = seen["pixels"]
    assert (pixels[0, 0].tolist(), pixels[0, 1].tolist()) == ([0, 0, 1], [1, 1, 1])
    assert pixels[divmod(env.unwrapped.world.goal, 5)].tolist() == [0, 1, 0]
    assert pixels.sum() == 5
    assert env.step(WEST)[1] == 0.5


@pytest.mark.parametrize(
    ("battery", "end"), [(True, (40, True, False)), (False, (100, False, True))]
)
def test_a_flat_battery_terminates_and_time_truncates(battery, end):
    env = gymnasium.make("dg_nav/Drone-v0", battery=battery)
    env.reset(seed=0)
    assert [(move, *env.step(EAST)[2:4]) for move in range(1, end[0] + 1)][-2:] == [
        (end[0] - 1, False, False),
        end,
    ]


def test_the_batch_is_the_same_as_gymnasiums_own():
    ours, theirs = (
        gymnasium.make_vec("dg_nav/Drone-v0", 5, mode, charge_reward=0.5, render_mode="rgb_array")
        for mode in ("vector_entry_point", "sync")
    )
    assert data_equivalence(ours.reset(seed=1), theirs.reset(seed=1), exact=True)
    for actions in np.random.default_rng(0).integers(4, size=(250, 5)):
        assert data_equivalence(ours.step(actions), theirs.step(actions), exact=True)
    assert data_equivalence(ours.render(), theirs.render())
    some = [
        envs.reset(seed=[7, 1, 5, 3, 2], options={"reset_mask": np.arange(5) < 2})
        for envs in (ours, theirs)
    ]
    assert data_equivalence(*some, exact=True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Grid", {"world": "nowhere"}, "nowhere"),
        ("Drone", {"charge_reward": float("nan")}, "finite"),
        ("Drone", {"charge_reward": 1, "battery": False}, "no charger"),
    ],
)
def test_bad_options_are_refused(name, options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(f"dg_nav/{name}-v0", **options)
