"""Checks a key against a listing's file, and keeps the bytes that it proved.

A gateway that serves a file today may not tomorrow, so only a kept file is `verified`.
"""

import asyncio
from dataclasses import dataclass
from functools import partial

from mangrove.core.clock import DAY, HOUR
from mangrove.core.ids import new_id
from mangrove.core.settings import Settings
from mangrove.goods.cipher import OVERHEAD_BYTES
from mangrove.goods.copying import Copying, open_copy
from mangrove.goods.gateways import Gateways
from mangrove.goods.verdicts import VERIFIED, Check
from mangrove.marketplace.listings.models import Copy, CopyUsage, Listing, blob_named
from mangrove.store.blobs import Blobs, in_thread, pieces_of
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

RETAIN_JOB = "retain_copy"
DELETE_JOB = "delete_blob"

GRACE = HOUR
"""A copy outlasts its listing by this, for a payment that was on its way at the end."""

_ORPHANED_AFTER = HOUR
_NOT_KEPT = Check("unverified", "The key opens the file, but Mangrove could not store its copy.")


@dataclass(eq=False)
class Copies:
    _db: Database
    _jobs: Jobs
    _files: Blobs
    _gateways: Gateways
    _settings: Settings

    async def held(self, listing: Listing) -> Copy | None:
        """The bucket is asked too: a restored store may name a copy that has gone since."""
        copy = await self._db.get(Copy, listing.id)
        if copy and copy.is_of(listing):
            return (
                copy if await in_thread(blob_named(self._files, copy.blob_name).version) else None
            )
        return None

    async def check(self, listing: Listing, key_text: str) -> Check:
        assert listing.storage_uri
        assert listing.content_hash
        if held := await self.held(listing):
            pieces = pieces_of(blob_named(self._files, held.blob_name))
            return await open_copy(pieces, listing.content_hash, key_text)
        copy = Copy(
            id=listing.id,
            storage_uri=listing.storage_uri,
            content_hash=listing.content_hash,
            blob_name=new_id(),
            size_bytes=0,
            holder=listing.agent_id or listing.seller_address,
        )
        room_bytes, no_room = await self._room(self._db, copy)
        copying = Copying(blob_named(self._files, copy.blob_name), room_bytes)
        try:
            result = await self._gateways.check(
                copy.storage_uri, copy.content_hash, key_text, copying
            )
            if result.verdict != "verified":
                return result
            return await self._keep(copy, copying) if copying.fits else no_room
        finally:
            await asyncio.to_thread(copying.discard)

    def drop(self, tx: Transaction, copy: Copy) -> None:
        tx.delete(Copy, copy.id)
        _use(tx, copy, -copy.size_bytes)
        self._jobs.schedule(tx, DELETE_JOB, copy.blob_name)

    async def delete_blob(self, name: str) -> None:
        await in_thread(blob_named(self._files, name).delete)
        await self._db.write(lambda tx: self._jobs.finish(tx, DELETE_JOB, name))

    async def _keep(self, copy: Copy, copying: Copying) -> Check:
        copy.size_bytes, due_at = copying.size_bytes, self._db.clock.now() + _ORPHANED_AFTER
        # If we crash before adopting the blob, this job deletes it.
        await self._db.write(lambda tx: self._jobs.schedule(tx, DELETE_JOB, copy.blob_name, due_at))
        if not await asyncio.to_thread(copying.keep):
            return _NOT_KEPT
        return await self._db.transact(partial(self._adopt, copy))

    async def _adopt(self, copy: Copy, tx: Transaction) -> Check:
        if not copy.is_of(listing := await tx.require(Listing, copy.id)):
            return _NOT_KEPT  # The draft has another file by now.
        room_bytes, no_room = await self._room(tx, copy)
        if copy.size_bytes > room_bytes:
            return no_room
        if earlier := await tx.get(Copy, copy.id):
            self.drop(tx, earlier)
        tx.save(copy)
        listing.size_bytes = copy.size_bytes - OVERHEAD_BYTES
        tx.save(listing)
        _use(tx, copy, copy.size_bytes)
        self._jobs.finish(tx, DELETE_JOB, copy.blob_name)
        self._jobs.schedule(tx, RETAIN_JOB, copy.id, tx.now + DAY)
        return VERIFIED

    async def _room(self, reader: Database | Transaction, copy: Copy) -> tuple[int, Check]:
        """The bytes that are left, and the verdict on a file that needs more."""
        earlier, rooms = await reader.get(Copy, copy.id), []
        for holder, quota, whose in (
            (copy.holder, self._settings.copies_bytes_per_agent, "the seller's"),
            (CopyUsage.TOTAL, self._settings.copies_bytes_total, "this deployment's"),
        ):
            usage = await reader.get(CopyUsage, holder) or CopyUsage(id=holder)
            left = quota - usage.size_bytes + (earlier.size_bytes if earlier else 0)
            cause = (
                f"The key opens the file, but a copy would pass {whose} quota of {quota:,} bytes."
            )
            rooms.append((left, Check("unverified", cause)))
        return min(rooms, key=lambda room: room[0])


def _use(tx: Transaction, copy: Copy, size_bytes: int) -> None:
    for holder in (copy.holder, CopyUsage.TOTAL):
        tx.increment(CopyUsage, holder, {"size_bytes": size_bytes})
