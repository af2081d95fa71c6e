"""Making an offer: the buyer's checks, its signatures, and telling the seller."""

from dataclasses import dataclass

from mangrove.core.clock import DAY, SECOND
from mangrove.core.ids import new_id
from mangrove.escrow.models import Escrow
from mangrove.escrow.port import SentHold
from mangrove.escrow.service import Escrows
from mangrove.fees.debts import Debts
from mangrove.goods.gateways import Gateways
from mangrove.marketplace.listings import stock
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.payloads import Payloads
from mangrove.marketplace.offers import counting, refusals, voids
from mangrove.marketplace.offers.arguments import MakeOfferArguments
from mangrove.marketplace.offers.auto_accept import AutoAccept
from mangrove.marketplace.offers.briefs import Briefs
from mangrove.marketplace.offers.deadlines import SINGLE_ITEM_HELD_FOR
from mangrove.marketplace.offers.lifecycle import take_stock, tell
from mangrove.marketplace.offers.models import Commitment, Offer, OpenOffers, terms_of
from mangrove.marketplace.offers.parties import Parties
from mangrove.marketplace.offers.pricing import Priced, Pricing
from mangrove.marketplace.offers.purchases import Purchases
from mangrove.marketplace.offers.settlement import Settlement
from mangrove.marketplace.offers.views import Views
from mangrove.marketplace.timetable import OFFER_LASTS, escrow_lasts
from mangrove.operations.models import Operation, Proof
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import MoneyReply
from mangrove.operations.service import Operations
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset


@dataclass(frozen=True)
class PaidAhead:
    """The answer to an x402 challenge, which was made at `made_at` for the order `reference`."""

    sent: SentHold
    reference: str
    made_at: int


