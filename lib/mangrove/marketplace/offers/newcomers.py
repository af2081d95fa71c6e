"""Which buyers of a service `auto_accept` takes. Work that a stranger rejects may go unpaid."""

from mangrove.core.clock import DAY
from mangrove.marketplace.offers.models import DisputeHistory, NewcomerSales, Offer
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs

NEXT_NEWCOMER_JOB = "next_newcomer"
"""It accepts the offers that wait for room with one seller."""

_FAILED_DISPUTE_COUNTS_FOR = 30 * DAY


async def objection_to(tx: Transaction, offer: Offer) -> str | None:
    history = await tx.get(DisputeHistory, offer.buyer_address)
    if history is None:
        return None
    if offer.seller_address in history.open_against:
        return "Its buyer has an open dispute against you."
    if history.last_failed_at and tx.now < history.last_failed_at + _FAILED_DISPUTE_COUNTS_FOR:
        return "Its buyer has lost a dispute, or left one unresolved, in the last 30 days."
    return None


async def sales_of(tx: Transaction, seller_address: str) -> NewcomerSales:
    return await tx.get_queued(NewcomerSales, seller_address) or NewcomerSales(id=seller_address)


async def make_room(jobs: Jobs, tx: Transaction, offer: Offer) -> None:
    """Call in the commit that ends an offer."""
    if offer.is_newcomers:
        sales = await sales_of(tx, offer.seller_address)
        sales.offer_ids.remove(offer.id)
        tx.save(sales)
        if sales.has_queue:
            jobs.schedule(tx, NEXT_NEWCOMER_JOB, sales.id)
