"""Fills an empty store from an export. Run again after a kill, it goes on where it stopped."""

import asyncio
from contextlib import aclosing, closing
from functools import partial
from pathlib import Path

from mangrove.admin.audit import audit
from mangrove.admin.transfer.archive import Trailer
from mangrove.admin.transfer.batches import Batch, batches
from mangrove.admin.transfer.models import Importing, Restored
from mangrove.admin.transfer.staging import Staged
from mangrove.agents.revocations import Unreplayed, stamp
from mangrove.core.clock import HOUR
from mangrove.core.errors import MangroveError, invalid
from mangrove.metrics.rollup.models import Progress
from mangrove.operations.pauses import TOOLSETS, Paused
from mangrove.store import gate
from mangrove.store.database import Database
from mangrove.store.port import ConflictError, Put
from mangrove.store.transaction import Transaction
from mangrove.toolkit.declaration import CUSTODY
from mangrove.watchdog.backups import Home

PAUSED_BY_IMPORT = [*sorted(TOOLSETS), CUSTODY]
_REVOCATIONS_OVERLAP = HOUR


async def import_store(db: Database, network: str, path: Path) -> Trailer:
    """`db` must be on an ungated store."""
    with closing(await asyncio.to_thread(Staged, path)) as staged:
        if staged.header.network != network:
            raise invalid(
                f"The export is from {staged.header.network}, and this deployment is on {network}.",
                "Set MANGROVE_NETWORK to match.",
            )
        through_line = await _begin(db, staged)
        rollup = staged.find(Progress().key)
        activity_cursor = rollup.data["activity_cursor"] if rollup else None
        for batch in batches(staged.after(through_line), activity_cursor):
            await _write(db, through_line, batch)
            through_line = batch.through_line
        await db.transact(partial(_finish, staged))
        return staged.trailer


async def _begin(db: Database, staged: Staged) -> int:
    """Shuts the store, and gives how far an earlier run came."""
    sha256 = staged.trailer.sha256
    if await db.get(Importing, Importing.ID) is None:
        if await _holds_more_than(db, 0):
            raise _not_empty()
        await db.transact(partial(_shut, sha256))
    document = await db.store.get(gate.IMPORT_UNDER_WAY)
    if document is None:
        raise _raced()
    importing = Importing.from_document(document)
    if importing.sha256 != sha256:
        raise invalid(
            f"An import of another export, with checksum {importing.sha256}, is unfinished here.",
            "Import that file again, or use a new database.",
        )
    if importing.through_line:
        return importing.through_line
    if document.committed_at <= staged.last_committed_at:
        await db.transact(_reopen)
        raise invalid(
            "This store's clock is behind the export's, so inboxes would skip events.",
            "Put the clock right, or wait, and import again.",
        )
    # A process that was already running may write until it notices.
    await asyncio.sleep(gate.SHUTS_WITHIN_SECONDS)
    if await _holds_more_than(db, len((Importing, Paused))):
        await db.transact(_reopen)
        raise _not_empty()
    return 0


async def _holds_more_than(db: Database, documents: int) -> bool:
    async with aclosing(db.store.scan()) as found:
        for _ in range(documents + 1):
            if await anext(found, None) is None:
                return False
    return True


async def _shut(sha256: str, tx: Transaction) -> None:
    if await tx.get(Importing, Importing.ID) or await tx.get(Paused, Paused.ID):
        raise _raced()
    tx.save(Importing(id=Importing.ID, sha256=sha256))
    tx.save(Paused(id=Paused.ID, features=PAUSED_BY_IMPORT))


async def _reopen(tx: Transaction) -> None:
    importing = await tx.get(Importing, Importing.ID)
    if importing is None or importing.through_line:
        raise _raced()
    tx.delete(Importing, Importing.ID)
    tx.delete(Paused, Paused.ID)


async def _write(db: Database, after_line: int, batch: Batch) -> None:
    document = await db.store.get(gate.IMPORT_UNDER_WAY)
    if document is None or Importing.from_document(document).through_line != after_line:
        raise _raced()
    moved_on = {**document.data, "through_line": batch.through_line}
    try:
        await db.store.commit([*batch.puts, Put(document.key, moved_on, document.version)])
    except ConflictError:
        raise _raced() from None


async def _finish(staged: Staged, tx: Transaction) -> None:
    if await tx.get(Importing, Importing.ID) is None:
        raise _raced()
    sha256, exported_at = staged.trailer.sha256, staged.header.exported_at
    tx.delete(Importing, Importing.ID)
    await mark_restored(tx, sha256, exported_at, staged.last_committed_at // 1_000)
    audit(tx, "import", documents=staged.trailer.documents, sha256=sha256)


async def mark_restored(tx: Transaction, name: str, as_of: int, last_committed_at: int) -> None:
    tx.delete(Home, Home.ID)  # The next sweep names this database.
    tx.overwrite(Restored(id=Restored.ID, sha256=name, exported_at=as_of, imported_at=tx.now))
    # By the last commit, not the export's time: the export may be of an old backup.
    after = stamp(max(0, last_committed_at - _REVOCATIONS_OVERLAP))
    earlier = await tx.get(Unreplayed, Unreplayed.ID)
    tx.save(Unreplayed(id=Unreplayed.ID, after=min(after, earlier.after) if earlier else after))


def _not_empty() -> MangroveError:
    return invalid(
        "The store is not empty.",
        "Import into a new SQLite file or Firestore database that no deployment uses yet.",
    )


def _raced() -> MangroveError:
    return invalid(
        "Another import is writing to this store.", "Let it finish, or stop it and import again."
    )
