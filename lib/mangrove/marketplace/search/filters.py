"""A search's filters. No parser sees their text."""

from dataclasses import dataclass
from typing import Self

from tantivy import Query

from mangrove.marketplace.listings.fields import label_key
from mangrove.marketplace.listings.models import Listing, ListingKind
from mangrove.marketplace.search.arguments import SearchListings
from mangrove.marketplace.search.schema import any_of, between, has

USDC_ALONE = "USDC alone"


@dataclass(frozen=True)
class Filters:
    kind: ListingKind
    exact: dict[str, str]
    """By the index's field."""
    tags: list[str]
    asset: str
    """One of `assets_of`, or `any`."""
    min_units: int | None
    max_units: int | None

    @classmethod
    def of(cls, args: SearchListings) -> Self:
        exact = {
            "category": args.category,
            "subcategory": args.subcategory and label_key(args.subcategory),
            "listing_type": args.listing_type,
            "seller": args.seller_address,
            "verified": None if args.verified is None else str(args.verified),
            "instant": None if args.instant is None else str(args.instant),
        }
        given = {field: value for field, value in exact.items() if value}
        return cls(
            args.kind,
            given,
            sorted(map(label_key, args.tags or [])),
            args.chosen_asset,
            args.min_price,
            args.max_price,
        )

    @property
    def price_field(self) -> str:
        return "price_usdc_units" if self.asset == "USDC" else "price_drops"

    def queries(self) -> dict[str, Query]:
        """By the name of the argument that asked for each."""
        queries = {
            "seller_address" if field == "seller" else field: has(field, value)
            for field, value in self.exact.items()
        }
        if self.tags:
            queries["tags"] = any_of(*(has("tag", tag) for tag in self.tags))
        if self.asset != "any":
            queries["asset"] = has("asset", self.asset)
        if self.min_units is not None:
            queries["min_price"] = between(self.price_field, self.min_units, None)
        if self.max_units is not None:
            queries["max_price"] = between(self.price_field, 1, self.max_units)
        return queries


def unfiltered(kind: ListingKind) -> Filters:
    return Filters(kind, {}, [], "any", None, None)


def assets_of(listing: Listing) -> list[str]:
    if not listing.price_drops:
        return ["USDC", USDC_ALONE]
    return ["XRP", "USDC"] if listing.price_usdc_units else ["XRP"]


def exact_values(listing: Listing) -> dict[str, str]:
    """What the filters that take one value are compared with."""
    return {
        "category": listing.category,
        "subcategory": label_key(listing.subcategory or ""),
        "listing_type": "request" if listing.kind == "request" else listing.listing_type,
        "seller": listing.seller_address,
        "verified": str(listing.verification == "verified"),
        "instant": str(listing.sells_instantly),
    }