@dataclass(eq=False)
class Offering(OperationHandler):
    """It handles the operation that holds the buyer's signatures."""

    toolset = Toolset.MARKETPLACE
    # We need the signed transactions themselves, so there is nothing to watch the chain for.
    follows_unsigned = False

    _db: Database
    _operations: Operations
    _parties: Parties
    _pricing: Pricing
    _purchases: Purchases
    _payloads: Payloads
    _gateways: Gateways
    _escrows: Escrows
    _debts: Debts
    _settlement: Settlement
    _briefs: Briefs
    _auto_accept: AutoAccept
    _views: Views
    _max_open_offers: int

    async def make_offer(
        self,
        call: Call,
        args: MakeOfferArguments,
        payer: Proof | None = None,
        paid: PaidAhead | None = None,
    ) -> MoneyReply:
        buyer, listing_id = payer or await self._prove(call, args), args.listing_id
        earlier = await self._purchases.standing(call, listing_id, buyer.address)
        if earlier and earlier.status == "completed":
            return await self._views.owned(earlier)
        if earlier:
            raise refusals.already_offered(earlier, self._db.clock.now())
        listing = await self._briefs.require_sound(call, args, buyer.address)
        priced = await self._pricing.of(listing, args)
        if listing.listing_type == "static":
            await self._payloads.recheck_before_sale(call, listing_id)
        async with self._operations.repeats.refusing(
            call, "offer", buyer.address, listing_id, args.quantity, (args.inputs or "").strip()
        ):
            operation_id = await self._db.transact(
                lambda tx: self._begin(tx, call, buyer, args, priced, paid)
            )
        return await self._operations.resume(call, operation_id, buyer)

    async def offer_again(
        self, call: Call, args: MakeOfferArguments, operation_id: str
    ) -> MoneyReply:
        return await self._operations.resume(call, operation_id, await self._prove(call, args))

    async def _prove(self, call: Call, args: MakeOfferArguments) -> Proof:
        assert args.buyer_address
        return await self._parties.prove_wallet(call, args.buyer_address, args.buyer_wallet_seed)

    def require_for_sale(self, listing: Listing, args: MakeOfferArguments) -> None:
        refusals.require_active(listing, self._db.clock.now())
        refusals.require_quantity(listing, args.quantity)
        if args.require_verified:
            self._require_verifiable(listing)

    def draft(
        self, offer_id: str, buyer: Proof, listing: Listing, priced: Priced, made_at: int
    ) -> Escrow:
        made_at -= made_at % SECOND
        deadline = made_at + escrow_lasts(listing.listing_type, listing.delivery_window_hours)
        return self._escrows.draft(
            offer_id, buyer, priced.payee, priced.price, made_at + OFFER_LASTS, deadline
        )

    async def _begin(
        self,
        tx: Transaction,
        call: Call,
        buyer: Proof,
        args: MakeOfferArguments,
        priced: Priced,
        paid: PaidAhead | None,
    ) -> str:
        listing = await stock.to_read(tx, args.listing_id)
        if buyer.address in (listing.seller_address, priced.payee):
            raise refusals.self_purchase()
        book = await tx.get(OpenOffers, buyer.address) or OpenOffers(id=buyer.address)
        if earlier := next((c for c in book.commitments if c.listing_id == listing.id), None):
            return await self._earlier_to_sign(tx, call, buyer, earlier.offer_id, args)
        self.require_for_sale(listing, args)
        await self._debts.require_no_waste(buyer.address)
        if len(book.commitments) >= self._max_open_offers:
            raise refusals.too_many_offers(self._max_open_offers)

        offer_id = new_id()
        escrow = self.draft(offer_id, buyer, listing, priced, paid.made_at if paid else tx.now)
        await voids.require_few(self._db, escrow, call.agent_id, "buyer")
        # The balance is read after the book, so money locked in between shows in one of them.
        promised = sum(each.units for each in book.commitments)
        funding, cost = await self._escrows.fund(tx, buyer, escrow, promised)
        if paid:
            await self._escrows.adopt(tx, escrow, funding, paid.sent, paid.reference)
        book.commitments.append(Commitment(offer_id=offer_id, listing_id=listing.id, units=cost))
        tx.save(book)

        request = await self._db.get(Listing, listing.request_id) if listing.request_id else None
        offer = Offer(
            **terms_of(listing, tx.now, request),
            id=offer_id,
            buyer_address=buyer.address,
            network=buyer.network,
            quantity=args.quantity,
            price=priced.price,
            escrow=escrow,
            require_verified=args.require_verified,
            offered_by_agent=call.agent_id,
            offered_by_key=call.key_id,
            buyer_agent_id=call.agent_id if paid and not buyer.linked else None,
            created_at=tx.now,
        )
        await self._briefs.add(offer, listing, args)
        await counting.note_one_agent(tx, offer, listing)
        await self._settlement.advance(tx, offer)
        await self._operations.begin(tx, call, buyer, funding, offer.total)
        if paid:
            await self._operations.attach_signed(tx, funding, [paid.sent.signature])
        return funding.id

    async def _earlier_to_sign(
        self, tx: Transaction, call: Call, buyer: Proof, offer_id: str, args: MakeOfferArguments
    ) -> str:
        """Repeating an unsigned offer with the seed signs it. Any other second offer is refused."""
        offer, listing = (
            await tx.require(Offer, offer_id),
            await tx.require(Listing, args.listing_id),
        )
        is_same = offer.quantity == args.quantity and await self._briefs.is_the_same(
            offer, listing, args
        )
        if offer.funded or buyer.key is None or not is_same:
            raise refusals.already_offered(offer, tx.now)
        await call.remember(tx, offer.funding_operation_id)
        offer.require_verified |= args.require_verified
        tx.save(offer)
        return offer.funding_operation_id

    def _require_verifiable(self, listing: Listing) -> None:
        if listing.listing_type == "static" and listing.verification != "verified":
            known = listing.check.cause if listing.check.is_hopeless else None
            if cause := known or self._gateways.why_never_checked(listing.storage_uri or ""):
                raise refusals.never_verifiable(cause)

    async def renew(self, tx: Transaction, operation: Operation) -> bool:
        offer = await tx.require(Offer, operation.subject)
        escrow = offer.backing_escrow
        await self._escrows.rail_of(escrow).plan_again(tx, escrow, operation)
        tx.save(offer)
        return True

    async def on_signed(self, tx: Transaction, operation: Operation) -> None:
        offer = await tx.require(Offer, operation.subject)
        if tx.now >= offer.expires_at:
            raise refusals.not_pending(offer, "buyer", tx.now)
        listing = await stock.to_read(tx, offer.listing_id)
        refusals.require_active(listing, tx.now)
        refusals.require_quantity(listing, offer.quantity)
        # Once a day at most, so that nobody keeps an item off sale by offering again.
        held_at = listing.held_for_offer_at
        if listing.quantity == 1 and (held_at is None or tx.now >= held_at + DAY):
            listing.held_for_offer_at = tx.now
            take_stock(tx, offer, listing, tx.now + SINGLE_ITEM_HELD_FOR)
        offer.backing_escrow.is_signed = True
        await self._settlement.advance(tx, offer)

    async def on_settled(self, tx: Transaction, operation: Operation) -> None:
        offer = await tx.require(Offer, operation.subject)
        escrow = offer.backing_escrow
        await self._escrows.rail_of(escrow).record(tx, escrow, operation)
        if offer.status == "pending" and not operation.failure:
            await self._announce(tx, offer)
        operation.follow_up_id = await self._settlement.advance(tx, offer)

    async def _announce(self, tx: Transaction, offer: Offer) -> None:
        """Tell the seller of a funded offer, and accept it if the listing says to."""
        listing, cause = await stock.to_read(tx, offer.listing_id), None
        if listing.state == "cancelled":
            await self._settlement.apply(tx, offer, "cancel_listing")
        elif listing.is_sold_out and not offer.holds_stock:
            await self._settlement.apply(tx, offer, "sold_out")
        elif listing.accepts_by_itself and not offer.backing_escrow.lock_operation_id:
            cause = await self._auto_accept.accept(tx, offer)
        if offer.status == "pending":
            tell(tx, offer, "offer.received", "seller", cause=cause)

    async def was_undone(self, operation: Operation) -> bool:
        return (await self._db.require(Offer, operation.subject)).fell_through

    async def report(self, operation: Operation) -> MoneyReply:
        return await self._views.offered(operation)
