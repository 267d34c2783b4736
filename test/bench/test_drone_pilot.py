import numpy as np

from dg_nav.bench.drone import fly


def test_the_rule_beats_the_switch_and_neither_runs_flat():
    rule, switch = (fly(low, episodes=30, seed=1) for low in (0.0, 0.3))
    assert not any(episode.flat for episode in rule + switch)
    means = [np.mean([episode.deliveries for episode in each[5:]]) for each in (rule, switch)]
    assert means[0] > means[1] > 23
