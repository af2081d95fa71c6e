"""A purchase in one call: the buyer pays the seller directly, and gets the goods."""

from dataclasses import dataclass, replace

from mangrove.core.errors import MangroveError
from mangrove.core.money import share
from mangrove.core.settings import Settings
from mangrove.fees.debts import Debts
from mangrove.fees.relays import Relays
from mangrove.marketplace.instant.prices import InstantPrices, for_sale
from mangrove.marketplace.instant.replies import BoughtReply
from mangrove.marketplace.listings import stock
from mangrove.marketplace.listings.ending import close_if_sold_out
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.payloads import Payloads
from mangrove.marketplace.offers import guidance, refusals
from mangrove.marketplace.offers.counting import count_delivery
from mangrove.marketplace.offers.lifecycle import Lifecycle
from mangrove.marketplace.offers.models import InstantPayment, Offer, terms_of
from mangrove.marketplace.offers.purchases import Purchases
from mangrove.operations.models import Operation, Proof
from mangrove.operations.replies import OperationStatus
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset
from mangrove.toolkit.replies import NextAction
from mangrove.x402.models import Order, OrderRequest, Price
from mangrove.x402.product import Product, paid_fields
from mangrove.x402.wire import PaidReply, Receipt


@dataclass(eq=False)
class InstantSales(Product):
    """The item is a listing, and the order's id becomes the id of the completed offer."""

    name = "marketplace.buy"
    toolset = Toolset.MARKETPLACE
    tool = "marketplace_buy"

    _db: Database
    _lifecycle: Lifecycle
    _jobs: Jobs
    _sealer: Sealer
    _payloads: Payloads
    _purchases: Purchases
    _prices: InstantPrices
    _debts: Debts
    _relays: Relays
    _settings: Settings

    async def already_bought(self, call: Call, item: str, wallet: Proof | None) -> PaidReply | None:
        await self._prices.require_no_quote(call, await self._db.get(Listing, item))
        earlier = await self._purchases.standing(call, item, wallet.address if wallet else None)
        if earlier and earlier.status == "completed":
            return await self._owned(earlier)
        if earlier:
            raise refusals.already_offered(earlier, self._db.clock.now())
        await self._payloads.recheck_before_sale(call, item)
        return None

    async def prices(self, request: OrderRequest) -> list[Price]:
        listing = for_sale(await self._db.get(Listing, request.item), self._db.clock.now())
        refusals.require_quantity(listing, request.quantity)
        prices = await self._prices.of(listing)
        return [replace(price, units=price.units * request.quantity) for price in prices]

    def settles(self, refusal: MangroveError) -> bool:
        return refusal.code in ("LISTING_NOT_ACTIVE", "INSUFFICIENT_STOCK")

    async def admit(self, tx: Transaction, order: Order) -> None:
        listing = for_sale(await stock.to_read(tx, order.item), tx.now)
        refusals.require_quantity(listing, order.quantity)
        if order.wallet_address == listing.seller_address or order.payer == order.pay_to:
            raise refusals.self_purchase()

    async def reserve(self, tx: Transaction, order: Order) -> None:
        listing = for_sale(await stock.to_change(tx, order.item), tx.now)
        refusals.require_quantity(listing, order.quantity)
        stock.hold(tx, listing, order.id, order.quantity)

    async def fulfil(self, tx: Transaction, order: Order, tx_hash: str) -> None:
        listing = await stock.to_read(tx, order.item)
        if not order.is_reserved:
            # The payer sent it by itself. The seller has the money, so it gets its goods.
            stock.hold(tx, await stock.to_change(tx, order.item), order.id, order.quantity)
        offer = Offer(
            **terms_of(listing, tx.now),
            id=order.id,
            buyer_address=order.wallet_address,
            buyer_agent_id=order.agent_id,
            offered_by_agent=order.agent_id,
            network=self._settings.network,
            quantity=order.quantity,
            price=order.amount,
            payment=InstantPayment(
                operation_id=order.id,
                network=order.network,
                fee_units=share(order.units, self._settings.marketplace_fee_bps),
                payer=order.payer,
                tx_hash=tx_hash,
            ),
            verification=listing.verification,
            sealed_payload=listing.sealed_payload,
            created_at=tx.now,
            accepted_at=tx.now,
            delivered_at=tx.now,
        )
        # The unit is sold even if the listing has ended since it was held.
        await self._lifecycle.apply(tx, offer, "pay_instantly")
        count_delivery(tx, offer)
        tx.save(offer)
        await self._debts.book(tx, listing.seller_address, offer.fee)
        if order.chain != "xrpl":
            self._relays.count(tx, await self._debts.of(listing.seller_address), order.chain)
        close_if_sold_out(self._jobs, tx, await stock.to_read(tx, order.item))

    async def release(self, tx: Transaction, order: Order) -> None:
        stock.give_back(tx, await stock.to_change(tx, order.item), order.quantity)

    async def reply(self, order: Order, operation: Operation) -> BoughtReply:
        listing = await self._db.require(Listing, order.item)
        sale = await self._db.require(Offer, order.id) if operation.state == "done" else None
        sealed = sale.sealed_payload if sale else None
        payload = await self._sealer.open(sealed, listing.id) if sealed else None
        download = guidance.download(listing, payload) if payload else []
        rate = NextAction(
            tool="marketplace_rate",
            arguments={"offer_id": order.id, "rater_address": order.wallet_address},
            why="Add a score from 1 to 5.",
        )
        return BoughtReply(
            **paid_fields(order, operation, [*download, rate]),
            offer_id=order.id if sealed else None,
            listing_id=listing.id,
            quantity=order.quantity,
            status="completed" if sealed else "pending",
            buyer_address=order.wallet_address,
            delivery_payload=payload,
            storage_uri=listing.storage_uri,
            content_hash=listing.content_hash,
            verification=(sale or listing).verification,
            network=self._settings.network,
        )

    async def _owned(self, sale: Offer) -> BoughtReply:
        assert sale.sealed_payload
        payload, paid = await self._sealer.open(sale.sealed_payload, sale.listing_id), sale.payment
        receipt = None
        if paid:
            receipt = Receipt(transaction=paid.tx_hash, network=paid.network, payer=paid.payer)
        return BoughtReply(
            operation=OperationStatus(operation_id=sale.funding_operation_id, state="done"),
            next_actions=guidance.next_actions(sale, "buyer", self._db.clock.now(), payload),
            tx_hash=paid.tx_hash if paid else sale.backing_escrow.seller_share.end_tx_hash,
            amount=sale.price.whole,
            asset=sale.price.asset.symbol,
            receipt=receipt,
            offer_id=sale.id,
            listing_id=sale.listing_id,
            quantity=sale.quantity,
            status="completed",
            buyer_address=sale.buyer_address,
            delivery_payload=payload,
            storage_uri=sale.storage_uri,
            content_hash=sale.content_hash,
            verification=sale.verification,
            network=self._settings.network,
            already_owned=True,
        )
