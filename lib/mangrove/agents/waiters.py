"""The calls of one instance that wait for an event share one reading of everybody's events."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mangrove.core.errors import MangroveError
from mangrove.core.sharing import SharedReading
from mangrove.store.cursors import Place, cursor_at
from mangrove.store.port import Store
from mangrove.store.queries import ALL_EVENTS_FEED

MAX_WAITS_OF_ONE_AGENT = 4

_PAUSE_SECONDS = 0.5
_PAGE_SIZE = 500
# A new reading starts this far back, since the store's clock is not ours.
_MARGIN_SECONDS = 5


@dataclass(eq=False)
class Wait:
    agent_id: str
    addresses: list[str] = field(default_factory=list)
    has_news: bool = False
    is_displaced: bool = False


class Waiters:
    def __init__(self, store: Store, max_waits: int) -> None:
        self._store = store
        self._max_waits = max_waits
        self._waits: list[Wait] = []
        self._cursor: str | None = None
        self._read_at = -math.inf
        self._round = SharedReading(self._look)

    @contextmanager
    def place(self, agent_id: str) -> Iterator[Wait]:
        """An agent's oldest wait gives way: a proxy may not tell us that its caller has gone."""
        own = [each for each in self._waits if each.agent_id == agent_id and not each.is_displaced]
        if len(own) >= MAX_WAITS_OF_ONE_AGENT:
            own[0].is_displaced = True
        elif len(self._waits) >= self._max_waits:
            raise MangroveError(
                "RATE_LIMITED",
                "Too many calls are waiting on this server.",
                "Try again in 5 s, or call with no wait_seconds.",
                retry_after_seconds=5,
            )
        if not self._waits and time.time() > self._read_at + _MARGIN_SECONDS:
            start = int((time.time() - _MARGIN_SECONDS) * 1_000_000)
            self._cursor = cursor_at(ALL_EVENTS_FEED, Place(start, "0"))
        self._waits.append(wait := Wait(agent_id))
        try:
            yield wait
        finally:
            self._waits.remove(wait)

    async def next_round(self) -> None:
        await self._round.get()

    async def _look(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        is_behind = True
        while is_behind:
            page = await self._store.query(ALL_EVENTS_FEED, limit=_PAGE_SIZE, cursor=self._cursor)
            self._cursor, self._read_at = page.cursor, time.time()
            is_behind = len(page.documents) == _PAGE_SIZE
            events = [each.data for each in page.documents]
            told = {each.get("address") for each in events}
            # A wallet that is linked during a wait names its agent.
            named = {each.get("data", {}).get("agent_id") for each in events}
            for wait in self._waits if events else ():
                wait.has_news |= wait.agent_id in named or not told.isdisjoint(wait.addresses)
