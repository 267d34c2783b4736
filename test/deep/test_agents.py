import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("torch", reason="needs the extra `deep`")
pytest.importorskip("gymnasium", reason="needs the extra `deep`")

import gymnasium
import safetensors.torch
import torch

from dg_nav.deep.drone_env import DroneVectorEnv
from dg_nav.deep.flights import Replay, fly
from dg_nav.deep.future_prediction import (
    CHARGE,
    FuturePredictor,
    future_changes,
    goal_scores,
    moves_held,
)
from dg_nav.deep.q_learning import QAgent, q_targets

EAST, WEST = 0, 2


def flights_of(agent, **options):
    return fly(agent.act, DroneVectorEnv(50, **options), seed=0)


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def trained_predictor():
    agent = FuturePredictor(seed=0)
    agent.train(250_000)
    return agent


def test_q_targets_by_hand():
    targets = q_targets(
        rewards=torch.tensor([1.0, 0.5]),
        fell=torch.tensor([False, True]),
        choosing=torch.tensor([[0.0, 1.0], [0.0, 1.0]]),
        valuing=torch.tensor([[9.0, 2.0], [9.0, 2.0]]),
    )
    assert targets.tolist() == pytest.approx([1 + 0.95 * 2, 0.5])


def test_future_changes_and_goal_scores_by_hand():
    times = np.arange(21)
    measurements = np.column_stack([1 - times / 40, times // 4])[None]
    changes = future_changes(measurements, np.array([0]), np.array([3]))
    assert changes[0, 0] == pytest.approx(-np.array([1, 2, 4, 8, 16, 17]) / 40)
    assert changes[0, 1].tolist() == [1, 1, 1, 2, 4, 5]
    scores = goal_scores(torch.tensor(changes)[:, None], torch.tensor([[2.0, 0.5]]).double())
    assert scores.item() == pytest.approx(2 * -1.2 + 0.5 * 14)


def test_moves_held_by_hand():
    goals = np.array([[(0, 1), (0, 1), (1, 0), (0, 1), (0, 1), (0, 1)]])
    assert moves_held(goals).tolist() == [[2, 1, 1, 3, 2, 1]]


def test_a_fallen_drone_stays_down_and_only_the_latest_real_moves_are_replayed():
    replay, rng = Replay(episodes=4), np.random.default_rng(0)
    for action in (WEST, EAST, EAST):
        flights = fly(lambda _, a=action: np.full(3, a), DroneVectorEnv(3), seed=0)
        replay.add(flights)
    assert flights.flown.sum(axis=1).tolist() == [40] * 3
    assert (flights.measurements[:, 40:] == flights.measurements[:, [40]]).all()
    assert not flights.full_length.any()
    episodes, times = replay.sample(2000, rng)
    assert (set(episodes), set(times)) == (set(range(4)), set(range(40)))
    assert (replay.flights.actions[episodes, times] == EAST).all()


def test_q_learning_learns_to_deliver(capsys):
    agent = QAgent(seed=0)
    assert flights_of(agent, battery=False).deliveries.mean() < 2
    agent.train(80_000)
    assert flights_of(agent, battery=False).deliveries.mean() > 15
    assert "Training" in capsys.readouterr().err


def test_a_reward_for_charging_makes_q_learning_camp_on_the_charger():
    agent = QAgent(seed=0)
    agent.train(80_000, DroneVectorEnv(64, charge_reward=0.5))
    flights = flights_of(agent)
    assert flights.charged.mean() > 0.8
    assert flights.deliveries.mean() < 3


def test_future_prediction_learns_to_deliver_and_to_charge(trained_predictor):
    flights = flights_of(trained_predictor)
    assert flights.deliveries.mean() > 8
    assert flights.full_length.mean() > 0.8


@pytest.mark.parametrize(("name", "value"), [("goal", CHARGE), ("battery_low", 1)])
def test_its_goal_changes_with_no_retraining(trained_predictor, monkeypatch, name, value):
    assert flights_of(trained_predictor).charged.mean() < 0.2
    monkeypatch.setattr(trained_predictor, name, value)
    assert flights_of(trained_predictor).charged.mean() > 0.4


@pytest.mark.parametrize("goal", [(0, 0), (-1, 2), (1,), (1, float("nan")), "deliver"])
def test_a_bad_goal_is_refused(goal):
    agent = FuturePredictor()
    agent.goal = goal
    with pytest.raises(ValueError, match="goal"):
        flights_of(agent)


@pytest.mark.parametrize("kind", [QAgent, FuturePredictor])
def test_the_seed_decides_the_weights_and_a_file_keeps_them(kind, tmp_path):
    files = [tmp_path / f"{number}.safetensors" for number in range(3)]
    for seed, file in zip((1, 2, 2), files, strict=True):
        agent = kind(seed)
        agent.train(400, DroneVectorEnv(4))
        agent.save(file)
    assert files[0].read_bytes() != files[1].read_bytes() == files[2].read_bytes()
    loaded = kind.load(file)
    assert (flights_of(loaded).actions == flights_of(agent).actions).all()
    env = gymnasium.make("dg_nav/Drone-v0")
    assert loaded.act(env.reset(seed=0)[0]) in env.action_space


def test_a_file_of_anything_else_is_refused_by_name(tmp_path):
    agent = QAgent()
    FuturePredictor().save(tmp_path / "other")
    torch.save(agent.network.state_dict(), tmp_path / "pickled")
    rounded = {name: each.int() for name, each in agent.network.state_dict().items()}
    safetensors.torch.save_file(rounded, tmp_path / "rounded")
    agent.network[0].bias.data[0] = torch.nan
    agent.save(tmp_path / "diverged")
    (tmp_path / "cut").write_bytes((tmp_path / "diverged").read_bytes()[:-9])
    for name in ("other", "pickled", "rounded", "diverged", "cut", "missing"):
        with pytest.raises(ValueError, match=f"{name} is not a saved QAgent"):
            QAgent.load(tmp_path / name)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 600), st.binary(min_size=1, max_size=3))
def test_a_damaged_header_is_refused_or_harmless(tmp_path_factory, at, noise):
    agent, file = QAgent(seed=1), tmp_path_factory.getbasetemp() / "noisy.safetensors"
    agent.save(file)
    with file.open("r+b") as stream:
        stream.seek(at)
        stream.write(noise)
    try:
        assert QAgent.load(file).network[0].bias.equal(agent.network[0].bias)
    except ValueError as error:
        assert "noisy.safetensors is not a saved" in str(error)  # noqa: PT017


def test_a_damaged_file_is_refused_and_one_with_no_checksum_loads(tmp_path):
    agent, file = QAgent(seed=1), tmp_path / "q.safetensors"
    agent.save(file)
    file.write_bytes(file.read_bytes()[:-4] + bytes(4))
    with pytest.raises(ValueError, match="damaged"):
        QAgent.load(file)
    safetensors.torch.save_file(agent.network.state_dict(), file)
    assert QAgent.load(file).network[0].bias.equal(agent.network[0].bias)


@pytest.mark.parametrize(
    "options", [{"max_episode_steps": 20}, {"vector_kwargs": {"autoreset_mode": "SameStep"}}]
)
def test_a_batch_that_would_blur_the_end_of_an_episode_is_refused(options):
    with pytest.raises(ValueError, match="envs must"):
        QAgent().train(1, gymnasium.make_vec("dg_nav/Drone-v0", 2, "sync", **options))


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(OSError, match=r"cannot write .*nowhere"):
        QAgent().save(tmp_path / "nowhere" / "q.safetensors")
