"""Tells the past buyers of a file that its listing has been replaced."""

from functools import partial
from typing import ClassVar

from mangrove.agents.inbox import notify
from mangrove.core.clock import DAY
from mangrove.core.ids import digest
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.replies import see_successor
from mangrove.marketplace.listings.succession import ANNOUNCE_SUCCESSOR_JOB
from mangrove.marketplace.offers.models import Offer, statuses_in
from mangrove.store.database import Database
from mangrove.store.queries import OFFERS_OF_LISTING
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs


class SuccessorNotice(Record):
    """That one buyer has been told of one replaced listing."""

    collection: ClassVar[str] = "successor_notices"

    purge_at: int


_REMEMBERED_FOR = 30 * DAY


async def announce_successor(db: Database, jobs: Jobs, listing_id: str) -> None:
    earlier = await db.require(Listing, listing_id)
    assert earlier.replaced_by_id
    successor = await db.require(Listing, earlier.replaced_by_id)
    event = {
        "listing_id": earlier.id,
        "replaced_by_listing_id": successor.id,
        "is_new_version": successor.content_hash != earlier.content_hash,
    }

    async def tell_once(buyer: str, tx: Transaction) -> None:
        if not await tx.get(SuccessorNotice, notice_id := digest(listing_id, buyer)):
            tx.save(SuccessorNotice(id=notice_id, purge_at=tx.now + _REMEMBERED_FOR))
            notify(tx, buyer, "listing.replaced", event, [see_successor(successor.id)])

    # A sale that is under way is for the earlier file too.
    for status in statuses_in("locked", "delivered", "paid"):
        async for offer in db.scan(Offer, OFFERS_OF_LISTING, listing_id, status):
            await db.transact(partial(tell_once, offer.buyer_address))
    await db.write(lambda tx: jobs.finish(tx, ANNOUNCE_SUCCESSOR_JOB, listing_id))
