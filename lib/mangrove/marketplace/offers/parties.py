"""Who may see an offer and act on it."""

from dataclasses import dataclass

from pydantic import SecretStr

from mangrove.core.errors import MangroveError
from mangrove.core.networks import require_home
from mangrove.core.settings import Settings
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers import refusals
from mangrove.marketplace.offers.models import Offer, OfferStatus
from mangrove.marketplace.offers.purchases import Purchases
from mangrove.marketplace.offers.replies import OfferReply, OffersReply
from mangrove.marketplace.offers.views import Views
from mangrove.marketplace.roles import Participant, Role
from mangrove.operations.models import Proof
from mangrove.store.database import Database
from mangrove.store.queries import OFFERS_OF_PARTY
from mangrove.toolkit.call import Call
from mangrove.wallet.links import MAX_LINKS, WalletLinks


@dataclass(eq=False)
class Parties:
    _db: Database
    _links: WalletLinks
    _purchases: Purchases
    _views: Views
    _settings: Settings

    def require_network(self, network: str | None) -> None:
        require_home(self._settings.network, network)

    async def prove_wallet(
        self, call: Call, address: str, seed: SecretStr | None, offer_id: str | None = None
    ) -> Proof:
        """For its own offer, a buyer that paid by x402 needs no link."""
        offer = await self._db.get(Offer, offer_id) if offer_id and not seed else None
        if offer and await self._paid_unlinked(call, offer, address):
            return Proof(address, offer.network, linked=False)
        return await self._links.require(call, address, self._settings.network, seed)

    async def offer(self, offer_id: str) -> Offer:
        offer = await self._db.get(Offer, offer_id)
        if offer is None:
            raise refusals.no_offer()
        return offer

    async def prove(
        self, call: Call, offer: Offer, role: Role, address: str, seed: SecretStr | None
    ) -> Proof:
        if address != offer.address_of(role):
            raise refusals.not_the(role)
        if not seed and await self._paid_unlinked(call, offer, address):
            return Proof(address, offer.network, linked=False)
        return await self._links.require(call, address, offer.network, seed)

    async def _paid_unlinked(self, call: Call, offer: Offer, address: str) -> bool:
        if offer.escrow is None or address != offer.buyer_address:
            return False
        return await self._purchases.is_buyer_without_link(call.agent_id, offer)

    async def get(self, call: Call, offer_id: str) -> OfferReply:
        offer = await self.offer(offer_id)
        return await self._views.detail(offer, await self.role_of(call, offer))

    async def role_of(self, call: Call, offer: Offer) -> Participant:
        if await self._purchases.is_buyer_without_link(call.agent_id, offer):
            return "buyer"
        for role, address in offer.participants.items():
            if await self._links.is_linked(call.agent_id, address, offer.network):
                return role
        raise refusals.not_a_party()

    async def require_arbiter(self, call: Call, offer: Offer) -> None:
        arbiter = offer.review.arbiter_address if offer.review else None
        if not (arbiter and await self._links.is_linked(call.agent_id, arbiter, offer.network)):
            await self.role_of(call, offer)
            raise refusals.not_the_arbiter("You are a party to this offer, not its arbiter.")
        if offer.dispute is None:
            raise refusals.not_disputed()
        # A party could have linked the arbiter's wallet since the offer, to rule for itself.
        listing = await self._db.require(Listing, offer.listing_id)
        is_party = call.agent_id in (offer.offered_by_agent, listing.agent_id)
        if is_party or await self.role_of(call, offer) != "arbiter":
            raise refusals.not_the_arbiter("You are also a party to this offer.")

    async def list(
        self,
        call: Call,
        role: Participant | None,
        status: OfferStatus | None,
        limit: int,
        cursor: str | None,
    ) -> OffersReply:
        addresses = await self._links.addresses(call.agent_id)
        # The agent's own id finds its instant purchases, if the query has room for it.
        parties = [*addresses, call.agent_id][:MAX_LINKS]
        views = [Offer.view(party, role, status) for party in parties]
        page = await self._db.query(
            Offer, OFFERS_OF_PARTY, views, limit=limit, cursor=cursor, skip_newer=True
        )
        if not (addresses or page.records or cursor):
            raise MangroveError(
                "WALLET_NOT_FOUND",
                "You have no wallet linked on this marketplace's network.",
                "Call wallet_create, or wallet_link for a wallet that you already have.",
            )
        return OffersReply(
            offers=[
                self._views.summary(offer, role or _role_among(offer, parties))
                for offer in page.records
                if set(offer.participants.values()) & set(addresses)
                or await self._purchases.is_buyer_without_link(call.agent_id, offer)
            ],
            next_cursor=page.cursor if page.is_full else None,
        )


def _role_among(offer: Offer, parties: list[str]) -> Participant:
    if offer.buyer_agent_id in parties:
        return "buyer"
    return next(role for role, address in offer.participants.items() if address in parties)
