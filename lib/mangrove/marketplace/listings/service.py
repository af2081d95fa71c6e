"""Creating, reading and editing listings."""

from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr

from mangrove.core.errors import MangroveError
from mangrove.core.ids import new_id
from mangrove.marketplace.approaches import count_approach
from mangrove.marketplace.listings import (
    fitting,
    hiring,
    publishing,
    replies,
    request_replies,
    rules,
    shelf,
    succession,
)
from mangrove.marketplace.listings.arguments import (
    CreateListing,
    ListListings,
    PostRequest,
    UpdateListing,
)
from mangrove.marketplace.listings.ending import close_if_sold_out
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.payees import Payees
from mangrove.marketplace.listings.payloads import Payloads
from mangrove.marketplace.listings.replies import (
    CreatedListing,
    ListingDetails,
    OwnListing,
    OwnListings,
)
from mangrove.marketplace.listings.request_replies import PostedRequest, RequestSummary
from mangrove.marketplace.meaning.service import Embedder
from mangrove.marketplace.reputation.models import Reputation
from mangrove.store.database import Database
from mangrove.store.queries import (
    LISTINGS_OF_SELLERS,
    LISTINGS_OF_SELLERS_IN_STATE,
    QUOTES_FOR_BUYERS,
)
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.call import Call
from mangrove.wallet.links import WalletLinks

_NO_ATTEMPT = 0
_PAGES_SCANNED = 10
_MAX_QUOTES_IN_REPLY = 100


