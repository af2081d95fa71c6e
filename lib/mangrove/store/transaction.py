"""One atomic commit, with the reads that it rests on."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, cast
from weakref import WeakValueDictionary

from mangrove.store.counters import Counters
from mangrove.store.port import (
    Check,
    Delete,
    Document,
    Expect,
    Increment,
    Key,
    Precondition,
    Put,
    Store,
    Write,
)
from mangrove.store.records import FORMAT, Record

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Record)
Action = Callable[[], Awaitable[None]]
RecordLocks = WeakValueDictionary[Key, asyncio.Lock]

# A lock only spares conflicts, so a commit that waits this long goes on without it.
_LONGEST_QUEUEING_SECONDS = 8


def _version(document: Document | None) -> Precondition:
    return document.version if document else Expect.ABSENT


class Transaction:
    """Collects writes for one commit, which fails if anything read through `get` has changed."""

    def __init__(self, store: Store, now: int, locks: RecordLocks | None = None) -> None:
        self.now = now
        self._locks = RecordLocks() if locks is None else locks
        self._locks_held: dict[Key, asyncio.Lock] = {}
        self._glanced: dict[Key, tuple[Precondition, Record | None]] = {}
        self._store = store
        self._expected: dict[Key, Precondition] = {}
        self._records: dict[Key, Record | None] = {}
        self._read: set[Key] = set()
        self._saved: dict[Key, Record | None] = {}
        self._increments: dict[Key, Increment] = {}
        self._after_commit: list[tuple[Record | None, Action]] = []

    async def get(self, kind: type[R], record_id: str) -> R | None:
        """Read and guard. Asking again gives the same object, with this transaction's changes."""
        key = kind.key_of(record_id)
        if key not in self._records:
            await self.glance(kind, record_id)
            version, record = self._glanced[key]
            self._expected.setdefault(key, version)
            self._records.setdefault(key, record)
            self._read.add(key)
        return cast(R | None, self._records[key])

    async def glance(self, kind: type[R], record_id: str) -> R | None:
        """`get`, except that a change to the record fails the commit only if this saves it."""
        key = kind.key_of(record_id)
        if key in self._records:
            return cast(R | None, self._records[key])
        if key not in self._glanced:
            document = await self._store.get(key)
            record = kind.from_document(document) if document else None
            self._glanced.setdefault(key, (_version(document), record))
        return cast(R | None, self._glanced[key][1])

    async def get_queued(self, kind: type[R], record_id: str) -> R | None:
        """`get`, for a record that many change at once: this process's commits queue, not race.

        Do slow work first, since the others wait until this commit.
        """
        key = kind.key_of(record_id)
        if key not in self._records:
            lock = self._locks.setdefault(key, asyncio.Lock())
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_QUEUEING_SECONDS):
                    await lock.acquire()
                self._locks_held[key] = lock
            self._glanced.pop(key, None)
        return await self.get(kind, record_id)

    def release_locks(self) -> None:
        while self._locks_held:
            self._locks_held.popitem()[1].release()

    async def require(self, kind: type[R], record_id: str) -> R:
        """`get`, for a record that another record points to."""
        record = await self.get(kind, record_id)
        if record is None:
            raise LookupError(f"{kind.collection}/{record_id} is missing")
        return record

    def save(self, record: Record) -> None:
        """Write a record as it stands at commit. One that was not read here must be new."""
        if (glanced := self._glanced.get(record.key)) and glanced[1] is record:
            self._expected.setdefault(record.key, glanced[0])
        self._expected.setdefault(record.key, Expect.ABSENT)
        self._records[record.key] = self._saved[record.key] = record

    def overwrite(self, record: Record) -> None:
        """Write a record whether or not it exists, without reading it."""
        self._expected.setdefault(record.key, Expect.ANYTHING)
        self.save(record)

    def delete(self, kind: type[Record], record_id: str) -> None:
        key = kind.key_of(record_id)
        self._expected.setdefault(key, Expect.ANYTHING)
        self._records[key] = self._saved[key] = None

    def increment(
        self,
        kind: type[Counters],
        record_id: str,
        amounts: Mapping[str, int],
        *,
        must_exist: bool = False,
    ) -> None:
        """Add to counters without reading them, so that concurrent commits do not conflict."""
        key = kind.key_of(record_id)
        earlier = self._increments.get(key, Increment(key, {}, {FORMAT: 1}))
        totals = Counter(earlier.amounts)
        totals.update({kind.stored_name(name): amount for name, amount in amounts.items()})
        self._increments[key] = Increment(
            key,
            dict(totals),
            earlier.fields,
            Expect.EXISTS if must_exist else earlier.expect,
        )

    def after_commit(self, action: Action, for_record: Record | None = None) -> None:
        """Run `action` once the commit succeeds, unless `for_record` has been replaced by then.

        A crash skips it, so it may only be a prompt.
        """
        self._after_commit.append((for_record, action))

    async def commit(self) -> None:
        if self._saved or self._increments:
            await self._store.commit(self._writes())
        self.release_locks()
        for record, action in self._after_commit:
            if record and self._saved.get(record.key) is not record:
                continue
            try:
                await action()
            except Exception:
                log.exception("a prompt failed after its commit")

    async def read_torn_state(self) -> bool:
        """Whether another commit came between this transaction's reads."""
        keys = list(self._read)
        if len(keys) < 2:
            return False
        documents = await self._store.get_many(keys)
        return [_version(each) for each in documents] != [self._expected[key] for key in keys]

    def _writes(self) -> list[Write]:
        writes: list[Write] = [
            replace(increment, expect=self._expected.get(key, increment.expect))
            for key, increment in self._increments.items()
        ]
        for key, expect in self._expected.items():
            if key in self._saved:
                record = self._saved[key]
                writes.append(Put(key, record.to_data(), expect) if record else Delete(key, expect))
            elif key not in self._increments:
                writes.append(Check(key, expect))
        return writes
