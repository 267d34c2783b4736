"""The one message that a fleet's robots send, as bytes. docs/interface.md has the layout."""

from __future__ import annotations

import re
import struct
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dg_nav.navigation.storage.experience import MAX_HORIZONS
from dg_nav.navigation.storage.ledger import PAGE, Span
from dg_nav.navigation.storage.outcome import LAST_ORDER, SIZE, check_outcomes, hash_of, rows_of

VERSION = 1
MAX_BYTES = 11_000
MAX_SPANS = 64
MAX_NEWS = 32  # own moves in one message, beside a page that answers a question
NOBODY = 0

_MAGIC = b"DGNF"
_FRAME = struct.Struct("<4sBI")  # magic, version, CRC-32 of the rest
_HEAD = struct.Struct("<8Q4H")
_HORIZON, _SPAN = struct.Struct("<2Q"), struct.Struct("<3Q")
_LONGEST_TEXT = 100  # bytes
_LATEST_CLOCK = LAST_ORDER // 2  # which leaves a clock that is set by it room to run on
_PLAIN_NAME = re.compile(r"(?=.{1,100}$)[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", re.ASCII)


class Badge(NamedTuple):
    """Who is speaking, and what its experience is of."""

    name: str
    robot: str
    frame: str
    cell_size: str
    map: str

    @classmethod
    def of(cls, name: str, robot: str, frame: str, cell_size: float, map_id: str) -> Badge:
        return cls(*map(_fitted, (name, robot, frame, f"{cell_size:.9g}", map_id)))

    def mismatch(self, own: Badge) -> str:
        """Why its experience does not apply to the robot with that badge; empty if it does."""
        kinds = ("kind of robot", "frame", "cell_size", "map")
        for kind, theirs, ours in zip(kinds, self[1:], own[1:], strict=True):
            if theirs != ours:
                return f"another {kind} ({theirs!r}, not {ours!r})"
        return ""


class Message(NamedTuple):
    sender: int  # drawn anew at each start
    badge: Badge
    clock: int
    digest: int  # of all that the sender holds
    horizons: Mapping[int, int]
    outcomes: bytes = b""
    asked: int = NOBODY  # who should describe its outcomes in `question`, if they differ
    question: Span = Span(0, 0, 0)
    answered: int = NOBODY  # whose question the outcomes or spans describe
    spans: Sequence[Span] = ()


def topic_of(fleet: str) -> str:
    """A valid topic for any name. No two names share one."""
    name = unicodedata.normalize("NFC", fleet.strip())
    if not name:
        raise ValueError(f"parameter fleet must be a name, or empty for none, not {fleet!r}")
    if _PLAIN_NAME.fullmatch(name):
        return f"/dg_nav_fleet/{name}"
    return f"/dg_nav_fleet/hashed/x{hash_of(name.encode(errors='backslashreplace')):016x}"


def encode(message: Message) -> bytes:
    text = "\0".join(message.badge).encode()
    head = _HEAD.pack(
        *(message.sender, message.clock, message.digest),
        *(message.asked, *message.question, message.answered),
        *(len(text), len(message.horizons), len(message.spans), len(message.outcomes) // SIZE),
    )
    horizons = (_HORIZON.pack(*pair) for pair in message.horizons.items())
    spans = (_SPAN.pack(*span) for span in message.spans)
    body = b"".join([head, text, *horizons, *spans, message.outcomes])
    return _FRAME.pack(_MAGIC, VERSION, zlib.crc32(body)) + body


def decode(data: bytes) -> Message:
    """Any fault is a ValueError."""
    body = _unframed(data)
    sender, clock, digest, asked, start, end, held, answered, *counts = _HEAD.unpack_from(body)
    limits = (len(Badge._fields) * (_LONGEST_TEXT + 1), MAX_HORIZONS, MAX_SPANS, PAGE + MAX_NEWS)
    parts, at = [], _HEAD.size
    for count, limit, size in zip(
        counts, limits, (1, _HORIZON.size, _SPAN.size, SIZE), strict=True
    ):
        if count > limit:
            raise ValueError(f"it has a list of {count}, past the limit of {limit}")
        parts.append(body[at : (at := at + count * size)])
    text, horizons, spans, outcomes = parts
    if at != len(body) or text.count(0) != len(Badge._fields) - 1:
        raise ValueError("its parts do not add up")
    message = Message(
        sender,
        Badge(*text.decode(errors="replace").split("\0")),
        clock,
        digest,
        dict(_HORIZON.iter_unpack(horizons)),
        outcomes,
        asked,
        Span(start, end, held),
        answered,
        [Span(*each) for each in _SPAN.iter_unpack(spans)],
    )
    _check_times(message)
    return message


def _unframed(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES} bytes")
    if len(data) < _FRAME.size or not data.startswith(_MAGIC):
        raise ValueError("it is not from dg_nav")
    (_, version, checksum), body = _FRAME.unpack_from(data), data[_FRAME.size :]
    if version != VERSION:
        raise ValueError(f"it is from another release of dg_nav (format {version}, not {VERSION})")
    if len(body) < _HEAD.size or zlib.crc32(body) != checksum:
        raise ValueError("it is damaged")
    return body


def _check_times(message: Message) -> None:
    orders = [0, *message.horizons.values()]
    if message.outcomes:
        check_outcomes(message.outcomes)
        orders.append(int(rows_of(message.outcomes)["order"].max()))
    if not max(orders) <= message.clock <= _LATEST_CLOCK:
        raise ValueError("its times are out of range")
    spans = [*message.spans, message.question] if message.asked else message.spans
    if any(span.start >= span.end for span in spans):
        raise ValueError("it names an empty stretch of time")


def _fitted(text: str) -> str:
    """Text that fits in a message. What is cut off still tells one text from another."""
    content = text.replace("\0", r"\0").encode(errors="backslashreplace")
    if len(content) <= _LONGEST_TEXT:
        return content.decode()
    return f"{content[: _LONGEST_TEXT - 17].decode(errors='ignore')}~{hash_of(content):016x}"
