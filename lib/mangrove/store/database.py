"""The store as features use it: typed records, and optimistic commits that retry."""

import asyncio
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from mangrove.core.clock import Clock
from mangrove.core.errors import UnavailableError
from mangrove.store.port import (
    ConflictError,
    Document,
    Key,
    Query,
    Scalar,
    Store,
    StoreUnavailableError,
)
from mangrove.store.records import Record, readable
from mangrove.store.transaction import RecordLocks, Transaction

R = TypeVar("R", bound=Record)
T = TypeVar("T")

_RETRY_FOR_SECONDS = 20
_FIRST_BACKOFF_SECONDS = 0.01
_LONGEST_BACKOFF_SECONDS = 1.0
_LONGEST_QUEUEING_SECONDS = 60
_SCAN_PAGE_SIZE = 500


@dataclass(frozen=True)
class RecordPage(Generic[R]):
    records: list[R]
    cursor: str | None
    is_full: bool
    """More may follow. Records that were skipped count towards a full page."""


class Database:
    """A later release's record raises NewerFormatError, so that no sum of money leaves one out.

    `skip_newer` is for pages, and for work on items that do not depend on each other.
    """

    def __init__(self, store: Store, clock: Clock) -> None:
        self.store = store
        self.clock = clock
        self._locks = RecordLocks()

    async def get(self, kind: type[R], record_id: str) -> R | None:
        document = await self.store.get(kind.key_of(record_id))
        return kind.from_document(document) if document else None

    async def require(self, kind: type[R], record_id: str) -> R:
        """`get`, for a record that another record points to."""
        return await Transaction(self.store, self.clock.now()).require(kind, record_id)

    async def get_many(
        self, kind: type[R], record_ids: Sequence[str], *, skip_newer: bool = False
    ) -> list[R | None]:
        documents = await self.store.get_many([kind.key_of(each) for each in record_ids])
        found = {each.id: each for each in _records(kind, filter(None, documents), skip_newer)}
        return [found.get(each) for each in record_ids]

    async def query(
        self,
        kind: type[R],
        query: Query,
        *values: Scalar | Sequence[Scalar],
        limit: int,
        cursor: str | None = None,
        skip_newer: bool = False,
    ) -> RecordPage[R]:
        page = await self.store.query(query, values, limit=limit, cursor=cursor)
        records = _records(kind, page.documents, skip_newer)
        return RecordPage(records, page.cursor, is_full=len(page.documents) == limit)

    async def scan(
        self,
        kind: type[R],
        query: Query,
        *values: Scalar | Sequence[Scalar],
        skip_newer: bool = False,
    ) -> AsyncIterator[R]:
        """Every row of a query, a page at a time."""
        cursor = None
        while True:
            page = await self.query(
                kind, query, *values, limit=_SCAN_PAGE_SIZE, cursor=cursor, skip_newer=skip_newer
            )
            for record in page.records:
                yield record
            if not page.is_full:
                return
            cursor = page.cursor

    async def every(self, kind: type[R]) -> AsyncIterator[R]:
        """A whole collection, for an operator's command."""
        async for document in self.store.scan([kind.collection]):
            yield kind.from_document(document)

    async def transact(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        """Run `work` and commit what it wrote, from the top again whenever it loses a race.

        Firestore's locking transactions livelock under contention; preconditions with jittered
        retry do not. An exception from `work` commits nothing.
        """
        loop = asyncio.get_running_loop()
        give_up = loop.time() + _RETRY_FOR_SECONDS
        backoff = _FIRST_BACKOFF_SECONDS
        while loop.time() < give_up:
            transaction = Transaction(self.store, self.clock.now(), self._locks)
            try:
                result = await _attempt(work, transaction)
            except ConflictError:
                await asyncio.sleep(random.uniform(0, backoff))
                backoff = min(backoff * 2, _LONGEST_BACKOFF_SECONDS)
            else:
                return result
        raise StoreUnavailableError("is busy with other changes to the same item; nothing changed")

    async def transact_queued(self, key: Key, work: Callable[[Transaction], Awaitable[T]]) -> T:
        """`transact`, one at a time in this process for a record that all of them change.

        For speed only: waiting is cheaper than retrying.
        """
        lock = self._locks.setdefault(key, asyncio.Lock())
        try:
            async with asyncio.timeout(_LONGEST_QUEUEING_SECONDS):
                await lock.acquire()
        except TimeoutError:
            raise StoreUnavailableError("is busy with the same item; nothing changed") from None
        try:
            return await self.transact(work)
        finally:
            lock.release()

    async def write(self, change: Callable[[Transaction], None]) -> None:
        """`transact`, for a change that rests on no read."""

        async def work(tx: Transaction) -> None:
            change(tx)

        await self.transact(work)


def _records(kind: type[R], documents: Iterable[Document], skip_newer: bool) -> list[R]:
    return readable(kind, documents) if skip_newer else list(map(kind.from_document, documents))


async def _attempt(work: Callable[[Transaction], Awaitable[T]], transaction: Transaction) -> T:
    try:
        result = await work(transaction)
    except UnavailableError:
        raise
    except Exception:
        # A refusal counts only if it rests on a state that really existed.
        if await transaction.read_torn_state():
            raise ConflictError from None
        raise
    else:
        await transaction.commit()
        return result
    finally:
        transaction.release_locks()
