"""Rewrites the records of earlier formats. Run again after a kill, it skips what is done."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, suppress
from functools import partial
from typing import Any

from mangrove.admin.audit import audit
from mangrove.agents.models import ApiKey
from mangrove.agents.revocations import Revocations
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.payloads import Payloads
from mangrove.marketplace.reputation.models import Rating
from mangrove.marketplace.reputation.record import recount_rating
from mangrove.registry import Services
from mangrove.store.records import NewerFormatError, Record
from mangrove.store.transaction import Transaction

Chore = Callable[[Transaction, Any], Awaitable[None]]
"""What a record of an earlier format needs that reading it alone cannot do."""


def record_kinds(base: type[Record] = Record) -> Iterator[type[Record]]:
    for kind in base.__subclasses__():
        if "collection" in vars(kind) and kind.__module__.startswith("mangrove."):
            yield kind
        yield from record_kinds(kind)


async def migrate(services: Services) -> Counter[str]:
    """Gives how many records it rewrote, by collection."""
    db, chores, rewritten = services.db, _chores(services), Counter[str]()

    async def rewrite(kind: type[Record], record_id: str, tx: Transaction) -> None:
        if record := await tx.get(kind, record_id):
            if chore := chores.get(kind):
                await chore(tx, record)
            tx.save(record)

    for kind in record_kinds():
        if kind.format_version == 1:
            continue
        async with aclosing(db.store.scan([kind.collection])) as documents:
            async for document in documents:
                is_of_kind = getattr(kind, "ID", document.key.id) == document.key.id
                if is_of_kind and kind.is_outdated(document):
                    with suppress(NewerFormatError):
                        await db.transact(partial(rewrite, kind, document.key.id))
                        rewritten[kind.collection] += 1

    await db.write(lambda tx: audit(tx, "migrate", records=rewritten.total()))
    return rewritten


def _chores(services: Services) -> dict[type[Record], Chore]:
    async def log_revocation(tx: Transaction, key: ApiKey) -> None:
        if key.revoked_at is not None:
            services.get(Revocations).record(tx, "key", key.id, key.revoked_at)

    async def keep_a_copy(tx: Transaction, listing: Listing) -> None:
        if listing.recheck and listing.status(tx.now) == "active":
            services.get(Payloads).begin_recheck(tx, listing)

    return {ApiKey: log_revocation, Listing: keep_a_copy, Rating: recount_rating}
