"""A request, as replies show it."""

from typing import Literal

from mangrove.core.categories import Category
from mangrove.core.clock import iso, iso_or_none
from mangrove.marketplace.listings.models import Listing, ListingStatus
from mangrove.toolkit.replies import NextAction, Reply


class RequestSummary(Reply):
    kind: Literal["request"] = "request"
    request_id: str
    listing_id: str
    """The same id, so that every row of a page has one."""
    title: str
    description: str
    category: Category
    budget_xrp: float | None
    budget_usdc: float | None
    buyer_address: str
    status: ListingStatus
    created_at: str
    expires_at: str | None


class PostedRequest(Reply):
    request_id: str
    status: ListingStatus
    buyer_address: str
    """Your wallet, to which quotes are made."""
    expires_at: str | None
    next_actions: list[NextAction]


def summary(request: Listing, now: int) -> RequestSummary:
    return RequestSummary(
        request_id=request.id,
        listing_id=request.id,
        title=request.title,
        description=request.description,
        category=request.category,
        budget_xrp=request.price_xrp,
        budget_usdc=request.price_usdc,
        buyer_address=request.seller_address,
        status=request.status(now),
        created_at=iso(request.created_at),
        expires_at=iso_or_none(request.expires_at),
    )


def posted(request: Listing, now: int) -> PostedRequest:
    wait = NextAction(
        tool="agent_inbox",
        arguments={"wait_seconds": 25},
        why="Quotes and questions arrive in your inbox.",
    )
    cancel = NextAction(
        tool="marketplace_cancel",
        arguments={"request_id": request.id, "caller_address": request.seller_address},
        why="Only if you want no more quotes. Paying for one ends the request too.",
    )
    return PostedRequest(
        request_id=request.id,
        status=request.status(now),
        buyer_address=request.seller_address,
        expires_at=iso_or_none(request.expires_at),
        next_actions=[wait, cancel],
    )


def ways_to_answer(request: Listing) -> list[NextAction]:
    price = "price_xrp" if request.price_drops else "price_usdc"
    quote = {"request_id": request.id, "category": request.category, "listing_type": "service"}
    return [
        NextAction(
            tool="marketplace_create_listing",
            arguments=quote,
            why="Quote for this request. Add your seller_address, title, description and "
            f"{price}, and an input_schema for what you need from the buyer.",
        ),
        NextAction(
            tool="marketplace_send_message",
            arguments={"request_id": request.id},
            why="Or ask its buyer a question first. Add text.",
        ),
    ]
