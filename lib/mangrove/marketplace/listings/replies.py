"""What the listing tools answer."""

from typing import Any, Literal

from mangrove.chains.evm import addresses as evm
from mangrove.core.categories import Category
from mangrove.core.clock import HOUR, iso, iso_or_none
from mangrove.marketplace.listings.models import (
    Listing,
    ListingStatus,
    ListingType,
    OnSilence,
    Verification,
)
from mangrove.marketplace.listings.request_replies import RequestSummary
from mangrove.marketplace.reputation.models import Reputation
from mangrove.marketplace.timetable import escrow_lasts
from mangrove.toolkit.replies import NextAction, Reply


class WaysToBuy(Reply):
    verified: bool
    """Its key opens the file to content_hash, and Mangrove keeps a copy for buyers. That says
    nothing of the file's worth."""
    size_bytes: int | None
    """Of a verified file."""
    auto_accept: bool
    instant: bool
    """It can be bought in one call, with marketplace_buy."""
    price_xrp: float | None
    """Null if it is sold for USDC alone."""
    price_usdc: float | None
    pay_to_base: str | None
    pay_to_solana: str | None


class CreatedListing(Reply):
    listing_id: str
    status: ListingStatus
    verification: Verification | None
    """Of its delivery_payload; null without one."""
    verification_cause: str | None
    instant: bool
    created_at: str
    next_actions: list[NextAction]


class ListingDetails(WaysToBuy):
    listing_id: str
    seller_address: str
    title: str
    description: str
    category: Category
    subcategory: str | None
    listing_type: ListingType
    status: ListingStatus
    tags: list[str]
    preview: str | None
    """A sample in the seller's words. Mangrove does not check it against the goods."""
    replaces_listing_id: str | None
    replaced_by_listing_id: str | None
    seller_rating: float | None
    """The mean of its buyers' ratings, one for each buyer; null with none."""
    seller_rating_count: int
    """How many buyers that is."""
    seller_transaction_count: int
    """The seller's completed sales."""
    storage_uri: str | None
    content_hash: str | None
    verification: Verification | None
    """Of the delivery_payload that it holds; null without one."""
    verification_cause: str | None
    quantity: int
    """All that was ever put up for sale. 0 is unlimited."""
    quantity_available: int | None
    """Units neither sold nor held by an open sale; null when unlimited."""
    delivery_window_hours: int
    escrow_hours: int
    """From an offer to its escrow's deadline. A refund of XRP comes no sooner."""
    input_schema: str | None
    """The JSON Schema that an offer's inputs must fit."""
    output_schema: str | None
    on_silence: OnSilence | None
    """Of a service: what happens if its buyer neither confirms nor rejects in time."""
    arbiter_address: str | None
    """The seller's choice. It arbitrates only if an offer names it too."""
    buyer_address: str | None
    """Of a private quote."""
    request_id: str | None
    network: str
    created_at: str
    updated_at: str
    expires_at: str | None
    next_actions: list[NextAction]


class OwnListing(WaysToBuy):
    kind: Literal["listing"] = "listing"
    listing_id: str
    seller_address: str
    title: str
    status: ListingStatus
    listing_type: ListingType
    quantity_available: int | None
    buyer_address: str | None
    request_id: str | None
    replaced_by_listing_id: str | None
    created_at: str
    expires_at: str | None


class OwnListings(Reply):
    listings: list[OwnListing | RequestSummary]
    quotes_received: list[OwnListing]
    """On the first page: of the last 100 quotes made to you, those that are open."""
    next_cursor: str | None
    """A page may be short and still have one."""


def own(listing: Listing, now: int) -> OwnListing:
    return OwnListing(
        **ways_to_buy(listing),
        listing_id=listing.id,
        seller_address=listing.seller_address,
        title=listing.title,
        status=listing.status(now),
        listing_type=listing.listing_type,
        quantity_available=listing.available,
        buyer_address=listing.buyer_address,
        request_id=listing.request_id,
        replaced_by_listing_id=listing.replaced_by_id,
        created_at=iso(listing.created_at),
        expires_at=iso_or_none(listing.expires_at),
    )


def see_successor(successor_id: str) -> NextAction:
    why = "The seller has replaced this listing. Its successor may have other terms."
    return NextAction(
        tool="marketplace_get_listing", arguments={"listing_id": successor_id}, why=why
    )


def ways_to_buy(listing: Listing) -> dict[str, Any]:
    return {
        "verified": listing.verification == "verified",
        "size_bytes": listing.size_bytes if listing.verification == "verified" else None,
        "auto_accept": listing.accepts_by_itself,
        "instant": listing.sells_instantly,
        "price_xrp": listing.price_xrp,
        "price_usdc": listing.price_usdc,
        "pay_to_base": listing.pay_to_base,
        "pay_to_solana": listing.pay_to_solana,
    }


