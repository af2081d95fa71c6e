"""A log of revocations outside the store, so that restoring an export revives nothing.

An entry is an empty blob whose name holds its time, its kind and its subject.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from mangrove.core.clock import MINUTE
from mangrove.store.blobs import Blobs, in_thread
from mangrove.store.database import Database
from mangrove.store.port import Key
from mangrove.store.records import NewerFormatError, Record
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

FOLDER = "revocations"
LOG_JOB = "log_revocation"
_RETRIED_AFTER = 2 * MINUTE
_PAGE_SIZE = 200

Apply = Callable[[Transaction, str, int], Awaitable[None]]
"""Repeats a logged revocation, given its subject and its time."""


class Unreplayed(Record):
    """An import leaves this. Until it is gone, no key is trusted."""

    collection: ClassVar[str] = "controls"
    ID: ClassVar[str] = "unreplayed"

    after: str
    """The last entry that the store is known to hold."""


def stamp(instant: int) -> str:
    return f"{instant:014d}"


class Revocations:
    def __init__(self, db: Database, jobs: Jobs, files: Blobs) -> None:
        self._db = db
        self._jobs = jobs
        self._files = files
        self._replaying = asyncio.Lock()
        self.appliers: dict[str, Apply] = {}

    def record(self, tx: Transaction, kind: str, subject: str, at: int | None = None) -> None:
        """Call in the commit that revokes. The job writes the entry if this process cannot."""
        entry = f"{stamp(at or tx.now)}.{kind}.{subject}"
        self._jobs.schedule(tx, LOG_JOB, entry, tx.now + _RETRIED_AFTER)
        tx.after_commit(partial(self.write, entry))

    async def write(self, entry: str) -> None:
        await in_thread(lambda: self._files.named(f"{FOLDER}/{entry}").write([]))
        await self._db.write(lambda tx: self._jobs.finish(tx, LOG_JOB, entry))

    async def replay(self) -> bool:
        """Apply what a restored store has missed. Whether there was a restore to catch up."""
        if await self._db.get(Unreplayed, Unreplayed.ID) is None:
            return False
        async with self._replaying:
            while place := await self._db.get(Unreplayed, Unreplayed.ID):
                entries = await in_thread(
                    partial(self._files.names, FOLDER, place.after, _PAGE_SIZE)
                )
                for entry in entries:
                    await self._db.transact(partial(self._apply, entry))
                if not entries:
                    await self._db.transact(_finish)
        return True

    async def _apply(self, entry: str, tx: Transaction) -> None:
        place = await tx.get(Unreplayed, Unreplayed.ID)
        if place and place.after < entry:
            at, kind, subject = entry.split(".", 2)
            if kind not in self.appliers:
                raise NewerFormatError(Key(FOLDER, entry))
            await self.appliers[kind](tx, subject, int(at))
            place.after = entry
            tx.save(place)


async def _finish(tx: Transaction) -> None:
    tx.delete(Unreplayed, Unreplayed.ID)
