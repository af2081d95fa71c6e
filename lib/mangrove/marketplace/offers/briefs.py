"""What a buyer adds to an offer for a service: its inputs, and its choice of arbiter."""

from dataclasses import dataclass

from mangrove.core.errors import invalid
from mangrove.goods.service import Goods
from mangrove.marketplace.listings import hiring
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers import deadlines, refusals, sealed_files
from mangrove.marketplace.offers.arguments import MakeOfferArguments, asset_held_by
from mangrove.marketplace.offers.models import Offer
from mangrove.secrets.sealing import Sealer
from mangrove.store.database import Database
from mangrove.toolkit.call import Call
from mangrove.wallet.links import WalletLinks


@dataclass(eq=False)
class Briefs:
    _db: Database
    _links: WalletLinks
    _goods: Goods
    _sealer: Sealer
    _network: str

    async def visible(self, call: Call, listing_id: str, address: str | None) -> Listing:
        """A quote is for one wallet, whose agent may also pay for it on the other chain."""
        found = await self._db.get(Listing, listing_id)
        quoted = found.buyer_address if found else None
        is_elsewhere = quoted and (not address or asset_held_by(address) != asset_held_by(quoted))
        if quoted and is_elsewhere:
            is_own = await self._links.is_linked(call.agent_id, quoted, self._network)
            address = quoted if is_own else address
        return refusals.require_visible(found, address)

    async def require_sound(
        self, call: Call, args: MakeOfferArguments, address: str | None
    ) -> Listing:
        """Publishing froze all that this reads, so it need not share the offer's commit."""
        listing = await self.visible(call, args.listing_id, address)
        if listing.listing_type == "static" and (args.inputs or args.arbiter_address):
            raise invalid(
                "A file takes no inputs, and is never disputed.",
                "Leave out inputs and arbiter_address.",
            )
        parties = listing.seller_address, listing.pay_to_base, address
        for agent_id in filter(None, (call.agent_id, listing.agent_id)):
            arbiter = _agreed_arbiter(listing, args)
            await hiring.require_neutral(self._links, self._network, arbiter, agent_id, *parties)
        if listing.status(self._db.clock.now()) == "active":
            await sealed_files.require_fit(
                self._goods, call, "inputs", args.inputs, listing.input_schema
            )
        return listing

    async def add(self, offer: Offer, listing: Listing, args: MakeOfferArguments) -> None:
        if listing.listing_type == "service":
            deadline, arbiter = offer.backing_escrow.deadline, _agreed_arbiter(listing, args)
            offer.review = deadlines.review_until(deadline, listing.on_silence, arbiter)
        if args.inputs:
            offer.sealed_inputs = await self._sealer.seal(args.inputs, offer.sealed_at("inputs"))

    async def is_the_same(self, offer: Offer, listing: Listing, args: MakeOfferArguments) -> bool:
        sealed = offer.sealed_inputs
        inputs = await self._sealer.open(sealed, offer.sealed_at("inputs")) if sealed else None
        arbiter = offer.review.arbiter_address if offer.review else None
        return (inputs, arbiter) == (args.inputs, _agreed_arbiter(listing, args))


def _agreed_arbiter(listing: Listing, args: MakeOfferArguments) -> str | None:
    return args.arbiter_address if args.arbiter_address == listing.arbiter_address else None
