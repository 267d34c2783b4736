"""One try of one move, as it is kept in memory, in files and in a fleet's messages."""

from __future__ import annotations

import hashlib

import numpy as np

from dg_nav.learning.learner import LEAST_COST, MOST_COST

# A record is the latest outcomes that share the first three fields. `order` is when the move ended,
# by its origin's `Experience.clock`.
OUTCOME = np.dtype(
    [
        ("origin", "<u8"),
        ("place", "<i4", 2),
        ("move", "i1", 2),
        ("landing", "<i2", 2),
        ("cost", "<f4"),
        ("order", "<u8"),
    ]
)
SIZE = OUTCOME.itemsize
KEY_SIZE = 18
LAST_ORDER = 2**62


def rows_of(packed: bytes) -> np.ndarray:
    return np.frombuffer(packed, OUTCOME)


def split(packed: bytes) -> list[bytes]:
    return [packed[at : at + SIZE] for at in range(0, len(packed), SIZE)]


def origin_of(outcome: bytes) -> int:
    return int.from_bytes(outcome[:8], "little")


def place_of(outcome: bytes) -> bytes:
    return outcome[8:16]


def order_of(outcome: bytes) -> int:
    return int.from_bytes(outcome[-8:], "little")


def rank(outcome: bytes) -> tuple[int, bytes]:
    """Sorts oldest first, and breaks ties as every other robot does."""
    return order_of(outcome), outcome


def hash_of(content: bytes) -> int:
    """64 bits that are the same on every computer."""
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "little")


def find(packed: bytes, outcome: bytes) -> int:
    """The byte at which `outcome` begins among others, or -1."""
    at = packed.find(outcome)
    while at > 0 and at % SIZE:
        at = packed.find(outcome, at + 1)
    return at


def without(packed: bytes, outcome: bytes) -> bytes:
    at = find(packed, outcome)
    return packed[:at] + packed[at + SIZE :]


def check_outcomes(packed: bytes) -> None:
    """Refuse outcomes from outside that no learner would take."""
    if len(packed) % SIZE:
        raise ValueError("a move is cut short")
    rows = rows_of(packed)
    with np.errstate(invalid="ignore"):
        costs = rows["cost"].astype(float)
    if not ((costs >= LEAST_COST) & (costs <= MOST_COST)).all():
        raise ValueError(f"a move's cost is not a positive number up to {MOST_COST:g}")
    if (rows["order"] > LAST_ORDER).any():
        raise ValueError("a move's time is out of range")
