"""Deletes a copy once its file is off sale, no offer is open, and its last buyer has had a week."""

from dataclasses import dataclass

from mangrove.core.clock import DAY
from mangrove.marketplace.listings.copies import GRACE, RETAIN_JOB, Copies
from mangrove.marketplace.listings.models import KEPT_AFTER_PAYMENT, Copy, Listing
from mangrove.marketplace.offers.models import OPEN_PHASES, Offer, statuses_in
from mangrove.store.database import Database
from mangrove.store.queries import OFFERS_LAST_ENDED, OFFERS_OF_LISTING
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs


@dataclass(eq=False)
class Retention:
    _db: Database
    _jobs: Jobs
    _copies: Copies

    async def look(self, listing_id: str) -> None:
        async def work(tx: Transaction) -> None:
            listing, copy = await tx.require(Listing, listing_id), await tx.get(Copy, listing_id)
            if copy and (until := await self._needed_until(listing, tx.now)) > tx.now:
                self._jobs.schedule(tx, RETAIN_JOB, listing_id, until)
                return
            if copy:
                self._copies.drop(tx, copy)
            if listing.verification == "verified":
                listing.lose_copy()
                tx.save(listing)
            self._jobs.finish(tx, RETAIN_JOB, listing_id)

        await self._db.transact(work)

    async def _needed_until(self, listing: Listing, now: int) -> int:
        if listing.status(now) == "active" or await self._has_open_offer(listing):
            return now + DAY
        # Asked second, so that an offer which completes in between is in one answer or the other.
        paid = await self._db.query(Offer, OFFERS_LAST_ENDED, listing.id, "completed", limit=1)
        return max(
            listing.updated_at + (DAY if listing.state == "draft" else GRACE),
            (listing.expires_at or 0) + GRACE if listing.status(now) == "expired" else 0,
            *((offer.ended_at or 0) + KEPT_AFTER_PAYMENT for offer in paid.records),
        )

    async def _has_open_offer(self, listing: Listing) -> bool:
        for status in statuses_in(*OPEN_PHASES):
            page = await self._db.store.query(OFFERS_OF_LISTING, [listing.id, status], limit=1)
            if page.documents:
                return True
        return False
