import re
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dg_nav.navigation.fleet.wire import (
    MAX_BYTES,
    MAX_NEWS,
    MAX_SPANS,
    Badge,
    Message,
    decode,
    encode,
    topic_of,
)
from dg_nav.navigation.storage.experience import MAX_HORIZONS
from dg_nav.navigation.storage.ledger import PAGE, Span
from dg_nav.navigation.storage.outcome import OUTCOME


def outcome(cost=1.5, order=9):
    return np.array((7, (1, -2), (1, 0), (1, 1), cost, order), OUTCOME).tobytes()


BADGE = Badge.of("/a", "burger", "map", 0.25, "0123456789abcdef")
MESSAGE = Message(1, BADGE, 10, 2, {7: 3}, outcome(), 4, Span(0, 5, 6), 8, [Span(1, 2, 3)])


def framed(body):
    return b"DGNF\x01" + struct.pack("<I", zlib.crc32(body)) + body


def test_the_layout_is_the_documented_one():
    text = b"/a\0burger\0map\0" + b"0.25\0" + b"0123456789abcdef"
    head = struct.pack("<8Q4H", 1, 10, 2, 4, 0, 5, 6, 8, len(text), 1, 1, 1)
    data = framed(head + text + struct.pack("<5Q", 7, 3, 1, 2, 3) + outcome())
    assert (encode(MESSAGE), decode(data)) == (data, MESSAGE)


def test_the_largest_message_is_within_the_limit():
    largest = MESSAGE._replace(
        badge=Badge.of("ü" * 999, "r" * 999, "\0" * 999, 0.25, "m" * 999),
        horizons=dict.fromkeys(range(MAX_HORIZONS), 1),
        outcomes=outcome() * (PAGE + MAX_NEWS),
        spans=[Span(1, 2, 3)] * MAX_SPANS,
    )
    assert decode(encode(largest)) == largest


def test_long_names_that_differ_only_at_the_end_are_told_apart():
    one, other = (Badge.of("/a", "r" * 200 + end, "map", 0.25, "m") for end in "12")
    assert "another kind of robot" in one.mismatch(other)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not from dg_nav"),
        (bytes(MAX_BYTES + 1), "larger than the limit"),
        (b"DGNF\x02" + encode(MESSAGE)[5:], r"another release of dg_nav \(format 2, not 1"),
        (encode(MESSAGE)[:-1], "damaged"),
        (framed(encode(MESSAGE)[9:] + b"x"), "do not add up"),
        (encode(MESSAGE._replace(outcomes=outcome() * 161)), "past the limit of 160"),
        (encode(MESSAGE._replace(outcomes=outcome(cost=np.nan))), "cost"),
        (encode(MESSAGE._replace(outcomes=outcome(cost=1e20))), "cost"),
        (encode(MESSAGE._replace(outcomes=outcome(order=11))), "times"),
        (encode(MESSAGE._replace(horizons={7: 11})), "times"),
        (encode(MESSAGE._replace(clock=2**64 - 1)), "times"),
        (encode(MESSAGE._replace(question=Span(0, 0, 1))), "empty stretch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        decode(data)


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_any_name_has_a_valid_topic_of_its_own(one, other):
    topics = [topic_of(f"{prefix}{name}") for prefix, name in (("a", one), ("b", other))]
    assert topics[0] != topics[1]
    assert re.fullmatch(r"(/[A-Za-z](_?[A-Za-z0-9])*)+", topics[0])


def test_names_as_people_type_them():
    assert topic_of(" floor_2\n") == "/dg_nav_fleet/floor_2"
    assert topic_of("caf\u00e9") == topic_of("cafe\u0301") != topic_of("caf\u00e8")
    assert len({topic_of(name) for name in ("a b", "a_b", "a-b", "a/b", "A b")}) == 5
    assert len(topic_of("x" * 1000)) < 50
    with pytest.raises(ValueError, match="fleet must be a name"):
        topic_of("  ")
