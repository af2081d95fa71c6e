"""Saving an index, and loading one that can be trusted.

A snapshot's id is written to the store after all that the snapshot holds. So a store that has
the id has all of that too, while another store, or one restored to an earlier day, lacks it.
"""

import asyncio
import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, ClassVar

from mangrove.core.ids import new_id
from mangrove.marketplace.search.archive import (
    Cursors,
    Manifest,
    UnusableSnapshotError,
    pack,
    unpack,
)
from mangrove.store.blobs import Blob
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction

if TYPE_CHECKING:
    from mangrove.marketplace.search.index import SearchIndex

BLOB_NAME = "search.snapshot"

_REGISTER_ID = "search"
_REMEMBERED_IDS = 20

_log = logging.getLogger(__name__)


class SnapshotRegister(Record):
    """The latest snapshots that were made from this store, newest first."""

    collection: ClassVar[str] = "snapshot_registers"

    snapshot_ids: list[str]


@dataclass(frozen=True)
class Snapshot:
    index: "SearchIndex"
    manifest: Manifest


def new_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="mangrove-search-", ignore_cleanup_errors=True)


@dataclass(eq=False)
class Snapshots:
    _db: Database
    _blob: Blob
    _max_bytes: int

    async def version(self) -> str | None:
        return await asyncio.to_thread(self._blob.version)

    async def is_of_this_store(self, manifest: Manifest) -> bool:
        register = await self._db.get(SnapshotRegister, _REGISTER_ID)
        return register is not None and manifest.id in register.snapshot_ids

    async def load(self) -> Snapshot | None:
        """None unless there is a sound one. The caller closes its index."""
        try:
            snapshot = await asyncio.to_thread(self._open)
        except FileNotFoundError:
            return None
        except UnusableSnapshotError as error:
            _log.warning("The search snapshot is ignored: %s", error)
            return None
        except OSError:
            _log.warning("The search snapshot is ignored: it cannot be read", exc_info=True)
            return None
        usable = False
        try:
            usable = await self.is_of_this_store(snapshot.manifest)
        finally:
            if not usable:
                await asyncio.to_thread(snapshot.index.close)
        if not usable:
            _log.warning("The search snapshot is ignored: it was not made from this store")
        return snapshot if usable else None

    async def save(self, index: "SearchIndex", cursors: Cursors, base: Manifest | None) -> None:
        """`index` takes no changes afterwards. `base` is the snapshot that it started from."""
        from mangrove.marketplace.search.index import FORMAT

        now = self._db.clock.now()
        manifest = Manifest(id=new_id(), format=FORMAT, written_at=now, cursors=cursors)

        async def register(tx: Transaction) -> None:
            known = await tx.get(SnapshotRegister, _REGISTER_ID)
            # However many uploads fail, the snapshot still in place stays on the list.
            ids = [
                manifest.id,
                *([base.id] if base else []),
                *(known.snapshot_ids if known else []),
            ]
            kept = list(dict.fromkeys(ids))[:_REMEMBERED_IDS]
            tx.save(SnapshotRegister(id=_REGISTER_ID, snapshot_ids=kept))

        folder = await asyncio.to_thread(index.finish)
        await self._db.transact(register)
        await asyncio.to_thread(self._blob.write, pack(manifest, folder, self._max_bytes))

    def _open(self) -> Snapshot:
        from mangrove.marketplace.search.index import FORMAT, SearchIndex

        with ExitStack() as on_failure, closing(self._blob.read()) as chunks:
            folder = new_folder()
            path = Path(on_failure.enter_context(folder))
            manifest = unpack(chunks, path, FORMAT, self._max_bytes)
            try:
                index = SearchIndex(folder)
            except ValueError:
                raise UnusableSnapshotError("tantivy cannot open it") from None
            on_failure.pop_all()
        return Snapshot(index, manifest)
