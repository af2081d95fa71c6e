"""The lines that come from Mangrove's own records: the betting account, and the other chains."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from mangrove.chains.evm import addresses as evm
from mangrove.core.clock import DAY
from mangrove.dex.adapter import SWAP_STEP
from mangrove.dex.models import Swap
from mangrove.dex.swaps import SWAP
from mangrove.fees.service import FeePayments
from mangrove.marketplace.instant.service import InstantSales
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import Offer
from mangrove.operations.evm.driver import driver_name
from mangrove.operations.models import Operation
from mangrove.predictions.funds.currency import Currency
from mangrove.predictions.ledger.models import Entry, EntryKind
from mangrove.predictions.markets.models import Market
from mangrove.statements.models import MAX_ENTRIES, Line, LineKind, Period, too_long
from mangrove.store.database import Database
from mangrove.store.port import Query
from mangrove.store.queries import JOURNAL_BETWEEN, OFFERS_OF_PARTY_BETWEEN, OPERATIONS_BETWEEN
from mangrove.store.records import Record
from mangrove.wallet.purses.choosing import Purses, asset_named
from mangrove.wallet.sending import SENDS
from mangrove.x402.models import Order
from mangrove.x402.port import driver_name as x402_driver_name

R = TypeVar("R", bound=Record)

_READ_TOGETHER = 200
# A swap or a payment lands within this of being asked for.
_LANDS_WITHIN = DAY
_ESCROW_ENDS_WITHIN = 10 * DAY
_X402 = (x402_driver_name("base"), x402_driver_name("solana"))
_OTHER_DRIVERS = [*map(driver_name, ("ethereum", "base")), "solana", *_X402]
_KINDS: dict[EntryKind, LineKind] = {
    "deposit": "deposit",
    "bet": "bet",
    "claim": "winnings",
    "withdrawal": "withdrawal",
    "withdrawal_failed": "refund",
}


async def by_id(db: Database, kind: type[R], record_ids: Iterable[str]) -> dict[str, R]:
    wanted, found = sorted(set(record_ids)), dict[str, R]()
    for start in range(0, len(wanted), _READ_TOGETHER):
        records = await db.get_many(kind, wanted[start : start + _READ_TOGETHER])
        found |= {record.id: record for record in records if record}
    return found


def swap_title(swap: Swap) -> str:
    return f"{swap.quote.sell.symbol} for {swap.quote.buy.symbol} on {swap.quote.venue_id}"


async def betting_lines(
    db: Database, currency: Currency, address: str, period: Period
) -> list[Line]:
    entries = [
        each
        for each in await _within(db, Entry, JOURNAL_BETWEEN, address, period)
        if each.change_units
    ]
    if not entries or (asset := await currency.asset()) is None:
        return []
    markets = await by_id(db, Market, (each.references.get("marketId", "") for each in entries))
    return [
        Line(
            at=entry.created_at,
            kind=_KINDS[entry.kind],
            title=market.details
            if (market := markets.get(entry.references.get("marketId", "")))
            else "Betting account",
            account="betting",
            address=address,
            asset=asset,
            net_units=entry.change_units,
            reference=entry.references.get("marketId") or entry.references.get("operation_id"),
            tx_hash=entry.references.get("tx_hash"),
        )
        for entry in entries
    ]


async def usdc_sale_lines(db: Database, address: str, period: Period) -> list[Line]:
    """Its instant sales in USDC, and both sides of its escrows on Base."""
    earlier = Period(period.start_at - _ESCROW_ENDS_WITHIN, period.end_at)
    views = [Offer.view(address, "seller", "completed")]
    if evm.is_address(address):
        views.append(Offer.view(address, "buyer", None))
    offers = [
        each
        for each in await _within(db, Offer, OFFERS_OF_PARTY_BETWEEN, views, earlier)
        if each.price.asset.chain != "xrpl" and (each.escrow or each.seller_address == address)
    ]
    listings = await by_id(db, Listing, (offer.listing_id for offer in offers))
    orders = await by_id(db, Order, (offer.id for offer in offers if offer.payment))
    lines = []
    for offer in offers:
        is_seller = offer.seller_address == address
        line = Line(
            at=offer.created_at,
            kind="sale",
            title=listings[offer.listing_id].title,
            address=address,
            asset=offer.price.asset,
            net_units=offer.price.units,
            counterparty=offer.buyer_address if is_seller else offer.seller_address,
            reference=offer.id,
        )
        if offer.payment:
            paid_to, tx_hash = orders[offer.id].pay_to, offer.payment.tx_hash
            lines.append(
                replace(line, address=paid_to, fee_owed_units=offer.fee.units, tx_hash=tx_hash)
            )
        else:
            lines += _escrow_lines(line, offer, is_seller=is_seller)
    return [line for line in lines if period.holds(line.at)]


def _escrow_lines(line: Line, offer: Offer, *, is_seller: bool) -> Iterator[Line]:
    escrow, ended_at = offer.backing_escrow, offer.ended_at or offer.created_at
    sold, returned = escrow.seller_share, escrow.refunded_share
    if is_seller:
        paid = replace(line, at=ended_at, address=sold.payee, tx_hash=sold.end_tx_hash)
        yield replace(paid, net_units=sold.units, fee_units=escrow.fee.units)
    elif sold.state in ("locked", "released", "refunded"):
        locked = replace(line, at=offer.accepted_at or ended_at, tx_hash=sold.lock_tx_hash)
        yield replace(locked, kind="purchase", net_units=-escrow.total.units)
        if units := sum(each.units for each in escrow.shares if each.state == "refunded"):
            yield replace(
                line, at=ended_at, kind="refund", net_units=units, tx_hash=returned.end_tx_hash
            )


async def usdc_payment_lines(
    db: Database, operations: list[Operation], period: Period
) -> list[Line]:
    paid = [each for each in operations if each.state == "done" and period.holds(each.created_at)]
    orders = await by_id(db, Order, (each.id for each in paid))
    listings = await by_id(
        db, Listing, (each.item for each in orders.values() if each.product == InstantSales.name)
    )
    lines = []
    for operation in paid:
        order, outcome = orders[operation.id], operation.steps[0].outcome
        is_fee, listing = order.product == FeePayments.name, listings.get(order.item)
        lines.append(
            Line(
                at=operation.created_at,
                kind="fee" if is_fee else "purchase",
                title=listing.title
                if listing
                else "Fees that were owed"
                if is_fee
                else "Metrics calls",
                address=order.payer,
                asset=order.amount.asset,
                net_units=-order.units,
                fee_units=order.units if is_fee else 0,
                counterparty=order.pay_to,
                reference=order.id,
                tx_hash=outcome.tx_hash if outcome else None,
            )
        )
    return lines


async def swap_lines(db: Database, operations: list[Operation], period: Period) -> list[Line]:
    swaps, lines = await by_id(db, Swap, (each.id for each in operations)), []
    for operation in operations:
        swap = swaps[operation.id]
        if not (swap.fill and swap.confirmed_at and period.holds(swap.confirmed_at)):
            continue
        quote, outcome = (
            swap.quote,
            next(each for each in operation.steps if each.name == SWAP_STEP).outcome,
        )
        lines += [
            Line(
                at=swap.confirmed_at,
                kind="swap",
                title=swap_title(swap),
                address=operation.wallet_address,
                asset=asset,
                net_units=units,
                fee_units=swap.fill.fee_units if asset == quote.pricing.fee_asset else 0,
                reference=swap.id,
                tx_hash=outcome.tx_hash if outcome else None,
            )
            for asset, units in (
                (quote.sell, -swap.fill.total_cost_units),
                (quote.buy, swap.fill.output_units),
            )
        ]
    return lines


def transfer_lines(purses: Purses, operations: list[Operation], period: Period) -> Iterator[Line]:
    for operation in operations:
        intent, outcome = operation.intent, operation.steps[0].outcome
        if intent and outcome and operation.state == "done" and period.holds(operation.created_at):
            ((destination, units),) = intent.payments.items()
            yield Line(
                at=operation.created_at,
                kind="transfer",
                title="Sent",
                address=operation.wallet_address,
                asset=asset_named(purses.of_driver(operation.chain).listed, intent.token),
                net_units=-units,
                counterparty=destination,
                reference=operation.id,
                tx_hash=outcome.tx_hash,
            )


async def other_chains_lines(
    db: Database, purses: Purses, address: str, period: Period
) -> list[Line]:
    """A wallet's swaps, sends and x402 payments, but for those on the XRP Ledger."""
    earlier = Period(period.start_at - _LANDS_WITHIN, period.end_at)
    found = await _within(db, Operation, OPERATIONS_BETWEEN, address, earlier, _OTHER_DRIVERS)
    return [
        *await swap_lines(db, [each for each in found if each.kind == SWAP], period),
        *transfer_lines(purses, [each for each in found if each.kind in SENDS], period),
        *await usdc_payment_lines(db, [each for each in found if each.chain in _X402], period),
    ]


async def _within(
    db: Database,
    kind: type[R],
    query: Query,
    owner: str | list[str],
    period: Period,
    *more: list[str],
) -> list[R]:
    records: list[R] = []
    async for record in db.scan(kind, query, owner, *more, period.start_at, period.end_at - 1):
        records.append(record)
        if len(records) > MAX_ENTRIES:
            raise too_long()
    return records
