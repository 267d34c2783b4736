"""A small memory. Run as a module, this saves a larger one to a file over and over."""

import sys

import numpy as np

from dg_nav.navigation.geometry import Pose
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.memory import Memory
from dg_nav.navigation.storage.memory_file import MemoryFile


def columns(experience):
    outcomes = experience.snapshot().outcomes()
    return [outcomes[name].tolist() for name in ("place", "move", "landing", "cost")]


def example(moves=3):
    experience = Experience(0.25, origin=7)
    for x in range(moves):
        experience.add((x, -1), (1, 0), (1, x % 2), x + 1)
    walls = np.array([(0, y) for y in range(20)] + [(x, 0) for x in range(1, 30)])
    cliffs = np.array([[3.5, -1]])
    return Memory(experience.snapshot(), "map", "burger", Pose(1, 2, 0.5), cliffs, 0.002, walls)


if __name__ == "__main__":
    memory = example(moves=10_000)
    file = MemoryFile(sys.argv[1], memory)
    while True:
        file.save(memory)