@dataclass(eq=False)
class Listings:
    _db: Database
    _jobs: Jobs
    _links: WalletLinks
    _payloads: Payloads
    _payees: Payees
    _embedder: Embedder
    _network: str
    _limit: int

    async def create(self, call: Call, args: CreateListing) -> CreatedListing:
        await self._links.require(call, args.seller_address, self._network, args.seller_wallet_seed)

        await self._payees.require_sound(call, args)
        await fitting.require_usable(
            input_schema=args.input_schema, output_schema=args.output_schema
        )
        await shelf.tidy_if_full(self._db, call.agent_id, self._limit)
        embedding = await self._embedder.embed(args.title, args.description)

        async def work(tx: Transaction) -> str:
            listing = rules.new_draft(new_id(), call, args, tx.now)
            listing.embedding, payload = embedding, args.delivery_payload
            await hiring.address_quote(tx, listing)
            if args.replaces_listing_id:
                earlier = await tx.get(Listing, args.replaces_listing_id)
                earlier = succession.inherit(call, args, listing, earlier)
                if not payload and succession.has_same_goods(listing, earlier):
                    payload = await self._payloads.held_by(earlier)
            subject = f"{listing.id}:{1 if payload else _NO_ATTEMPT}"
            await call.remember(tx, subject)
            await self._require_sound_terms(call, listing, payload)
            if listing.buyer_address:
                await count_approach(tx, call.agent_id, quoted=listing.buyer_address)
            if payload:
                await self._payloads.supply(listing, payload)
                await self._payloads.begin_check(tx, call, listing)
            if not args.draft:
                await publishing.request(self._jobs, tx, listing)
            await shelf.put(tx, listing, self._limit)
            tx.save(listing)
            return subject

        return await self.created(call, args, await self._db.transact(work))

    async def created(self, call: Call, args: CreateListing, subject: str) -> CreatedListing:
        return replies.created(await self._after_verdict(call, subject), self._db.clock.now())

    async def get(self, call: Call, listing_id: str) -> ListingDetails:
        listing = await self._find(listing_id)
        if not (listing.is_public or call.caller):
            raise rules.listing_not_found()
        is_for_buyer = listing.is_public or await self._is_quoted(call, listing)
        if not is_for_buyer:
            await self._require_seller(call, listing)
        return await self._details(listing, for_seller=not is_for_buyer)

    async def post_request(self, call: Call, args: PostRequest) -> PostedRequest:
        address = await self._links.trader(call, on_base=not args.budget_xrp)
        await shelf.tidy_if_full(self._db, call.agent_id, self._limit)
        embedding = await self._embedder.embed(args.title, args.description)

        async def work(tx: Transaction) -> Listing:
            request = rules.new_request(call, address, args, tx.now)
            request.embedding = embedding
            await call.remember(tx, request.id)
            await shelf.put(tx, request, self._limit)
            tx.save(request)
            return request

        return request_replies.posted(await self._db.transact(work), self._db.clock.now())

    async def posted_earlier(self, call: Call, args: PostRequest, request_id: str) -> PostedRequest:
        request = await self._db.require(Listing, request_id)
        return request_replies.posted(request, self._db.clock.now())

    async def list_own(self, call: Call, args: ListListings) -> OwnListings:
        """A status is partly read off the clock, so it is matched here and not by the store."""
        addresses = await self._links.addresses(call.agent_id) or [await self._links.first(call)]
        values: list[Any] = [addresses]
        query, now, cursor = LISTINGS_OF_SELLERS, self._db.clock.now(), args.cursor
        if args.status:
            query = LISTINGS_OF_SELLERS_IN_STATE
            values.append(args.status if args.status in ("draft", "cancelled") else "published")
        found: list[OwnListing | RequestSummary] = []
        for _ in range(_PAGES_SCANNED):
            page = await self._db.query(
                Listing,
                query,
                *values,
                limit=args.limit - len(found),
                cursor=cursor,
                skip_newer=True,
            )
            found += [
                replies.own(each, now)
                if each.kind == "listing"
                else request_replies.summary(each, now)
                for each in page.records
                if args.status in (None, each.status(now))
            ]
            if not (cursor := page.cursor if page.is_full else None) or len(found) == args.limit:
                break
        quotes = [] if args.cursor else await self._quotes_for(addresses, now)
        return OwnListings(listings=found, quotes_received=quotes, next_cursor=cursor)

    async def _quotes_for(self, addresses: list[str], now: int) -> list[OwnListing]:
        page = await self._db.query(
            Listing,
            QUOTES_FOR_BUYERS,
            addresses,
            "published",
            limit=_MAX_QUOTES_IN_REPLY,
            skip_newer=True,
        )
        return [replies.own(each, now) for each in page.records if each.status(now) == "active"]

    async def update(self, call: Call, args: UpdateListing) -> ListingDetails:
        found = await self._find(args.listing_id)
        if args.seller_address not in (None, found.seller_address):
            raise _not_seller() if found.is_public else rules.listing_not_found()
        await self._require_seller(call, found, args.seller_wallet_seed)
        await self._payees.require_sound(call, args)
        await fitting.require_usable(
            input_schema=args.input_schema, output_schema=args.output_schema
        )
        if found.agent_id:
            await shelf.tidy_if_full(self._db, found.agent_id, self._limit)

        async def work(tx: Transaction) -> str:
            listing = await tx.require(Listing, found.id)
            before = listing.model_copy(deep=True)
            subject = f"{listing.id}:{await self._edit(tx, call, listing, args)}"
            await call.remember(tx, subject)
            if listing != before:
                rules.claim_terms(call, before, listing)
                if not listing.current_embedding:
                    listing.embedding = await self._embedder.embed(
                        listing.title, listing.description
                    )
                await shelf.put(tx, listing, self._limit)
                if listing.quantity < before.quantity:
                    close_if_sold_out(self._jobs, tx, listing)
                listing.updated_at = tx.now
                tx.save(listing)
            return subject

        listing = await self._after_verdict(call, await self._db.transact(work))
        return await self._details(listing, for_seller=True)

    async def updated_earlier(
        self, call: Call, args: UpdateListing, subject: str
    ) -> ListingDetails:
        await self._require_seller(call, await self._find(args.listing_id), args.seller_wallet_seed)
        return await self._details(await self._after_verdict(call, subject), for_seller=True)

    async def _edit(
        self, tx: Transaction, call: Call, listing: Listing, args: UpdateListing
    ) -> int:
        """Returns the number of the check whose verdict this call reports."""
        goods, payload = rules.goods_of(listing), args.delivery_payload
        rules.edit(listing, args, tx.now)
        if payload or args.output_schema or args.arbiter_address:
            held = payload or await self._payloads.held_by(listing)
            await self._require_sound_terms(call, listing, held)
        recheck = bool(payload and await self._payloads.supply(listing, payload))
        if recheck := recheck or goods != rules.goods_of(listing):
            await self._payloads.begin_check(tx, call, listing)
        resumes = listing.publish_wanted and listing.sealed_payload
        if listing.state == "draft" and (args.publish or resumes):
            await publishing.request(self._jobs, tx, listing)
        return listing.check.attempt if recheck or payload else _NO_ATTEMPT

    async def _require_sound_terms(self, call: Call, listing: Listing, payload: str | None) -> None:
        parties = listing.seller_address, listing.buyer_address
        await hiring.require_neutral(
            self._links, self._network, listing.arbiter_address, call.agent_id, *parties
        )
        if payload:
            await fitting.require_fit("delivery_payload", payload, listing.output_schema)

    async def _is_quoted(self, call: Call, listing: Listing) -> bool:
        if listing.is_hidden or not listing.buyer_address:
            return False
        return await self._links.is_linked(call.agent_id, listing.buyer_address, self._network)

    async def _after_verdict(self, call: Call, subject: str) -> Listing:
        listing_id, attempt = subject.split(":")
        return await self._payloads.after_verdict(call, listing_id, int(attempt))

    async def _find(self, listing_id: str) -> Listing:
        return rules.require_listing(await self._db.get(Listing, listing_id))

    async def _require_seller(
        self, call: Call, listing: Listing, seed: SecretStr | None = None
    ) -> None:
        try:
            await self._links.require(call, listing.seller_address, self._network, seed)
        except MangroveError as error:
            # To anyone else, a draft or a quote does not exist.
            if error.code == "NOT_AUTHORIZED" and not listing.is_public:
                raise rules.listing_not_found() from None
            raise

    async def _details(self, listing: Listing, *, for_seller: bool) -> ListingDetails:
        address = listing.seller_address
        [found] = await self._db.get_many(Reputation, [address], skip_newer=True)
        seller = found or Reputation(id=address)
        now = self._db.clock.now()
        actions = replies.seller_actions if for_seller else replies.buyer_actions
        return replies.details(listing, seller, self._network, now, actions(listing, now))


def _not_seller() -> MangroveError:
    return MangroveError(
        "NOT_SELLER",
        "seller_address is not this listing's seller.",
        "Only its seller can change a listing. Check listing_id and seller_address.",
    )
