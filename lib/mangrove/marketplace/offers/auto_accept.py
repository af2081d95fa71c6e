"""Accepts offers for a seller whose listing says to."""

from dataclasses import dataclass

from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.marketplace.listings import stock
from mangrove.marketplace.offers import newcomers
from mangrove.marketplace.offers.lifecycle import tell
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.service import Sales
from mangrove.marketplace.reputation.models import Reputation
from mangrove.store.database import Database
from mangrove.store.queries import OFFERS_AWAITING_ROOM
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs


@dataclass(eq=False)
class AutoAccept:
    _db: Database
    _jobs: Jobs
    _sales: Sales
    _max_newcomers: int

    async def accept(self, tx: Transaction, offer: Offer) -> str | None:
        """Gives the cause, for the seller, if it does not. The caller saves the offer."""
        if offer.listing_type != "service":
            return await self._lock(tx, offer)
        if objection := await newcomers.objection_to(tx, offer):
            return f"It was not accepted for you. {objection}"
        record = await self._db.get(Reputation, offer.buyer_address)
        if record and record.purchases:
            return await self._lock(tx, offer)
        sales = await newcomers.sales_of(tx, offer.seller_address)
        tx.save(sales)
        if len(sales.offer_ids) >= self._max_newcomers:
            offer.awaits_room_with, sales.has_queue = offer.seller_address, True
            return (
                f"You have {len(sales.offer_ids)} sales open with buyers who have never paid for "
                "anything, so it is accepted for you once one of them ends."
            )
        cause = await self._lock(tx, offer)
        if cause is None and not offer.fell_through:
            offer.is_newcomers = True
            sales.offer_ids.append(offer.id)
        return cause

    async def take_next(self, seller_address: str) -> None:
        """The job: the longest wait first, one offer in a commit."""

        async def take_one(tx: Transaction) -> bool:
            sales = await newcomers.sales_of(tx, seller_address)
            tx.save(sales)
            queue = await self._db.query(
                Offer, OFFERS_AWAITING_ROOM, seller_address, "pending", limit=1
            )
            sales.has_queue = bool(queue.records)
            if not sales.has_queue or len(sales.offer_ids) >= self._max_newcomers:
                self._jobs.finish(tx, newcomers.NEXT_NEWCOMER_JOB, seller_address)
                return False
            offer = await tx.require(Offer, queue.records[0].id)
            offer.awaits_room_with = None
            listing = await stock.to_read(tx, offer.listing_id)
            is_waiting = offer.status == "pending" and not offer.backing_escrow.lock_operation_id
            if is_waiting and listing.accepts_by_itself and (cause := await self.accept(tx, offer)):
                tell(tx, offer, "offer.received", "seller", cause=cause)
            tx.save(offer)
            return True

        while await self._db.transact(take_one):
            pass

    async def _lock(self, tx: Transaction, offer: Offer) -> str | None:
        try:
            await self._sales.lock(tx, offer)
        except MangroveError as refusal:
            # An outage passes, so the job tries again. A spent budget lasts all day.
            if isinstance(refusal, UnavailableError) and refusal.code != "SERVICE_PAUSED":
                raise
            return f"It was not accepted for you. {refusal.message}"
        return None
