"""Cancelling offers, listings and requests."""

from dataclasses import dataclass
from functools import partial

from mangrove.core.errors import MangroveError, invalid
from mangrove.marketplace.listings.checking import await_verdict
from mangrove.marketplace.listings.ending import CLOSE_LISTING_JOB, end_listing
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.rules import listing_not_found, request_not_found
from mangrove.marketplace.offers import refusals
from mangrove.marketplace.offers.arguments import CancelArguments
from mangrove.marketplace.offers.guidance import next_actions
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.parties import Parties
from mangrove.marketplace.offers.replies import CancelledReply
from mangrove.marketplace.offers.settlement import Settlement
from mangrove.marketplace.offers.views import refund_time
from mangrove.marketplace.roles import ROLES, Role
from mangrove.store.database import Database
from mangrove.store.queries import OFFERS_OF_LISTING
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.call import Call
from mangrove.toolkit.scope import beyond_scope


@dataclass(eq=False)
class Cancelling:
    _db: Database
    _jobs: Jobs
    _parties: Parties
    _settlement: Settlement
    _wait_seconds: float

    async def cancel(self, call: Call, args: CancelArguments) -> CancelledReply:
        if args.network:
            self._parties.require_network(args.network)
        if sum(map(bool, (args.listing_id, args.offer_id, args.request_id))) > 1:
            raise invalid(
                "More than one of listing_id, offer_id and request_id is set, so it is unclear "
                "which to cancel.",
                "Pass offer_id to end one sale, or listing_id to stop selling.",
            )
        await self._parties.prove_wallet(call, args.caller_address, args.wallet_seed, args.offer_id)
        if offer_id := args.offer_id:
            await self._cancel_offer(call, offer_id, args.caller_address)
        elif args.request_id:
            request = await self._db.get(Listing, args.request_id)
            if request is None or request.kind != "request":
                raise request_not_found()
            offer_id = await self._cancel_listing(call, request.id, args.caller_address)
        elif args.listing_id:
            offer_id = await self._cancel_listing(call, args.listing_id, args.caller_address)
        else:
            raise MangroveError(
                "NOTHING_TO_CANCEL",
                "Nothing was named to cancel.",
                "Pass listing_id, offer_id or request_id.",
            )
        return await self._report(call, args, offer_id)

    async def cancel_again(
        self, call: Call, args: CancelArguments, offer_id: str
    ) -> CancelledReply:
        await self._parties.prove_wallet(call, args.caller_address, args.wallet_seed, args.offer_id)
        return await self._report(call, args, offer_id)

    async def _cancel_offer(self, call: Call, offer_id: str, address: str) -> None:
        async def work(tx: Transaction) -> None:
            offer = await tx.get(Offer, offer_id)
            if offer is None:
                raise refusals.no_offer()
            is_buyer = _role_of(offer, address) == "buyer"
            await call.remember(tx, offer_id)
            if offer.review and offer.phase == "delivered" and not is_buyer:
                _require_own_earnings(call, await self._db.require(Listing, offer.listing_id))
            await self._settlement.apply(tx, offer, "cancel" if is_buyer else "decline")

        await self._db.transact(work)

    async def _cancel_listing(self, call: Call, listing_id: str, address: str) -> str:
        """Returns the id of the offer that ended with a single item's listing, or else ""."""

        async def work(tx: Transaction) -> str:
            listing = await tx.get(Listing, listing_id)
            if listing is None or not (listing.is_public or listing.seller_address == address):
                raise listing_not_found()
            if listing.seller_address != address:
                raise refusals.not_a_party()
            status = listing.status(tx.now)
            if status in ("delivered", "completed", "rated", "cancelled"):
                raise MangroveError(
                    "CANNOT_CANCEL",
                    f"The {listing.kind} is {status}.",
                    "Nothing in it is for sale. See its sales with marketplace_list_offers.",
                )
            # An instant sale whose payment is in flight has no offer yet, and runs its course.
            offer = await tx.get(Offer, listing.sale_offer_id) if listing.sale_offer_id else None
            offer_id = offer.id if offer else ""
            await call.remember(tx, offer_id)
            await end_listing(self._jobs, tx, listing)
            if offer:
                await self._settlement.apply(tx, offer, "cancel_listing")
            return offer_id

        return await self._db.transact(work)

    async def close_listing(self, listing_id: str) -> None:
        """Reject the pending offers of a cancelled or sold-out listing. Accepted ones go on."""
        state = (await self._db.require(Listing, listing_id)).state

        async def reject(offer_id: str, tx: Transaction) -> None:
            offer = await tx.require(Offer, offer_id)
            listing = await tx.require(Listing, listing_id)
            if offer.status == "pending" and listing.state == "cancelled":
                await self._settlement.apply(tx, offer, "cancel_listing")
            elif offer.status == "pending" and listing.is_sold_out and not offer.holds_stock:
                await self._settlement.apply(tx, offer, "sold_out")

        async def finish(tx: Transaction) -> None:
            # A listing may sell out and then be cancelled, which calls for another run.
            if (await tx.require(Listing, listing_id)).state == state:
                self._jobs.finish(tx, CLOSE_LISTING_JOB, listing_id)

        async for offer in self._db.scan(Offer, OFFERS_OF_LISTING, listing_id, "pending"):
            await self._db.transact(partial(reject, offer.id))
        await self._db.transact(finish)

    async def _once_refunded(self, call: Call, offer_id: str) -> Offer:
        return await await_verdict(
            call,
            self._wait_seconds,
            lambda: self._db.require(Offer, offer_id),
            lambda latest: latest.backing_escrow.is_going_back,
        )

    async def _report(self, call: Call, args: CancelArguments, offer_id: str) -> CancelledReply:
        offer = await self._once_refunded(call, offer_id) if offer_id else None
        now, address = self._db.clock.now(), args.caller_address
        return CancelledReply(
            cancelled="listing" if args.listing_id else "request" if args.request_id else "offer",
            id=args.listing_id or args.request_id or offer_id,
            offer_status=offer.status if offer else None,
            escrow_refunded=offer.backing_escrow.is_refunded if offer else False,
            refund_at=refund_time(offer) if offer else None,
            next_actions=next_actions(offer, _role_of(offer, address), now) if offer else [],
        )


def _require_own_earnings(call: Call, listing: Listing) -> None:
    """Cancelling delivered work gives its price away, which a cap would not stop."""
    if call.scope.caps is not None and listing.key_id != call.key_id:
        raise beyond_scope("it cannot give up the price of work delivered on another key's listing")


def _role_of(offer: Offer, address: str) -> Role:
    for role in ROLES:
        if offer.address_of(role) == address:
            return role
    raise refusals.not_a_party()
