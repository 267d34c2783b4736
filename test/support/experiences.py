"""Made-up experience, on floors whose every fault the test knows."""

import numpy as np

from dg_nav.navigation.mapping.fingerprint import wall_fingerprint
from dg_nav.navigation.storage.experience import Snapshot
from dg_nav.navigation.storage.memory import Memory
from dg_nav.navigation.storage.outcome import OUTCOME

STRAIGHT = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


def block(xs, ys):
    return [(x, y) for x in xs for y in ys]


def laps(places, count, pace=None, strays=None, usual=0.0, seed=0):
    """`count` moves from each place. `pace` and `strays` map places to what is odd about them."""
    random, places = np.random.default_rng(seed), list(places) * count
    rows = np.zeros(len(places), OUTCOME)
    rows["place"] = np.reshape(places, (-1, 2))
    rows["move"] = rows["landing"] = STRAIGHT[random.integers(4, size=len(rows))]
    rows["cost"] = [(pace or {}).get(place, 1) for place in places]
    chances = [(strays or {}).get(place, usual) for place in places]
    rows["landing"][random.random(len(rows)) < chances] = 0
    return rows


def in_turn(*spells):
    rows = np.concatenate(spells)
    rows["order"] = 1 + np.arange(len(rows))
    return rows


def memory_of(outcomes, occupancy, **more):
    """Of a robot for which a move of cost 1 takes a second."""
    experience = Snapshot(0.25, 0, (outcomes.tobytes(),))
    fields = {"frame": "map", "robot": "burger", "max_speed": 0.25, **more}
    return Memory(experience, walls=wall_fingerprint(occupancy), **fields)
