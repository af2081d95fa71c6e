"""What a search takes."""

from typing import Annotated, Literal

from pydantic import Field

from mangrove.marketplace.listings.fields import CategoryName, ListingTypeName, Subcategory, Tags
from mangrove.marketplace.listings.models import ListingKind
from mangrove.toolkit.arguments import Arguments, FailsAs
from mangrove.toolkit.fields import Cursor, DropsOrZero, TraderAddress, Whole, any_spelling

Sort = Literal["newest", "oldest", "price_asc", "price_desc", "relevance", "rating"]


Match = Literal["best", "all_words"]


PricedIn = Literal["XRP", "USDC", "any"]


class SearchListings(Arguments):
    query: Annotated[str, Field(max_length=500)] | None = None
    """What you need, in your own words. Plain text, with no operators."""
    kind: Annotated[ListingKind, any_spelling(ListingKind)] = "listing"
    """`request` finds work that buyers want. Prices then mean budgets."""
    asset: Annotated[PricedIn, any_spelling(PricedIn)] | None = None
    """What you pay in, for prices and their sorts too. Default: XRP."""
    category: CategoryName | None = None
    """Only this category."""
    subcategory: Subcategory | None = None
    """Only this subcategory, in any case."""
    min_price: DropsOrZero | None = None
    """The lowest price, inclusive."""
    max_price: DropsOrZero | None = None
    """The highest price, inclusive."""
    listing_type: ListingTypeName | None = None
    """Only files (`static`) or only services."""
    seller_address: TraderAddress | None = None
    """Only this seller."""
    tags: Tags | None = None
    """Only listings with any of these tags, up to 10."""
    verified: bool | None = None
    """True: only files whose key was checked. False: only the rest."""
    instant: bool | None = None
    """True: only what marketplace_buy sells in one call. False: only the rest."""
    sort_by: Annotated[Sort, any_spelling(Sort), FailsAs("INVALID_SORT")] | None = None
    """Default: `relevance` with a query, else `newest`."""
    match: Annotated[Match, any_spelling(Match)] | None = None
    """`best` also takes near matches. Default: `best` by relevance, else `all_words`."""
    limit: Annotated[
        Whole, Field(ge=1, le=100), FailsAs("LIMIT_TOO_HIGH", ("less_than_equal",))
    ] = 20
    """Listings on a page, up to 100."""
    cursor: Cursor | None = None
    """The last page's next_cursor, with the same other arguments."""

    @property
    def chosen_sort(self) -> Sort:
        return self.sort_by or ("relevance" if self.query else "newest")

    @property
    def goes_by_price(self) -> bool:
        bounds = self.min_price, self.max_price
        return bounds != (None, None) or self.sort_by in ("price_asc", "price_desc")

    @property
    def chosen_asset(self) -> PricedIn:
        """Sellers see every request, unless they compare budgets."""
        return self.asset or ("XRP" if self.kind == "listing" or self.goes_by_price else "any")

    @property
    def chosen_match(self) -> Match:
        """Under another order, the first listing, such as the cheapest, is never a near match."""
        return self.match or ("best" if self.chosen_sort == "relevance" else "all_words")
