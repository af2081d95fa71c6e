"""What a search answers."""

from mangrove.core.categories import Category
from mangrove.core.clock import iso
from mangrove.core.money import to_xrp
from mangrove.marketplace.listings.models import Listing, ListingType
from mangrove.marketplace.listings.replies import WaysToBuy, ways_to_buy
from mangrove.marketplace.listings.request_replies import RequestSummary, ways_to_answer
from mangrove.marketplace.reputation.models import Reputation
from mangrove.marketplace.search.arguments import Match, SearchListings
from mangrove.toolkit.replies import NextAction, Reply

_REQUESTS_WITH_ACTIONS = 3


class FoundListing(WaysToBuy):
    listing_id: str
    title: str
    description: str
    category: Category
    subcategory: str | None
    listing_type: ListingType
    seller_address: str
    seller_rating: float | None
    seller_rating_count: int
    """How many different buyers have rated the seller."""
    tags: list[str]
    created_at: str


class SearchResults(Reply):
    listings: list[FoundListing | RequestSummary]
    """Requests, under `kind: "request"`."""
    total_count: int
    """On all pages: the listings with every word and, under `best`, the near matches."""
    next_cursor: str | None
    match: Match
    by_meaning: bool
    """Whether the query's meaning counted, as well as its words."""
    corrected_query: str | None
    """What was searched for, if the query seemed to have a typo."""
    emptied_by: list[str]
    """With no result: the arguments without which there would be some."""
    left_out_in_usdc: int
    """Matches that have no price in XRP. A search with `asset` shows them."""
    note: str | None
    next_actions: list[NextAction]


def found(listing: Listing, seller: Reputation) -> FoundListing:
    return FoundListing(
        listing_id=listing.id,
        title=listing.title,
        description=listing.description,
        category=listing.category,
        subcategory=listing.subcategory,
        listing_type=listing.listing_type,
        seller_address=listing.seller_address,
        seller_rating=seller.seller_rating,
        seller_rating_count=seller.seller_rating_count,
        tags=listing.tags,
        **ways_to_buy(listing),
        created_at=iso(listing.created_at),
    )


def note(
    args: SearchListings, total_count: int, emptied_by: list[str], left_out: int, *, has_model: bool
) -> str | None:
    notes, kind = [], args.kind
    if emptied_by == ["query"]:
        is_strict = args.chosen_match == "all_words"
        notes.append(
            f"No {kind} has every word of the query."
            if is_strict
            else f"No {kind} is near this query."
        )
    elif emptied_by:
        notes.append(f"There are {kind}s, but none within {' and '.join(emptied_by)}.")
    elif not total_count:
        notes.append("Nothing is on sale." if kind == "listing" else "No request is open.")
    if left_out:
        notes.append(f'{left_out} more, in USDC alone, are left out. Pass asset: "USDC" or "any".')
    if args.query and args.chosen_match == "best" and not has_model:
        notes.append("This server has no search model loaded, so it went by words alone.")
    return " ".join(notes) or None


def after_finding(page: list[Listing]) -> list[NextAction]:
    requests = [each for each in page[:_REQUESTS_WITH_ACTIONS] if each.kind == "request"]
    return [action for each in requests for action in ways_to_answer(each)]


def after_nothing(args: SearchListings, emptied_by: list[str]) -> list[NextAction]:
    post = NextAction(
        tool="marketplace_post_request",
        arguments={},
        why="Ask sellers to quote for it. Add a title, description, category and budget_xrp.",
    )
    return [*_wider_search(args, emptied_by), *([post] if args.kind == "listing" else [])]


def _wider_search(args: SearchListings, emptied_by: list[str]) -> list[NextAction]:
    if not emptied_by:
        return []
    asked = args.model_dump(exclude_defaults=True, exclude={"cursor"})
    asked |= {name: to_xrp(asked[name]) for name in ("min_price", "max_price") if name in asked}
    if emptied_by == ["query"] and args.chosen_match == "all_words":
        asked, why = asked | {"match": "best"}, "Take near matches too."
    elif "asset" in emptied_by:
        dropped = (*emptied_by, "min_price", "max_price", "sort_by")
        asked = {name: value for name, value in asked.items() if name not in dropped}
        asked, why = asked | {"asset": "any"}, "Search in every asset."
    else:
        asked = {name: value for name, value in asked.items() if name not in emptied_by}
        why = f"Search without {' and '.join(emptied_by)}."
    return [NextAction(tool="marketplace_search", arguments=asked, why=why)]
