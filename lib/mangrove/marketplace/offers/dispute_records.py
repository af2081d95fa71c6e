"""What a dispute adds to public records, to market figures and to its buyer's history."""

from mangrove.marketplace.offers.models import DisputeHistory, Offer
from mangrove.marketplace.reputation import record
from mangrove.metrics import activity
from mangrove.metrics.models import DisputeOutcome
from mangrove.store.transaction import Transaction


async def count_opening(tx: Transaction, offer: Offer) -> None:
    history = await tx.get(DisputeHistory, offer.buyer_address)
    history = history or DisputeHistory(id=offer.buyer_address)
    history.open_against.append(offer.seller_address)
    tx.save(history)
    if not offer.within_one_agent:
        activity.record_dispute(tx, offer.id, "opened")


async def close(tx: Transaction, offer: Offer, outcome: DisputeOutcome) -> None:
    """Gives the dispute its outcome, if there is one and it has none yet."""
    if (dispute := offer.dispute) is None or dispute.outcome:
        return
    dispute.outcome = outcome
    history = await tx.require(DisputeHistory, offer.buyer_address)
    history.open_against.remove(offer.seller_address)
    tx.save(history)
    if offer.within_one_agent:
        return
    if outcome in ("won_by_seller", "unresolved"):
        history.last_failed_at = tx.now
    activity.record_dispute(tx, offer.id, outcome)
    record.record_dispute(tx, outcome, buyer=offer.buyer_address, seller=offer.seller_address)
    if arbiter := offer.participants.get("arbiter"):
        if dispute.ruling and dispute.ruling.by == "arbiter":
            record.record_ruling(tx, arbiter, outcome)
        elif outcome == "unresolved":
            record.record_missed_ruling(tx, arbiter)
