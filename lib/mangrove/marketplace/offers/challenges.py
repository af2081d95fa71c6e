"""An offer that is paid as an x402 challenge. Nothing is stored until the payment comes."""

from dataclasses import dataclass

from mangrove.core.clock import MINUTE
from mangrove.core.errors import MangroveError, invalid
from mangrove.core.ids import digest
from mangrove.core.networks import require_home
from mangrove.escrow.port import SentHold, TakesX402
from mangrove.escrow.service import Escrows
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers import refusals
from mangrove.marketplace.offers.arguments import MakeOfferArguments, asset_held_by
from mangrove.marketplace.offers.briefs import Briefs
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.offering import Offering, PaidAhead
from mangrove.marketplace.offers.pricing import Pricing
from mangrove.marketplace.timetable import escrow_lasts
from mangrove.operations.models import Claim, Operation, Proof
from mangrove.operations.replies import MoneyReply
from mangrove.operations.service import Operations
from mangrove.store.database import Database
from mangrove.toolkit.call import Call
from mangrove.wallet.links import WalletLinks
from mangrove.x402 import wire
from mangrove.x402.port import InvalidPaymentError

_TOOL = "marketplace_make_offer"
_CHALLENGE_LASTS = 10 * MINUTE
_WAYS_TO_PAY = "Or pass a wallet on Base as buyer_address, linked or with its seed."


@dataclass(eq=False)
class Challenges:
    _db: Database
    _operations: Operations
    _escrows: Escrows
    _offering: Offering
    _briefs: Briefs
    _pricing: Pricing
    _links: WalletLinks
    _network: str

    async def make_offer(self, call: Call, args: MakeOfferArguments) -> MoneyReply:
        require_home(self._network, args.network)
        raw = call.meta.get(wire.PAYMENT_KEY) or args.payment
        if raw is None and not await self._needs_challenge(call, args):
            return await self._offering.make_offer(call, args)
        listing = await self._briefs.visible(call, args.listing_id, None)
        priced = await self._pricing.of(listing, args)
        rail = self._escrows.rail_on(priced.price.asset.chain)
        if not isinstance(rail, TakesX402):
            raise invalid(
                "An escrow in XRP is not paid by x402.", "Leave the payment out, or offer in USDC."
            )
        fault = None
        try:
            if raw is not None:
                return await self._paid(call, args, listing, rail.read_payment(raw))
        except InvalidPaymentError as error:
            fault = error
        await self._briefs.require_sound(call, args, None)
        self._offering.require_for_sale(listing, args)
        nobody, now = Proof("", self._network, linked=False), self._db.clock.now()
        escrow = self._offering.draft("", nobody, listing, priced, now)
        accepts = await rail.requirements(escrow, _reference(call, args))
        raise wire.ChallengeError(_TOOL, [accepts], fault, _WAYS_TO_PAY)

    async def offer_again(
        self, call: Call, args: MakeOfferArguments, operation_id: str
    ) -> MoneyReply:
        if args.buyer_wallet_seed:
            return await self._offering.offer_again(call, args, operation_id)
        await self._operations.require_visible(call, operation_id)
        return await self._operations.answer(call, operation_id)

    async def _needs_challenge(self, call: Call, args: MakeOfferArguments) -> bool:
        if (address := args.buyer_address) is None:
            if args.buyer_wallet_seed:
                raise invalid("buyer_wallet_seed needs buyer_address.", "Add the wallet's address.")
            return True
        if args.buyer_wallet_seed or asset_held_by(address) == "XRP":
            return False
        return not await self._links.is_linked(call.agent_id, address, self._network)

    async def _paid(
        self, call: Call, args: MakeOfferArguments, listing: Listing, sent: SentHold
    ) -> MoneyReply:
        if claim := await self._db.get(Claim, sent.claim_id):
            return await self._paid_earlier(call, args, claim)
        if args.buyer_address not in (None, sent.payer):
            raise InvalidPaymentError("invalid_payload", "Its payer is not buyer_address.")
        made_at = sent.deadline - escrow_lasts(listing.listing_type, listing.delivery_window_hours)
        if not 0 <= self._db.clock.now() - made_at <= _CHALLENGE_LASTS:
            raise InvalidPaymentError("invalid_payload", "Its challenge is over 10 minutes old.")
        linked = await self._links.is_linked(call.agent_id, sent.payer, self._network)
        buyer = Proof(sent.payer, self._network, linked, presigned=True)
        paid = PaidAhead(sent, _reference(call, args), made_at)
        try:
            return await self._offering.make_offer(call, args, buyer, paid)
        except MangroveError as error:
            # A twin of this call may have just made the offer.
            if claim := await self._db.get(Claim, sent.claim_id):
                return await self._paid_earlier(call, args, claim)
            if error.code == "SIGNED_TRANSACTION_INVALID":
                raise InvalidPaymentError("invalid_signature", error.message) from None
            raise

    async def _paid_earlier(self, call: Call, args: MakeOfferArguments, claim: Claim) -> MoneyReply:
        funding = await self._db.get(Operation, claim.operation_id)
        offer = await self._db.get(Offer, funding.subject) if funding else None
        if not offer or (offer.offered_by_agent, offer.listing_id) != (
            call.agent_id,
            args.listing_id,
        ):
            raise refusals.payment_used()
        return await self.offer_again(call, args, claim.operation_id)


def _reference(call: Call, args: MakeOfferArguments) -> str:
    """The payment is signed over this, so it is good for no other agent and no other order."""
    order = args.listing_id, args.quantity, args.inputs or "", args.arbiter_address or ""
    return digest(call.agent_id, *order)
