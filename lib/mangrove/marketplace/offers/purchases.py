"""Which sales an agent is the buyer of."""

from dataclasses import dataclass

from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import Offer
from mangrove.operations.models import Operation
from mangrove.operations.service import Operations
from mangrove.store.database import Database
from mangrove.store.queries import OFFERS_FOR_FILE
from mangrove.toolkit.call import Call
from mangrove.wallet.links import MAX_LINKS, WalletLinks

_NEWEST_LOOKED_AT = 20


@dataclass(eq=False)
class Purchases:
    _db: Database
    _links: WalletLinks
    _operations: Operations

    async def is_buyer_without_link(self, agent_id: str, offer: Offer) -> bool:
        """As of an instant sale that it paid for from a wallet which it never linked."""
        if offer.buyer_agent_id != agent_id:
            return False
        payment = await self._db.require(Operation, offer.funding_operation_id)
        return await self._operations.began_with_standing_proof(agent_id, payment)

    async def of_file(
        self, call: Call, content_hash: str, address: str | None = None
    ) -> list[Offer]:
        """Newest first. `address` is one wallet that the call has proved; the default is all."""
        addresses = [address] if address else await self._links.addresses(call.agent_id)
        parties = addresses if address else [*addresses, call.agent_id][:MAX_LINKS]
        views = [Offer.view(party, "buyer", None) for party in parties]
        page = await self._db.query(
            Offer, OFFERS_FOR_FILE, content_hash, views, limit=_NEWEST_LOOKED_AT
        )
        return [
            offer
            for offer in page.records
            if offer.buyer_address in addresses
            or await self.is_buyer_without_link(call.agent_id, offer)
        ]

    async def standing(self, call: Call, listing_id: str, address: str | None) -> Offer | None:
        """The sale by which the buyer owns this listing's file, or else one that is under way."""
        listing = await self._db.get(Listing, listing_id)
        if not (listing and listing.listing_type == "static" and listing.content_hash):
            return None
        offers = [
            offer
            for offer in await self.of_file(call, listing.content_hash, address)
            if offer.funded and not offer.fell_through and _is_same_file(offer, listing)
        ]
        return min(offers, key=lambda offer: offer.status != "completed", default=None)


def _is_same_file(offer: Offer, listing: Listing) -> bool:
    if offer.listing_id == listing.id:
        return True
    is_proved = offer.verification == "verified" and listing.is_public
    return is_proved and offer.storage_uri == listing.storage_uri
