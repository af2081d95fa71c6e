"""Records listings, sales, swaps and searches, for a rollup to fold into market figures."""

import asyncio
import contextvars
import logging
from collections import deque
from contextlib import suppress
from typing import Literal

from mangrove.core.clock import DAY, SECOND
from mangrove.core.ids import new_id
from mangrove.core.money import Amount
from mangrove.metrics.models import (
    Activity,
    Disputed,
    DisputeOutcome,
    Listed,
    Searched,
    Sold,
    Swapped,
)
from mangrove.store.database import Database
from mangrove.store.port import ConflictError, Expect, Put
from mangrove.store.transaction import Transaction

SEARCHES_PER_BATCH = 100
MAX_WAITING_BATCHES = 50
KEEP_FOR = 100 * DAY

_FLUSH_EVERY_SECONDS = 30
_REQUEST_WAITS_SECONDS = 1
_WRITE_TIMEOUT_SECONDS = 5

_log = logging.getLogger(__name__)


def record_listing(tx: Transaction, event: Listed) -> None:
    """Call in the commit that publishes the listing."""
    record_id = f"{event.listing_id}:listed"
    tx.overwrite(Activity(id=record_id, events=[event], purge_at=tx.now + KEEP_FOR))


def record_sale(tx: Transaction, sale: Sold) -> None:
    """Call in the commit that completes the sale, or that finds its fee paid."""
    record_id = f"{sale.offer_id}:{'paid' if sale.counts == 'volume' else 'sold'}"
    tx.overwrite(Activity(id=record_id, events=[sale], purge_at=tx.now + KEEP_FOR))


def record_dispute(
    tx: Transaction, offer_id: str, stage: Literal["opened"] | DisputeOutcome
) -> None:
    """Call in the commit that opens or ends the dispute."""
    event = Disputed(occurred_at=tx.now, stage=stage)
    tx.overwrite(Activity(id=f"{offer_id}:{stage}", events=[event], purge_at=tx.now + KEEP_FOR))


def record_swap(
    tx: Transaction, *, swap_id: str, venue_id: str, sold: Amount, bought: Amount
) -> None:
    """Call in the commit that confirms the swap."""
    event = Swapped(
        occurred_at=tx.now, swap_id=swap_id, venue_id=venue_id, sold=sold, bought=bought
    )
    tx.overwrite(Activity(id=f"{swap_id}:swapped", events=[event], purge_at=tx.now + KEEP_FOR))


class ActivityLog:
    """Buffers one instance's searches and writes them in batches.

    They are statistics: a crash loses what is buffered, and a long outage the oldest batches.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._searches: list[Searched] = []
        self._batches: deque[Activity] = deque(maxlen=MAX_WAITING_BATCHES)
        self._batch_filled = asyncio.Event()
        self._writing = asyncio.Lock()
        self._writer: asyncio.Task[None] | None = None
        self._flush_due_at = 0

    def record_search(self, search: Searched) -> None:
        self._searches.append(search)
        if len(self._searches) == SEARCHES_PER_BATCH:
            self._seal_batch()
            self._batch_filled.set()
        if self._writer is None:
            # A fresh context, or its log lines would carry the first search's correlation id.
            self._writer = asyncio.create_task(self._keep_writing(), context=contextvars.Context())

    async def flush_if_due(self) -> None:
        """Call within a request: between requests the host may give the writer no CPU.

        A quiet instance thus writes each search before it answers, and a busy one twice a minute.
        """
        if (self._searches or self._batches) and self._db.clock.now() >= self._flush_due_at:
            with suppress(TimeoutError):
                async with asyncio.timeout(_REQUEST_WAITS_SECONDS):
                    await self.flush()

    async def flush(self) -> None:
        """Write all that is buffered. What the store does not take waits for the next time."""
        self._flush_due_at = self._db.clock.now() + _FLUSH_EVERY_SECONDS * SECOND
        self._seal_batch()
        await self._write_batches()

    async def close(self) -> None:
        if self._writer:
            self._writer.cancel()
            await asyncio.wait([self._writer])
            self._writer = None
        await self.flush()

    def _seal_batch(self) -> None:
        if self._searches:
            purge_at = self._db.clock.now() + KEEP_FOR
            self._batches.append(Activity(id=new_id(), events=[*self._searches], purge_at=purge_at))
            self._searches.clear()

    async def _keep_writing(self) -> None:
        while True:
            try:
                async with asyncio.timeout(_FLUSH_EVERY_SECONDS):
                    await self._batch_filled.wait()
            except TimeoutError:
                await self.flush_if_due()
            self._batch_filled.clear()
            await self._write_batches()

    async def _write_batches(self) -> None:
        async with self._writing:
            try:
                while self._batches:
                    await self._write_oldest()
            except Exception as error:
                _log.warning("Searches are not being recorded: %s", type(error).__name__)

    async def _write_oldest(self) -> None:
        batch = self._batches[0]
        # A conflict means that an earlier try landed although it reported a failure.
        with suppress(ConflictError):
            async with asyncio.timeout(_WRITE_TIMEOUT_SECONDS):
                await self._db.store.commit([Put(batch.key, batch.to_data(), Expect.ABSENT)])
        # A full buffer may have pushed it out meanwhile.
        if self._batches[0] is batch:
            self._batches.popleft()
