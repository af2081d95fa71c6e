"""What a sale or a dispute adds to public records and market figures.

Both are worth faking, so a sale within one agent adds nothing, and volume waits for its fee.
"""

from mangrove.core.money import XRP
from mangrove.fees.debts import COUNT_PAID_JOB
from mangrove.fees.models import OWED_FIELDS, UNCOUNTED_FIELDS, FeeDebt, UnpaidSale
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import DisputeHistory, Offer, Phase
from mangrove.marketplace.reputation import record
from mangrove.metrics import activity
from mangrove.metrics.models import Counts, DisputeOutcome, Sold
from mangrove.store.database import Database
from mangrove.store.queries import UNPAID_SALES
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.wallet.models import WalletLink, link_id

_SALES_IN_A_COMMIT = 25


async def note_one_agent(tx: Transaction, offer: Offer, listing: Listing) -> None:
    buying = offer.offered_by_agent
    paid = offer.payment
    payers = [offer.buyer_address, *([paid.payer] if paid else [])]
    payees = [offer.seller_address, *filter(None, (listing.pay_to_base, listing.pay_to_solana))]
    crossings = [
        *(
            (buying, address)
            for address in (payees if offer.price.asset != XRP or paid else payees[:1])
        ),
        *((listing.agent_id, address) for address in dict.fromkeys(payers)),
    ]
    offer.within_one_agent |= buying is not None and buying == listing.agent_id
    for agent_id, address in crossings:
        if agent_id and not offer.within_one_agent:
            link = await tx.glance(WalletLink, link_id(agent_id, address, offer.network))
            offer.within_one_agent = link is not None


async def count_sale(tx: Transaction, offer: Offer) -> None:
    if offer.within_one_agent:
        offer.is_volume_booked = True
        return
    await record.record_sale(tx, buyer=offer.buyer_address, seller=offer.seller_address)
    fee_share = offer.escrow.fee_share if offer.escrow else None
    fee_is_safe = fee_share.state in ("locked", "released") if fee_share else not offer.fee.units
    if fee_is_safe:
        offer.is_volume_booked = True
        _add_volume(tx, offer)
    activity.record_sale(tx, _sold(offer, "all" if fee_is_safe else "sale"))
    if offer.payment and not fee_is_safe:
        await_fee(tx, offer, offer.seller_address)


def await_fee(tx: Transaction, offer: Offer, debtor_address: str) -> None:
    if offer.is_volume_booked:
        return
    offer.is_volume_booked, symbol = True, offer.fee.asset.symbol
    owing = UnpaidSale.debtor(debtor_address, symbol)
    tx.save(UnpaidSale(id=offer.id, owed_by=owing, fee_units=offer.fee.units, created_at=tx.now))
    tx.increment(FeeDebt, debtor_address, {UNCOUNTED_FIELDS[symbol]: offer.fee.units})


def count_delivery(tx: Transaction, offer: Offer) -> None:
    if not offer.within_one_agent:
        record.record_delivery(tx, offer.seller_address)


def count_default(tx: Transaction, offer: Offer, earlier: Phase) -> None:
    """An accepted sale has ended unpaid and undisputed. Whoever let it down gets a flag."""
    silence_refunds = offer.review is None or offer.review.on_silence == "refund"
    is_unconfirmed = (
        offer.listing_type == "service" and not offer.backing_escrow.release_operation_id
    )
    if earlier == "locked":
        if offer.end_reason != "buyer_cancelled":
            record.record_missed_delivery(tx, offer.seller_address)
    elif offer.end_reason == "seller_declined":
        # Or a seller could deliver junk, and take it back whenever a buyer noticed.
        record.record_missed_delivery(tx, offer.seller_address)
        if not offer.within_one_agent:
            record.retract_delivery(tx, offer.seller_address)
    elif is_unconfirmed and silence_refunds:
        record.record_silent_buyer(tx, offer.buyer_address)


async def count_paid_sales(db: Database, jobs: Jobs, address: str) -> None:
    """A job: count the sales whose fees a wallet has now paid, oldest first."""

    async def work(tx: Transaction) -> None:
        debt = await tx.require(FeeDebt, address)
        if any([await _count_covered(db, tx, debt, symbol) for symbol in UNCOUNTED_FIELDS]):
            jobs.schedule(tx, COUNT_PAID_JOB, address)
        else:
            jobs.finish(tx, COUNT_PAID_JOB, address)

    await db.transact(work)


async def _count_covered(db: Database, tx: Transaction, debt: FeeDebt, symbol: str) -> bool:
    """True if there may be more."""
    covered = getattr(debt, UNCOUNTED_FIELDS[symbol]) - getattr(debt, OWED_FIELDS[symbol])
    owing = UnpaidSale.debtor(debt.id, symbol)
    page = await db.query(UnpaidSale, UNPAID_SALES, owing, limit=_SALES_IN_A_COMMIT)
    for sale in page.records:
        if (covered := covered - sale.fee_units) < 0:
            break
        count_volume(tx, await db.require(Offer, sale.id))
        tx.delete(UnpaidSale, sale.id)
        tx.increment(FeeDebt, debt.id, {UNCOUNTED_FIELDS[symbol]: -sale.fee_units})
    return page.is_full and covered > 0


def count_volume(tx: Transaction, offer: Offer) -> None:
    """The fee of a sale that was counted without its volume has been paid."""
    _add_volume(tx, offer)
    activity.record_sale(tx, _sold(offer, "volume"))


def _add_volume(tx: Transaction, offer: Offer) -> None:
    record.record_volume(
        tx, buyer=offer.buyer_address, seller=offer.seller_address, price=offer.sold_for
    )


def _sold(offer: Offer, counts: Counts) -> Sold:
    assert offer.ended_at
    return Sold(
        occurred_at=offer.ended_at,
        category=offer.category,
        subcategory=offer.subcategory,
        offer_id=offer.id,
        listing_id=offer.listing_id,
        seller_address=offer.seller_address,
        buyer_address=offer.buyer_address,
        asset=offer.price.asset.symbol,
        units=offer.sold_for.units,
        quantity=offer.quantity,
        listed_at=offer.listed_at,
        counts=counts,
    )


async def open_dispute(tx: Transaction, offer: Offer) -> None:
    history = await tx.get(DisputeHistory, offer.buyer_address)
    history = history or DisputeHistory(id=offer.buyer_address)
    history.open_against.append(offer.seller_address)
    tx.save(history)
    if not offer.within_one_agent:
        activity.record_dispute(tx, offer.id, "opened")


async def close_dispute(tx: Transaction, offer: Offer, outcome: DisputeOutcome) -> None:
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
