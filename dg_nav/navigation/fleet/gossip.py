"""Brings the experience of a fleet's robots into agreement, over a channel that may lose anything.

Each robot announces its own moves, and a hash of all that it holds. One that hears a hash unlike
its own fetches the difference, from whoever has it.
"""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Callable, Mapping

from dg_nav.navigation.fleet.repair import Repair
from dg_nav.navigation.fleet.roster import Roster
from dg_nav.navigation.fleet.wire import MAX_NEWS, MAX_SPANS, Badge, Message, decode, encode
from dg_nav.navigation.storage.experience import Experience
from dg_nav.navigation.storage.ledger import Span
from dg_nav.navigation.storage.outcome import SIZE, order_of

BEAT = 5.0  # seconds between the messages of a robot that has nothing to say, and between repairs
BYTES_A_SECOND = 20_000
_LEAST_PAUSE = 0.1  # seconds between messages
_LONGEST_STEP = 1000  # milliseconds; more is a jump of the wall clock
_CENTURY = 100 * 365 * 86_400_000  # milliseconds
_MOST_WAITING = 200  # messages
_CHUNK = 16 * SIZE  # bytes merged in one go
_CHUNKS_A_TICK, _NEW_A_TICK = 24, 32


class Gossip:
    """`hear` every message, and call `step` every tick. Work, memory and traffic are bounded."""

    def __init__(self, log: Callable[[str], object]) -> None:
        self.roster = Roster(log)
        self._id = secrets.randbits(63) + 1
        self._inbox: deque[Message] = deque(maxlen=_MOST_WAITING)
        self._questions: dict[int, Span] = {}  # that peers have asked
        self._repair: Repair | None = None
        self._wall = self._clock = 0  # milliseconds
        self._now = 0.0  # seconds of the wall clock, without its jumps
        self._may_speak_at = self._beat_at = self._repair_at = 0.0
        self._announced = 0  # the order of the last own move sent
        self._horizons: Mapping[int, int] = {}  # as last sent

    def hear(self, data: bytes) -> None:
        try:
            message = decode(data)
            if message.clock > self._wall + _CENTURY:  # every robot would take that time up
                raise ValueError("its clock is over a century ahead")
        except ValueError as error:
            self.roster.refuse(self._now, "a message", str(error))
            return
        if message.sender != self._id:
            self._inbox.append(message)

    def step(
        self, wall: float, experience: Experience, badge: Badge | None
    ) -> tuple[list[bytes], bytes | None]:
        """The outcomes newly merged, and a message for all. Without a badge, nothing is shared.

        `wall` is in seconds since 1970.
        """
        self._keep_time(round(wall * 1000), experience)
        self.roster.drop_the_silent(self._now)
        if badge is None:
            self._inbox.clear()
            self._questions, self._repair, self._beat_at = {}, None, self._now
            return [], None
        merged = self._listen(experience, badge)
        return merged, self._speak(experience, badge) if self._now >= self._may_speak_at else None

    def _keep_time(self, wall: int, experience: Experience) -> None:
        """The fleet's clock is the furthest ahead of its robots', and never stops or goes back."""
        elapsed, self._wall = min(max(wall - self._wall, 0), _LONGEST_STEP), wall
        self._now += elapsed / 1000
        self._clock = max(self._clock + elapsed, wall, experience.clock)
        experience.advance(self._clock)

    def _listen(self, experience: Experience, badge: Badge) -> list[bytes]:
        merged: list[bytes] = []
        for _ in range(_CHUNKS_A_TICK):
            if not self._inbox or len(merged) >= _NEW_A_TICK:
                break
            message = self._inbox.popleft()
            what = f"the experience of {message.badge.name!r}"
            if mismatch := message.badge.mismatch(badge):
                self.roster.refuse(self._now, what, f"it is from {mismatch}")
                self.roster.peers.pop(message.sender, None)
                continue
            self.roster.accept(what)
            self._clock = max(self._clock, message.clock)
            experience.advance(message.clock)
            experience.merge_horizons(message.horizons)
            merged += experience.merge(message.outcomes[:_CHUNK])
            if rest := message.outcomes[_CHUNK:]:
                self._inbox.appendleft(message._replace(outcomes=rest))
            else:
                self._heed(message, experience.ledger.digest)
        return merged

    def _heed(self, message: Message, digest: int) -> None:
        differing = None if message.digest == digest else message.digest
        if self.roster.note(self._now, message.sender, message.badge.name, differing):
            self._beat_at = self._now  # greet it, so that it need not wait to catch up
        if message.asked == self._id and message.sender in self.roster.peers:
            self._questions[message.sender] = message.question
        if message.answered == self._id and self._repair and self._repair.peer == message.sender:
            self._repair.take_answer(message.spans)

    def _speak(self, experience: Experience, badge: Badge) -> bytes | None:
        ledger, news = experience.ledger, experience.added_since(self._announced)[:MAX_NEWS]
        asked, question = self._ask(experience)
        is_due = self._now >= self._beat_at or experience.horizons != self._horizons
        if not (is_due or news or question or self._questions):
            return None
        message = Message(
            self._id, badge, experience.clock, ledger.digest, experience.horizons, b"".join(news)
        )
        if question:
            message = message._replace(asked=asked, question=question)
        if self._questions:
            message = self._with_answer(message, experience)
        data = encode(message)
        self._announced = order_of(news[-1]) if news else self._announced
        self._horizons, self._beat_at = experience.horizons, self._now + BEAT
        self._may_speak_at = self._now + max(len(data) / BYTES_A_SECOND, _LEAST_PAUSE)
        return data

    def _ask(self, experience: Experience) -> tuple[int, Span | None]:
        if self._repair and self._repair.is_over:
            self._repair, self._repair_at = None, self._now + BEAT
        may_begin = not self._repair and self._now >= self._repair_at and experience.is_swept
        if may_begin and (peer := self.roster.next_to_ask(self._now)):
            self._repair = Repair(*peer)
        if self._repair is None:
            return 0, None
        return self._repair.peer, self._repair.question(self._now, experience.ledger)

    def _with_answer(self, message: Message, experience: Experience) -> Message:
        asker = next(iter(self._questions))
        start, end, digest = self._questions.pop(asker)
        if experience.ledger.digest_of(start, end) == digest:
            return message._replace(answered=asker)
        outcomes, spans = experience.ledger.describe(start, end, MAX_SPANS)
        return message._replace(answered=asker, outcomes=message.outcomes + outcomes, spans=spans)