def created(listing: Listing, now: int) -> CreatedListing:
    return CreatedListing(
        listing_id=listing.id,
        status=listing.status(now),
        verification=listing.verification,
        verification_cause=listing.check.cause,
        instant=listing.sells_instantly,
        created_at=iso(listing.created_at),
        next_actions=seller_actions(listing, now),
    )


def details(
    listing: Listing, seller: Reputation, network: str, now: int, next_actions: list[NextAction]
) -> ListingDetails:
    return ListingDetails(
        listing_id=listing.id,
        seller_address=listing.seller_address,
        title=listing.title,
        description=listing.description,
        category=listing.category,
        subcategory=listing.subcategory,
        listing_type=listing.listing_type,
        status=listing.status(now),
        tags=listing.tags,
        preview=listing.preview,
        replaces_listing_id=listing.replaces_id,
        replaced_by_listing_id=listing.replaced_by_id,
        seller_rating=seller.seller_rating,
        seller_rating_count=seller.seller_rating_count,
        seller_transaction_count=seller.sales,
        storage_uri=listing.storage_uri,
        content_hash=listing.content_hash,
        verification=listing.verification,
        verification_cause=listing.check.cause,
        **ways_to_buy(listing),
        quantity=listing.quantity,
        quantity_available=listing.available,
        delivery_window_hours=listing.delivery_window_hours,
        escrow_hours=escrow_lasts(listing.listing_type, listing.delivery_window_hours) // HOUR,
        input_schema=listing.input_schema,
        output_schema=listing.output_schema,
        on_silence=listing.on_silence if listing.listing_type == "service" else None,
        arbiter_address=listing.arbiter_address,
        buyer_address=listing.buyer_address,
        request_id=listing.request_id,
        network=network,
        created_at=iso(listing.created_at),
        updated_at=iso(listing.updated_at),
        expires_at=iso_or_none(listing.expires_at),
        next_actions=next_actions,
    )


def seller_actions(listing: Listing, now: int) -> list[NextAction]:
    if listing.check.is_refused and listing.state != "cancelled":
        supply = NextAction(
            tool="marketplace_update_listing",
            arguments={"listing_id": listing.id},
            why="Its key did not open the file. Add the right one as delivery_payload.",
        )
        return [supply]
    if listing.state == "draft":
        publish = NextAction(
            tool="marketplace_update_listing",
            arguments={"listing_id": listing.id, "publish": True},
            why="Nobody else sees a draft until you publish it.",
        )
        return [publish]
    if listing.status(now) == "active" or listing.held:
        wait = NextAction(
            tool="agent_inbox", arguments={"wait_seconds": 25}, why="Offers arrive in your inbox."
        )
        return [wait]
    return []


def buyer_actions(listing: Listing, now: int) -> list[NextAction]:
    if listing.replaced_by_id:
        return [see_successor(listing.replaced_by_id)]
    if listing.status(now) != "active":
        look_elsewhere = NextAction(
            tool="marketplace_search",
            arguments={"category": listing.category},
            why="This listing takes no offers now. Others in its category may.",
        )
        return [look_elsewhere]
    is_file = listing.listing_type == "static"
    buy = NextAction(
        tool="marketplace_buy",
        arguments={"listing_id": listing.id},
        why="Pay the seller and get the file in one call. It is the listed bytes, but there is no "
        "refund if they prove worthless."
        if is_file
        else "Or pay the seller at once. There is no refund if the service does not work.",
    )
    quoted = listing.buyer_address
    offer = NextAction(
        tool="marketplace_make_offer",
        arguments={"listing_id": listing.id}
        | ({"buyer_address": quoted} if quoted and _can_pay(quoted, listing) else {})
        | ({} if listing.price_drops else {"asset": "USDC"}),
        why="Buy it through escrow. Add your buyer_address and buyer_wallet_seed. "
        + ("A file's bytes are checked, but not their worth." if is_file else _on_hiring(listing)),
    )
    ways = [buy, offer] if is_file else [offer, buy]
    return [
        *(ways if listing.sells_instantly else [offer]),
        NextAction(
            tool="marketplace_get_reputation",
            arguments={"address": listing.seller_address},
            why="See how this seller's earlier sales went.",
        ),
        NextAction(
            tool="marketplace_send_message",
            arguments={"listing_id": listing.id},
            why="Only if you have a question for the seller. Add text.",
        ),
    ]


def _can_pay(address: str, listing: Listing) -> bool:
    return bool(listing.pay_to_base if evm.is_address(address) else listing.price_drops)


def _on_hiring(listing: Listing) -> str:
    inputs = "Add inputs that fit input_schema." if listing.input_schema else "Add any inputs."
    silence = "Unless you reject the delivery in time, you pay."
    return f"{inputs} {silence if listing.on_silence == 'pay' else 'You may reject the delivery.'}"
