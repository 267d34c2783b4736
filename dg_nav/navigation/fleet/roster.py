"""Who has been heard lately in a fleet, and who is being refused."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

_GONE_AFTER = 20.0  # seconds of silence
_MOST = 200  # peers, and refusals
_SHOWN = 3  # refusals


@dataclass
class Peer:
    name: str
    heard_at: float = 0.0
    differing: int | None = None  # its digest, if that was not this robot's
    asked_at: float = -math.inf


class Roster:
    def __init__(self, log: Callable[[str], object]) -> None:
        self._log = log
        self.peers: dict[int, Peer] = {}
        self._refusals: dict[str, tuple[float, str]] = {}

    @property
    def count(self) -> int:
        """Of robots. One that has just restarted is two peers for a while."""
        return len({peer.name for peer in self.peers.values()})

    @property
    def problem(self) -> str:
        texts = [text for _, text in self._refusals.values()]
        more = [f"and {len(texts) - _SHOWN} more"] if len(texts) > _SHOWN else []
        return "; ".join(texts[:_SHOWN] + more)

    def note(self, now: float, sender: int, name: str, differing: int | None) -> bool:
        """Returns whether the peer is new."""
        if is_new := sender not in self.peers and len(self.peers) < _MOST:
            self.peers[sender] = Peer(name)
        if peer := self.peers.get(sender):
            peer.heard_at, peer.differing = now, differing
        return is_new

    def refuse(self, now: float, what: str, why: str) -> None:
        """Logged once, and shown for as long as it goes on."""
        text = f"refused {what}: {why}"
        if what not in self._refusals:
            if len(self._refusals) == _MOST:
                return
            self._log(text)
        self._refusals[what] = now, text

    def accept(self, what: str) -> None:
        self._refusals.pop(what, None)

    def next_to_ask(self, now: float) -> tuple[int, int] | None:
        """A peer whose experience differs, and its digest. They take turns."""
        waiting = [
            (peer.asked_at, sender, peer.differing)
            for sender, peer in self.peers.items()
            if peer.differing is not None
        ]
        if not waiting:
            return None
        _, sender, digest = min(waiting, key=lambda each: each[0])
        self.peers[sender].asked_at, self.peers[sender].differing = now, None
        return sender, digest

    def drop_the_silent(self, now: float) -> None:
        since = now - _GONE_AFTER
        self.peers = {sender: peer for sender, peer in self.peers.items() if peer.heard_at > since}
        self._refusals = {what: last for what, last in self._refusals.items() if last[0] > since}
