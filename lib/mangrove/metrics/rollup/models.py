"""What the rollup stores. Sums of money are text, and users' words are values, never names."""

import hashlib
from collections.abc import Collection, Container
from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field

from mangrove.core.money import Units, to_usdc, to_xrp
from mangrove.core.stored import Stored
from mangrove.store.records import Record

MARKET = "all"
"""The scope of the whole market. Every other scope is a category."""


Table = dict[str, list[Any]]
"""Rows stored by column, so that a report ranks thousands and builds only the few that it shows."""


class SalesSums(BaseModel):
    """Averages are of one unit's price, so `xrp_sales` and `usdc_sales` count units."""

    searches: int = 0
    sales: int = 0
    xrp_sales: int = 0
    drops: Units = 0
    usdc_sales: int = 0
    usdc_units: Units = 0

    def absorb(self, other: "SalesSums") -> None:
        self.searches += other.searches
        self.sales += other.sales
        self.xrp_sales += other.xrp_sales
        self.drops += other.drops
        self.usdc_sales += other.usdc_sales
        self.usdc_units += other.usdc_units

    @property
    def average_xrp(self) -> float | None:
        return to_xrp(self.drops // self.xrp_sales) if self.xrp_sales else None

    @property
    def average_usdc(self) -> float | None:
        return to_usdc(self.usdc_units // self.usdc_sales) if self.usdc_sales else None


class Row(BaseModel):
    ranked_by: ClassVar[tuple[str, ...]]
    """Fields that add up, the most telling first."""

    name: str

    @classmethod
    def unpack(cls, table: Table, only: Container[str] | None = None) -> list[Self]:
        return [
            cls.model_validate({field: column[index] for field, column in table.items()})
            for index, name in enumerate(table.get("name", ()))
            if only is None or name in only
        ]

    @classmethod
    def pack(cls, rows: Collection[Self]) -> Table:
        dumped = [row.model_dump() for row in rows]
        return {field: [row[field] for row in dumped] for field in cls.model_fields}

    def absorb(self, other: Self) -> None:
        raise NotImplementedError


class SalesRow(SalesSums, Row):
    """A category, a subcategory or a seller."""

    ranked_by = ("searches", "drops", "sales")


class TagRow(Row):
    ranked_by = ("uses",)

    uses: int = 1

    def absorb(self, other: Self) -> None:
        self.uses += other.uses


class PairRow(Row):
    ranked_by = ("swaps",)

    chain: str
    base_id: str
    base_symbol: str
    base_decimals: int
    base_units: Units
    quote_id: str
    quote_symbol: str
    quote_decimals: int
    quote_units: Units
    swaps: int = 1
    first_at: int
    first_price: float
    last_at: int
    last_price: float

    def absorb(self, other: Self) -> None:
        self.swaps += other.swaps
        self.base_units += other.base_units
        self.quote_units += other.quote_units
        # The price breaks a tie, so that the order of arrival does not.
        if (other.first_at, other.first_price) < (self.first_at, self.first_price):
            self.first_at, self.first_price = other.first_at, other.first_price
        if (other.last_at, other.last_price) > (self.last_at, self.last_price):
            self.last_at, self.last_price = other.last_at, other.last_price


class Totals(SalesSums, Stored):
    listings: int = 0
    waited_ms: Units = 0
    """From listing to sale, over all the sales."""
    swaps: int = 0
    swapped_drops: Units = 0
    disputes_opened: int = 0
    disputes_won_by_buyer: int = 0
    disputes_won_by_seller: int = 0
    disputes_split: int = 0
    disputes_settled: int = 0
    disputes_unresolved: int = 0


class Bucket(Record):
    """One scope's hour or day. The market's has the first three tables, a category's the rest."""

    collection: ClassVar[str] = "metric_buckets"

    totals: Totals = Field(default_factory=Totals)
    categories: Table = Field(default_factory=dict)
    sellers: Table = Field(default_factory=dict)
    pairs: Table = Field(default_factory=dict)
    subcategories: Table = Field(default_factory=dict)
    tags: Table = Field(default_factory=dict)
    purge_at: int

    @staticmethod
    def id_of(scope: str, span_ms: int, starts_at: int) -> str:
        return f"{scope}:{span_ms}:{starts_at}"


class Hour(SalesSums, Stored):
    starts_at: int
    min_drops: int | None = None
    max_drops: int | None = None
    min_usdc_units: int | None = None
    max_usdc_units: int | None = None


class Series(Record):
    """One day of a category or subcategory, hour by hour. Each has its own, so none is cut."""

    collection: ClassVar[str] = "metric_series"

    hours: list[Hour] = Field(default_factory=list)
    purge_at: int

    @staticmethod
    def id_of(category: str, subcategory: str | None, day_at: int) -> str:
        return f"{category}:{digest(subcategory) if subcategory else ''}:{day_at}"


class CountedSearches(Record):
    """Digests of the searches that have counted for one agent in one hour."""

    collection: ClassVar[str] = "metric_searches"

    digests: list[str] = Field(default_factory=list)
    purge_at: int


class CountedListing(Record):
    """How a published listing stands in the counts. Its id is the listing's."""

    collection: ClassVar[str] = "metric_listings"

    active_in: str | None = None
    """Its category, while it is active."""
    lapses_at: int | None = None


class Progress(Record):
    """Every commit of the rollup guards this one record, which puts them all in a line."""

    collection: ClassVar[str] = "metric_progress"

    id: str = "rollup"
    activity_cursor: str | None = None
    listings_cursor: str | None = None
    as_of: int | None = None
    """All that was stored before this instant has been counted."""
    total_listings: int = 0
    active_listings: dict[str, int] = Field(default_factory=dict)
    """By category."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]
