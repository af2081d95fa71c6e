"""Takes over a database that Firestore has restored or cloned. Its size makes no difference."""

from contextlib import aclosing

from mangrove.admin.audit import audit
from mangrove.admin.transfer.importing import PAUSED_BY_IMPORT, mark_restored
from mangrove.admin.transfer.models import Importing
from mangrove.core.clock import MINUTE, iso
from mangrove.core.errors import invalid
from mangrove.core.ids import new_id
from mangrove.operations.pauses import Paused
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

# The scheduled functions write one of these every few minutes.
_HEARTBEATS = ["feeds", "metric_progress", "treasury_scans"]


async def adopt_store(db: Database, as_of: int) -> None:
    """`db` must be on an ungated store. `as_of` is the moment that the copy shows."""
    async with aclosing(db.store.scan(_HEARTBEATS)) as documents:
        beats = [each.committed_at // 1_000 async for each in documents]
    if not beats:
        raise invalid(
            "No deployment has ever run on this store.", "Check MANGROVE_FIRESTORE_DATABASE."
        )
    if max(beats) > as_of + MINUTE:
        raise invalid(
            f"This store was written at {iso(max(beats))}, after the time that you gave.",
            "Check the time, and that MANGROVE_FIRESTORE_DATABASE names the copy.",
        )
    # A time that is too late would hide payments from `reconcile`.
    known_at = min(as_of, max(beats))

    async def work(tx: Transaction) -> None:
        if await tx.get(Importing, Importing.ID):
            raise invalid("An import into this store is unfinished.", "Finish that instead.")
        tx.overwrite(Paused(id=Paused.ID, features=PAUSED_BY_IMPORT))
        await mark_restored(tx, new_id(), known_at, known_at)
        audit(tx, "adopt", as_of=iso(known_at))

    await db.transact(work)
